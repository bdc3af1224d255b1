from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import ab_options, next_steps, options, worker_options
from launchbench.cli.console import err, out, print_json, warn
from launchbench.cli.progress_bar import notify
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.experiments.ab import storage
from launchbench.experiments.builds.folder import MANIFEST
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.experiments.compilers import result, sides
from launchbench.measure import session
from launchbench.measure.build import Build
from launchbench.measure.probe import DriverChoice
from launchbench.report.terminal import compiler_table
from launchbench.support.errors import InputError, MeasureError


def _export(built: list[Build], folder: Path, as_json: bool) -> None:
    places = {each.name: str(sides.export(each, folder)) for each in built}
    if as_json:
        print_json({"builds": [{"name": name, "folder": place} for name, place in places.items()]})
    else:
        out.unbroken_line("\n".join(places.values()))


def command(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="COMPILER",
            help="As in gcc, clang++-19, a path or 'gcc -O2 LTO'; or a folder from --build-only. "
            "The others are compared with the first.",
        ),
    ],
    flags: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Flags for every compiler. Each repeat adds a side of each."),
    ] = None,
    revision: Annotated[
        str | None, typer.Option("--rev", metavar="REV", help="What to build; else the working tree.")
    ] = None,
    build_only: Annotated[
        bool, typer.Option("--build-only", help="Write the builds to --out, to be measured elsewhere.")
    ] = False,
    out_folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="For --build-only.")] = Path(
        "build/compilers"
    ),
    instructions: Annotated[bool, typer.Option(help="Count instructions too, with valgrind.")] = True,
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    patterns: options.FilterOption = None,
    paths: options.PathsOption = None,
    quick: ab_options.QuickOption = False,
    processes: ab_options.ProcessesOption = None,
    max_time: ab_options.MaxTimeOption = None,
    timeout: worker_options.TimeoutOption = session.DEFAULT_TIMEOUT,
    core: worker_options.CoreOption = None,
    workers: worker_options.WorkersOption = None,
    python: ab_options.PythonOption = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Build culite, or your subject, with each compiler, and measure the builds in turns."""
    settings = config.load(config_file)
    subject = Subject(settings)
    if not subject.is_culite and (build_only or any(Path(name[:255], MANIFEST).exists() for name in names)):
        raise InputError(f"only culite's builds can be moved, but {settings.file} names a [subject]")
    chosen = ab_options.select(subject, patterns, paths, None)
    request = session.Request(
        chosen, driver, quick, processes, timeout, core, max_time=max_time, workers=workers
    )
    found, interpreter = sides.find(names, flags or []), Toolchain.find(None, python).python
    if len(found) < 2 and not build_only:
        raise InputError("name two or more compilers, or give --flags more than once")
    Store(out_folder if build_only else store).check_writable()
    if not build_only and not all(isinstance(each, Path) for each in found):
        session.check_driver(request, notify)
    built = sides.prepare(found, subject, revision, interpreter, request.selection.paths, notify)
    if build_only:
        _export(built, out_folder, as_json)
        return
    finding, outcomes = result.find(built, request, settings, notify, count=instructions)
    document = result.as_json(finding)
    try:
        folder = storage.keep(Store(store), "compilers", outcomes, document)
    finally:
        if as_json:
            print_json(document)
        else:
            compiler_table.print_result(finding, out)
    warn(*finding.warnings)
    from launchbench.report.charts import compiler_chart  # matplotlib takes most of a second to import.

    compiler_chart.save(finding, folder / "chart.png")
    err.line(f"Stored, with a chart: {folder}")
    as_sides = list(map(sides.as_side, found))
    # Those stand for the working tree, so they cannot name another revision's build.
    for side, report in (
        zip(as_sides[1:], finding.reports, strict=True) if not revision and not subject.programs else ()
    ):
        next_steps.suggest_why((as_sides[0], side), report.comparisons, python=python, config=config_file)
    if not finding.is_whole:
        raise MeasureError("some rows could not be measured")
