"""What `compilers` finds. The field names are the keys of --json."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from launchbench.core.runs import Environment
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments import ab
from launchbench.experiments.ab.experiment import AbResult
from launchbench.experiments.builds import folder
from launchbench.experiments.compilers.sides import unfairness
from launchbench.measure import session
from launchbench.measure.build import Build, Compiler
from launchbench.measure.probe import DriverChoice
from launchbench.support.errors import MeasureError
from launchbench.support.progress import Notify


@dataclass(frozen=True)
class BuildFacts:
    name: str
    compiler: Compiler | None
    """As its binaries are signed."""
    standard_library: str | None
    layouts: int
    cpu_seconds: float | None
    bytes: dict[str, int]
    """The size of each binary."""


@dataclass(frozen=True)
class CompilersResult:
    environment: Environment
    builds: list[BuildFacts]
    reports: list[Report]
    """Of time: one for each build after the first."""
    instructions: list[Report]
    """The same of instructions on the null driver, if they were counted."""
    warnings: list[str]
    is_whole: bool
    """Whether every build was timed, with no row failing."""

    def counts(self, side: int) -> dict[tuple[str, str], Comparison]:
        counted = self.instructions[side].comparisons if self.instructions else []
        return {(each.case, each.path): each for each in counted}


def _facts(build: Build, made: folder.Manifest) -> BuildFacts:
    sizes = {part: file.stat().st_size for part, file in sorted(folder.binaries(build.layouts[0]).items())}
    return BuildFacts(build.name, made.compiler, made.standard_library, made.layouts, made.cpu_seconds, sizes)


def _of_subject(build: Build) -> tuple[BuildFacts, list[str]]:
    """Also warn where the subject's own build did not use the compiler that it was given."""
    files = {name: file for libraries in build.plugin_layouts[:1] for name, file in libraries.items()}
    files |= {file.name: file for file in build.programs}
    if build.python != build.base_python:
        files |= {file.name: file for file in sorted(Path(build.python).parents[1].glob("lib/**/*.so"))}
    wanted = build.compiler and (build.compiler.family, build.compiler.version)
    used = any(wanted in folder.made_by(file) for file in files.values())
    warning = f"no binary of the build {build.name} was made by that compiler: the build must use CXX or CC"
    sizes = {name: file.stat().st_size for name, file in files.items()}
    facts = BuildFacts(build.name, build.compiler, None, build.layout_count or 1, build.cpu_seconds, sizes)
    return facts, [] if used else [warning]


def _described(builds: Sequence[Build]) -> tuple[list[BuildFacts], list[str]]:
    if any(build.base_python for build in builds):
        found = list(map(_of_subject, builds))
        return [facts for facts, _ in found], [warning for _, warnings in found for warning in warnings]
    manifests = [folder.read(build.baseline_dir) for build in builds]
    return list(map(_facts, builds, manifests)), unfairness(manifests)


def find(
    builds: Sequence[Build], request: session.Request, config: Config, notify: Notify, *, count: bool
) -> tuple[CompilersResult, list[AbResult]]:
    facts, warnings = _described(builds)
    measured = [timed := ab.compare(builds, request, config, notify)]
    if count and not builds[0].programs:
        counting = replace(
            request, metric=session.Metric.INSTRUCTIONS, driver=DriverChoice.NULL, processes=None
        )
        try:
            measured.append(ab.compare(builds, counting, config, notify))
        except MeasureError as error:
            warnings.append(f"instructions were not counted: {error}")
    warnings += [warning for report in timed.reports for warning in report.warnings]
    warnings += [
        f"{gone.case} {gone.path} failed with {report.sides[1]}: {gone.reason}"
        for each in measured
        for report in each.reports
        for gone in report.missing
    ]
    result = CompilersResult(
        replace(timed.runs[0].environment, compiler=None, compiler_version=None, compiler_flags=None),
        facts,
        timed.reports,
        [report for each in measured[1:] for report in each.reports],
        list(dict.fromkeys(warnings)),
        all(report.compared for report in timed.reports)
        and all(row.status != "error" for run in timed.runs for row in run.results),
    )
    return result, measured


def as_json(result: CompilersResult) -> dict[str, Any]:
    comparisons, means = [], []
    for side, report in enumerate(result.reports):
        names, counts = {"against": report.sides[0], "side": report.sides[1]}, result.counts(side)
        means += [names | asdict(each) for each in report.means]
        for each in report.comparisons:
            count = counts.get((each.case, each.path))
            instructions = count and {"before": count.before, "after": count.after}
            comparisons.append(names | asdict(each) | {"instructions": instructions})
    return {
        "comparisons": comparisons,
        "means": means,
        "builds": [asdict(each) for each in result.builds],
        "environment": asdict(result.environment),
        "warnings": result.warnings,
    }
