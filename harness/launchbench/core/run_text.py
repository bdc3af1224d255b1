"""Where and how a run was measured, in words."""

from launchbench.core.runs import DriverKind, Environment, Run
from launchbench.support.strings import printable

NULL_DRIVER = "NULL DRIVER: these are the bindings' own costs, not GPU times"


def testbed(environment: Environment) -> str:
    driver = environment.driver_version and f"driver {environment.driver_version}"
    parts = [
        "null driver" if environment.driver_kind == DriverKind.NULL else environment.gpu,
        driver,
        environment.toolkit and f"CUDA {environment.toolkit}",
        environment.cpu,
        environment.compiler and f"{environment.compiler} {environment.compiler_version or ''}".strip(),
        environment.python and f"Python {environment.python}",
        environment.machine,
    ]
    return printable(", ".join(filter(None, parts)))


def provenance(run: Run) -> str:
    if run.settings is None:
        return printable(f"run {run.id}" + (f", imported from {run.source.name}" if run.source else ""))
    quick = ", quick" if run.settings.quick else ""
    most = run.settings.processes
    least = min((row.processes for row in run.results if run.settings.quick and row.processes), default=most)
    processes = f"{least} to {most}" if least < most else most
    return printable(f"run {run.id}, {processes} processes a path{quick}")
