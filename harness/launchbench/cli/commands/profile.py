from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import options, worker_options
from launchbench.cli.console import err, out, print_error, print_json
from launchbench.cli.progress_bar import notify
from launchbench.core import output_file
from launchbench.core.store import Store, new_id
from launchbench.measure import session, statements
from launchbench.measure.build import INSTALLED
from launchbench.measure.probe import DriverChoice
from launchbench.measure.profile import program
from launchbench.report.terminal import profile_table


def _save_timeline(outcome: program.Outcome, file: Path) -> None:
    from launchbench.report.charts import timeline  # matplotlib takes most of a second to import.

    assert outcome.trace
    file.parent.mkdir(parents=True, exist_ok=True)
    timeline.save(outcome.profile, outcome.trace, outcome.environment, file)
    err.line(f"Timeline: {file}")


def command(
    words: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="Any CUDA program, as it is.")],
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the timeline goes; else into the store.")
    ] = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Run a program, and say whether its launches hold it up. Exits as the program does."""
    program.check(words)
    if chart:
        output_file.check_chart(chart)
    with statements.bench(driver, INSTALLED, session.DEFAULT_TIMEOUT, notify) as bench:
        if not chart and not bench.found.null_driver:
            Store(store).check_writable()
        outcome = program.run(bench, words, notify, output_to_errors=as_json)
    if as_json:
        print_json(
            asdict(outcome.profile) | {"environment": outcome.environment, "exit_code": outcome.exit_code}
        )
    else:
        profile_table.print_profile(outcome.profile, outcome.environment, out)
    if outcome.profile.length:
        _save_timeline(outcome, chart or store / "profile" / f"{new_id(datetime.now(UTC))}.png")
    if outcome.exit_code:
        print_error(f"the program exited with {outcome.exit_code}")
    raise typer.Exit(outcome.exit_code)
