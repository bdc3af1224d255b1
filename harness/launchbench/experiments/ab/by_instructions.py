"""Sides compared by their instruction counts, which need no turns."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from launchbench.core.runs import Run
from launchbench.core.settings.config import Config
from launchbench.experiments.ab import fairness
from launchbench.experiments.ab.experiment import AbResult, without_driver
from launchbench.gate import compare as gate
from launchbench.gate import paired
from launchbench.measure import instructions, session
from launchbench.measure.build import Build
from launchbench.measure.machine import environment
from launchbench.support.progress import Notify, in_progress


def _runs(sides: Sequence[Build], request: session.Request, notify: Notify) -> list[Run]:
    runs, selection = [], without_driver(request.selection)
    with session.assemble_all(request, sides, notify) as teams, in_progress(notify):
        for found, pool in teams:
            date, begun = datetime.now(UTC), time.monotonic()
            survey = environment.survey(found, request.core, request.machine, build=pool.build)
            processes = instructions.measure(pool, selection, request.processes, notify)
            settings = replace(session.settings_of(request, survey.core), processes=processes)
            seconds = time.monotonic() - begun
            runs.append(session.record(request, survey.environment, settings, pool.found, date, seconds))
    return runs


def compare(sides: Sequence[Build], request: session.Request, config: Config, notify: Notify) -> AbResult:
    shared, warnings = fairness.with_one_baseline(sides)
    warnings += fairness.of_copies(sides, request.selection)
    first, *others = runs = _runs(shared, request, notify)
    reports = []
    for side, run in zip(sides[1:], others, strict=True):
        report = gate.compare(first, run, config)
        # The gate misses only what the first run has, and a new row may fail too.
        lost, (errors, gaps) = {each.name for each in report.missing}, paired.errors_in(run, first)
        reports.append(
            replace(
                report,
                missing=report.missing + [each for each in errors if each.name not in lost],
                sides=[sides[0].name, side.name],
                commits=[first.environment.commit, run.environment.commit],
                warnings=warnings + report.warnings + gaps,
                gaps=gaps,
            )
        )
    return AbResult(reports, runs)
