"""`show`."""

from pathlib import Path
from typing import Annotated

import typer

from launchbench import runfile
from launchbench.cli.common import DEFAULT_STORE, JsonOption, StoreOption, print_run, save_chart
from launchbench.store import Store

app = typer.Typer()


@app.command("show")
def show_command(
    reference: Annotated[
        str, typer.Argument(metavar="RUN", help="An id, latest, latest~N or a file.")
    ] = "latest",
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Print a stored run."""
    run = runfile.read(Store(store).find(reference))
    if chart:
        save_chart(run, chart)
    print_run(run, as_json=as_json)
