"""The options of the commands that start workers. The others start sooner without their imports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli.progress_bar import notify
from launchbench.core.settings import config
from launchbench.experiments.builds import cache
from launchbench.experiments.builds.subject import Subject
from launchbench.measure import selection, session
from launchbench.measure.build import Build
from launchbench.measure.machine import cpu
from launchbench.measure.probe import DriverChoice
from launchbench.support.errors import InputError


def check_seconds(option: typer.CallbackParam, value: float | None) -> float | None:
    if value is not None and not 0 < value <= 86400:
        raise InputError(f"{option.opts[0]} must be more than 0 and at most 86400 seconds, not {value:g}")
    return value


def _check_core(core: int | None) -> int | None:
    cpu.check_core(core)
    return core


DriverOption = Annotated[DriverChoice, typer.Option(help="auto uses the null driver where there is no GPU.")]
MetricOption = Annotated[
    session.Metric, typer.Option(help="Instructions are counted by valgrind, on the null driver.")
]
TimeoutOption = Annotated[
    float,
    typer.Option(
        metavar="SECONDS",
        callback=check_seconds,
        help="How long a worker may take to start, or over one case.",
    ),
]
CoreOption = Annotated[
    int | None, typer.Option("--cpu", callback=_check_core, help="The core to measure on; else an idle one.")
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="How many may start side by side; else as memory allows.")
]


def select_and_build(
    config_file: Path | None, patterns: Sequence[str], paths: str | None, plugins: Sequence[Path] | None
) -> tuple[selection.Selection, Build]:
    """Under a [subject], that is its paths in a build of its working tree."""
    subject = Subject(config.load(config_file))
    own = ",".join(subject.paths) if paths is None and not subject.is_culite else None
    return subject.select(patterns, own or paths, plugins or ()), cache.current(subject, notify)
