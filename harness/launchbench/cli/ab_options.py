"""The options of the commands that measure sides in turns."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli.worker_options import check_seconds
from launchbench.experiments.ab.stopping_rule import ROUNDS, SECONDS
from launchbench.experiments.builds.subject import Subject
from launchbench.measure import scheduler, selection
from launchbench.support.errors import InputError

QuickOption = Annotated[bool, typer.Option("--quick", help=f"{ROUNDS[True]} short rounds; wider intervals.")]
ProcessesOption = Annotated[
    int | None,
    typer.Option(
        min=scheduler.LEAST_PROCESSES,
        help=f"This many for each side and path; else {ROUNDS[False]}, and more for rows in doubt.",
    ),
]
MaxTimeOption = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        callback=check_seconds,
        help=f"The time to sample within: {SECONDS[False]:g}, or {SECONDS[True]:g} with --quick.",
    ),
]
CompilerOption = Annotated[
    str | None, typer.Option(metavar="CXX", help="What to build revisions with, and any flags; else $CXX.")
]
PythonOption = Annotated[
    str | None, typer.Option(metavar="PATH", help="The interpreter to build for and measure with.")
]


def select(
    subject: Subject, patterns: list[str] | None, paths: str | None, plugins: list[Path] | None
) -> selection.Selection:
    """By default the subject's paths and those of `plugins`, and all cases but the slow startup ones."""
    if subject.programs:
        return subject.select(patterns or [], paths)
    if paths is None:
        known = subject.select([], None).suite.paths
        brought = subject.select([], None, plugins or ()).suite.paths
        paths = ",".join([*subject.paths, *(name for name in brought if name not in known)])
    selection = subject.select(patterns or [], paths, plugins or ())
    if not patterns:
        selection = replace(selection, cases=[case for case in selection.cases if not case.is_startup])
    if not any(
        path in selection.suite.paths_of(case) for case in selection.cases for path in paths.split(",")
    ):
        raise InputError(f"none of the chosen cases is on the paths {paths}")
    return selection
