"""The matrix. A cell is one compiler, Python and metric on one testbed."""

import glob
import hashlib
import itertools
import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from launchbench.core.settings.config import Config
from launchbench.core.settings.nightly import Target
from launchbench.core.verdicts import Comparison
from launchbench.experiments.builds import cache
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import scheduler, session
from launchbench.measure.build import Build
from launchbench.measure.machine import cpu
from launchbench.measure.probe import DriverChoice
from launchbench.measure.session import Metric
from launchbench.support.errors import InputError, MeasureError
from launchbench.support.progress import Notify

_PLAIN_COMPILER = re.compile(r"gcc|clang|(g|c|clang)\+\+")
_PLAIN_PYTHON = re.compile(r"python[0-9.]*|[0-9.]+")


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def _mark(program: str | None, plain: re.Pattern[str]) -> str | None:
    """Return what tells a program from others of its family or version, which a track alone does not."""
    if program is None:
        return None
    file = Path(program)
    if not plain.fullmatch(file.name):
        return file.name
    home = file.parent.parent if file.parent.name == "bin" else file.parent
    return None if home.name in ("", "usr") else home.name


@dataclass(frozen=True)
class Cell:
    subject: Subject
    compiler: str | None
    python: str | None
    metric: Metric
    driver: DriverChoice
    target: Target
    hardware: tuple[str, ...] = ()
    """This machine's, where the cell is measured here. Machines that share a store differ by it."""
    problem: str | None = None
    """Why it cannot be measured, where that is known before anything is built."""

    def __str__(self) -> str:
        build = ", ".join(filter(None, (self.compiler, self.python))) or "default build"
        metric = self.metric if self.metric == Metric.INSTRUCTIONS else None
        return ", ".join(filter(None, (str(self.target), build, metric)))

    @property
    def config(self) -> Config:
        return self.subject.config

    @property
    def machine(self) -> str | None:
        return self.target.machine or self.config.nightly.machine

    @property
    def label(self) -> str | None:
        marks = (
            _mark(self.compiler and shlex.split(self.compiler)[0], _PLAIN_COMPILER),
            _mark(self.python, _PLAIN_PYTHON),
        )
        return " ".join(filter(None, marks)) or None

    @property
    def paths(self) -> list[str]:
        """Empty for all."""
        return self.config.nightly.paths or ([] if self.subject.is_culite else self.subject.paths)

    @property
    def key(self) -> str:
        """Its runs carry this. They are published, so it must not give away a path or a partition."""
        where = self.driver, self.machine, self.target.partition, self.target.gpu, self.target.constraint
        what = self.metric, sorted(self.config.nightly.filters), sorted(self.paths), self.config.nightly.quick
        return digest(self.compiler, self.python, where, self.hardware, what)

    def request(self, suspects: Sequence[Comparison] = ()) -> session.Request:
        """Ask for those series, or for all that the cell has."""
        settings, timed = self.config.nightly, self.metric == Metric.TIME
        cases = sorted({glob.escape(each.case) for each in suspects}) or settings.filters
        paths = sorted({each.path for each in suspects}) or self.paths
        return session.Request(
            selection=self.subject.select(cases, ",".join(paths) or None),
            driver=self.driver,
            quick=settings.quick,
            processes=settings.processes if timed else None,
            max_time=settings.max_time,
            machine=self.machine,
            label=self.label,
            metric=self.metric,
        )

    def toolchain(self) -> Toolchain:
        """A relative path starts at the settings, as every other in them does."""

        def placed(program: str) -> str:
            return str(self.config.resolve(program).absolute()) if "/" in program else program

        program, *flags = shlex.split(self.compiler) if self.compiler else [""]
        compiler = shlex.join([placed(program), *flags]) if program else None
        return Toolchain.find(compiler, self.python and placed(self.python))

    def build(self, commit: str, notify: Notify) -> Build:
        """For all the cell's paths, so that an A/B of a few uses the very build that the night measured."""
        paths = self.request().selection.paths
        return cache.get(self.subject, commit, self.toolchain(), paths, notify)


def _placed_here(cells: list[Cell], notify: Notify) -> list[Cell]:
    on_gpu = next((cell for cell in cells if cell.driver == DriverChoice.GPU), None)
    gpu, problem = "", None
    if on_gpu:
        try:
            request = on_gpu.request()
            with session.assemble(
                replace(request, selection=replace(request.selection, paths=[])), notify
            ) as (found, _pool):
                gpu = found.facts["gpu"]
        except MeasureError as error:
            problem = str(error)
    return [
        replace(cell, hardware=(cpu.model(), gpu), problem=problem)
        if cell.driver == DriverChoice.GPU
        else replace(cell, hardware=(cpu.model(),))
        for cell in cells
    ]


def _require_own_tracks(cells: Sequence[Cell]) -> None:
    """Two programs with one label would take turns in one history."""
    seen: dict[object, Cell] = {}
    for cell in cells:
        program, *flags = shlex.split(cell.compiler or "c++")
        build = (Path(program).name, *flags, Path(cell.python or "").name)
        track = (build, cell.label, cell.metric, str(cell.target))
        if (other := seen.setdefault(track, cell)) is not cell:
            raise InputError(f"{cell.config.file}: the cells ({other}) and ({cell}) would share one history")


def cells_of(subject: Subject, *, on_slurm: bool, notify: Notify) -> list[Cell]:
    """Raises InputError for what is wrong in every cell."""
    config, settings = subject.config, subject.config.nightly
    metrics = [Metric(name) for name in dict.fromkeys(settings.metrics)]
    if (driver := settings.driver) is None and Metric.TIME in metrics:
        raise InputError(
            "nightly never picks its driver, or a broken GPU would pass for a quiet night: "
            f'give --driver gpu or null, or set driver = "gpu" under [nightly] in {config.file}'
        )
    if settings.processes and settings.processes < scheduler.LEAST_PROCESSES:
        raise InputError(f"{config.file}: nightly.processes must be at least {scheduler.LEAST_PROCESSES}")
    targets = (settings.slurm if on_slurm else []) or [Target()]
    drivers = {Metric.TIME: DriverChoice(driver or "null"), Metric.INSTRUCTIONS: DriverChoice.NULL}
    compilers: Sequence[str | None] = settings.compilers or (None,)
    pythons: Sequence[str | None] = settings.pythons or (None,)
    cells = [
        Cell(subject, compiler, python, metric, drivers[metric], target)
        for target, compiler, python, metric in itertools.product(targets, compilers, pythons, metrics)
        # A count does not depend on the GPU.
        if metric == Metric.TIME or target is targets[0]
    ]
    try:
        _require_own_tracks(cells)
    except ValueError as error:
        raise InputError(f"{config.file}: nightly.compilers cannot be split into words: {error}") from error
    cells[0].request()
    return cells if on_slurm else _placed_here(cells, notify)
