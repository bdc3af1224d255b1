import os
from dataclasses import asdict
from typing import Annotated

import typer

from launchbench.cli import options, worker_options
from launchbench.cli.console import out, print_json
from launchbench.cli.progress_bar import notify
from launchbench.experiments.builds.toolchain import Interpreter
from launchbench.measure import scheduler, session, statements
from launchbench.measure.build import Build, Origin
from launchbench.measure.probe import DriverChoice
from launchbench.report.terminal import statement_table


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="STATEMENT...", help="Python code. Each is timed apart, in turns.")
    ],
    setup: Annotated[
        list[str] | None,
        typer.Option(
            "--setup", "-s", metavar="CODE", help="Run once, before the statements. May be repeated."
        ),
    ] = None,
    python: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="The interpreter; else the active environment's, or launchbench's."
        ),
    ] = None,
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    processes: Annotated[
        int, typer.Option(min=scheduler.LEAST_PROCESSES, help="How many fresh processes time them.")
    ] = scheduler.LEAST_PROCESSES,
    timeout: worker_options.TimeoutOption = session.DEFAULT_TIMEOUT,
    core: worker_options.CoreOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Time your own Python statements, and say what they add to their driver calls."""
    before = "\n".join(setup or ())
    statements.check_syntax(before, sources)
    interpreter = Interpreter.find(python or os.environ.get("VIRTUAL_ENV") or None)
    with statements.bench(
        driver, Build("yours", interpreter.program, origin=Origin()), timeout, notify
    ) as bench:
        timings = statements.measure(bench, before, sources, processes, core, notify)
    if as_json:
        print_json(asdict(timings))
    else:
        statement_table.print_timings(timings, out)
