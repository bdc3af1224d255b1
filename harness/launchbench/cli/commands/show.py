from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from launchbench import formats
from launchbench.cli import options
from launchbench.cli.console import warn
from launchbench.cli.run_output import print_run, save_chart
from launchbench.core import cases
from launchbench.core.runs import Run
from launchbench.core.store import Store
from launchbench.support.errors import InputError
from launchbench_worker.protocol import DRIVER


def _narrowed(run: Run, patterns: list[str], paths: str | None) -> Run:
    names, known = (
        dict.fromkeys(row.case for row in run.results),
        dict.fromkeys(row.path for row in run.results),
    )
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        if not (
            fitting := {name for name in names if cases.matches(name, pattern, imported=bool(run.source))}
        ):
            raise InputError(f"{pattern!r} matches no case of this run; `launchbench show --all` prints them")
        chosen |= fitting
    wanted = [name.strip() for name in paths.split(",")] if paths else list(known)
    if unknown := [name for name in wanted if name not in known]:
        has = ", ".join(filter(None, known)) or "rows with no path"
        raise InputError(f"--paths has {unknown[0]!r}, and this run has only {has}")
    return replace(
        run,
        results=[row for row in run.results if row.case in chosen and row.path in (DRIVER, *wanted)],
        controls=[each for each in run.controls if each.case in chosen],
        break_even=[] if patterns else [each for each in run.break_even if each.path in (DRIVER, *wanted)],
    )


def command(
    reference: Annotated[
        str, typer.Argument(metavar="RUN", help="An id, latest, latest~N or any importable file.")
    ] = "latest",
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")
    ] = None,
    path: Annotated[str | None, typer.Option(help="The path of an imported run's rows.")] = None,
    patterns: options.FilterOption = None,
    paths: options.PathsOption = None,
    everything: options.AllOption = False,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Print a stored run, or any file that `import` reads."""
    run = formats.resolve(reference, Store(store), path, warn)
    run = _narrowed(run, patterns or [], paths)
    if chart and run.source:
        raise InputError(
            "--chart draws overheads, which an imported run lacks; `launchbench report` draws it"
        )
    if chart:
        save_chart(run, chart, everything=everything)
    print_run(
        run,
        Store(store),
        config_file,
        as_json=as_json,
        everything=everything or bool(patterns),
        narrowed=bool(paths or patterns),
    )
