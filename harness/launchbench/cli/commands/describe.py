"""The commands that describe the suite and the machine."""

from dataclasses import asdict

import typer

from launchbench import doctor, listing, measure, suite
from launchbench.cli.common import (
    DEFAULT_STORE,
    DriverOption,
    FilterOption,
    JsonOption,
    StoreOption,
    out,
    print_json,
)
from launchbench.errors import MeasureError
from launchbench.probe import DriverChoice

app = typer.Typer()


@app.command("list")
def list_command(
    patterns: FilterOption = None, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False
) -> None:
    """List the cases, and the paths that can express each."""
    cases = suite.select(patterns or [], None).cases
    if as_json:
        print_json(listing.as_document(cases))
    else:
        listing.print_cases(cases, out)


@app.command("doctor")
def doctor_command(
    driver: DriverOption = DriverChoice.AUTO, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False
) -> None:
    """Report the GPU, driver, toolkit, libraries and sources of noise."""
    diagnosis = doctor.diagnose(driver, measure.DEFAULT_TIMEOUT)
    if as_json:
        print_json(asdict(diagnosis))
    else:
        doctor.print_diagnosis(diagnosis, out)
    if diagnosis.problem:
        raise MeasureError(f"cannot measure: {diagnosis.problem}")
