"""A subject that is Google Benchmark programs: a run of one build, or an A/B of several."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from launchbench.core.runs import Run, Settings
from launchbench.core.settings.config import Config
from launchbench.experiments.ab import stopping_rule
from launchbench.experiments.ab.experiment import AbResult
from launchbench.experiments.ab.gbench import Choice, Programs
from launchbench.experiments.ab.programs import ProgramExperiment
from launchbench.measure import scheduler, session
from launchbench.measure.build import Build
from launchbench.measure.machine import environment
from launchbench.support.errors import InputError
from launchbench.support.progress import Notify, in_progress


class _OfBuilds(ProgramExperiment):
    """Its runs are described as measured ones are, by this machine and each build's commit."""

    def __init__(
        self, programs: Sequence[Programs], surveys: Sequence[environment.Survey], settings: Settings
    ) -> None:
        super().__init__(programs)
        self._surveys, self._settings = surveys, settings

    def runs(self) -> list[Run]:
        return [
            replace(
                run,
                environment=survey.environment,
                settings=replace(
                    self._settings, processes=max((row.processes for row in run.results), default=0)
                ),
                source=None,
            )
            for run, survey in zip(super().runs(), self._surveys, strict=True)
        ]


@contextmanager
def _experiment(builds: Sequence[Build], request: session.Request, notify: Notify) -> Iterator[_OfBuilds]:
    if request.metric != session.Metric.TIME or request.core is not None:
        raise InputError(
            "instructions and --cpu do not apply to programs; taskset can pin this whole command"
        )
    choice = Choice(request.selection.filters, request.selection.chosen_paths, (), request.timeout)
    with session.assemble(replace(request, build=builds[0]), notify) as (found, pool):
        surveys = [
            environment.survey(found, None, request.machine, request.commit, build) for build in builds
        ]
        programs = [
            Programs(build.name, build.programs, choice, found.null_driver, pool.scratch) for build in builds
        ]
        yield _OfBuilds(programs, surveys, session.settings_of(request, surveys[0].core))


def compare(builds: Sequence[Build], request: session.Request, config: Config, notify: Notify) -> AbResult:
    if not all(build.programs for build in builds):
        raise InputError(
            "the subject is Google Benchmark programs, so each side must be one of its revisions"
        )
    with _experiment(builds, request, notify) as experiment:
        return stopping_rule.settle(experiment, request, config, notify)


def measure(request: session.Request, notify: Notify) -> Run:
    rounds = request.processes or (scheduler.LEAST_PROCESSES if request.quick else scheduler.USUAL_PROCESSES)
    seconds = request.max_time or (session.QUICK_SECONDS if request.quick else session.SECONDS_A_TABLE)
    with _experiment([request.build], request, notify) as experiment, in_progress(notify):
        experiment.measure(range(rounds), None, seconds, notify)
    (run,) = experiment.runs()
    where = replace(run.environment, branch=request.branch or run.environment.branch, label=request.label)
    return replace(run, environment=where)
