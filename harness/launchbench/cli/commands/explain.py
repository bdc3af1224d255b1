from dataclasses import asdict
from typing import Annotated

import typer

from launchbench.cli import options, worker_options
from launchbench.cli.console import out, print_json
from launchbench.cli.progress_bar import notify
from launchbench.measure import explain, session
from launchbench.measure.probe import DriverChoice
from launchbench.report.terminal import calls_table
from launchbench.support.errors import MeasureError


def command(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case, or a pattern as for --filter.")],
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    paths: options.PathsOption = None,
    plugins: options.PluginOption = None,
    functions: Annotated[
        bool, typer.Option(help="Also show which functions the cost lies in. That takes longer.")
    ] = True,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Show what each path does in one operation: its driver calls, and its costliest functions."""
    selection, build = worker_options.select_and_build(config_file, [case], paths, plugins)
    explanation = explain.explain(
        session.Request(selection, driver, build=build), notify, functions=functions
    )
    if as_json:
        print_json(asdict(explanation))
    else:
        calls_table.print_explanation(explanation, out)
    if not any(row.status == "ok" for row in explanation.results):
        raise MeasureError("no path's calls could be counted")
