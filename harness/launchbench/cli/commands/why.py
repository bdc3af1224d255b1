from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import ab_options, options, worker_options
from launchbench.cli.console import err, out, print_json, warn
from launchbench.cli.progress_bar import notify
from launchbench.core import output_file
from launchbench.core.settings import config
from launchbench.core.store import Store, new_id
from launchbench.experiments import why
from launchbench.experiments.ab import sides
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import session
from launchbench.measure.probe import DriverChoice
from launchbench.report.terminal import why_table
from launchbench.support.errors import InputError, MeasureError


def _save_flames(finding: why.Finding, file: Path) -> Path:
    from launchbench.report.charts import flames  # matplotlib takes most of a second to import.

    file.parent.mkdir(parents=True, exist_ok=True)
    flames.save(finding, file)
    return file


def command(
    before: Annotated[str, typer.Argument(metavar="A", help="A side, named as for `ab`.")],
    after: Annotated[str, typer.Argument(metavar="B", help="The side to explain.")],
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    patterns: options.FilterOption = None,
    paths: options.PathsOption = None,
    plugins: options.PluginOption = None,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the flame graph goes; else into the store.")
    ] = None,
    timeout: worker_options.TimeoutOption = session.DEFAULT_TIMEOUT,
    compiler: ab_options.CompilerOption = None,
    python: ab_options.PythonOption = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="List every changed row and function.")] = False,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Say what one call does differently on side B: its functions and its driver calls."""
    subject = Subject(config.load(config_file))
    both = [sides.identify(name, subject) for name in (before, after)]
    if subject.programs or any(side.kind == "program" for side in both):
        raise InputError("why looks into launchbench's own workers, so it cannot explain a benchmark program")
    output_file.check_chart(chart) if chart else Store(store).check_writable()
    chosen = ab_options.select(subject, patterns, paths or sides.usual_paths(both, subject, plugins), plugins)
    request = session.Request(chosen, driver, timeout=timeout)
    with sides.prepared(both, subject, Toolchain.find(compiler, python), chosen.paths, notify) as builds:
        finding = why.compare(builds, request, notify)
    file = None
    try:
        if finding.profiles:
            file = _save_flames(finding, chart or store / "why" / f"{new_id(datetime.now(UTC))}.svg")
    finally:
        if as_json:
            shown = {name: getattr(finding, name) for name in ("sides", "driver_kind", "errors", "warnings")}
            unchanged = [{"case": r.case, "path": r.path, "missing": r.missing} for r in finding.unchanged]
            rows = {"rows": list(map(asdict, finding.rows)), "unchanged": unchanged}
            print_json(rows | shown | {"flame_graph": file and str(file)})
        else:
            why_table.print_finding(finding, out, everything=verbose)
    warn(*finding.warnings)
    if file:
        err.line(f"Flame graph: {file}")
    if finding.errors or not finding.rows + finding.unchanged:
        raise MeasureError("; ".join(finding.errors[:3]) or "no chosen row runs on these sides")
