"""One Google Benchmark program: which benchmarks it has, and what a run of them gives."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from launchbench import formats
from launchbench.core import cases
from launchbench.core.pairing import case_and_path, driver_of
from launchbench.core.runs import DriverKind, Environment, Row
from launchbench.formats import scalars
from launchbench.formats.anonymous import Scrubber
from launchbench.measure import worker
from launchbench.measure.worker_pool import Key
from launchbench.support import processes
from launchbench.support.errors import InputError, MeasureError
from launchbench_worker.protocol import ReasonCode

NO_RESULT = "the program lists it, but gave no result for it"


@dataclass(frozen=True)
class Choice:
    patterns: Sequence[str]
    paths: Sequence[str] | None
    arguments: Sequence[str]
    """For the programs, after our own."""
    timeout: float
    """For each benchmark."""

    def takes(self, name: str, key: Key) -> bool:
        case, path = key
        spellings = (name, name.partition("/")[0], case)
        wanted = any(
            cases.matches(each, pattern, imported=True) for each in spellings for pattern in self.patterns
        )
        return (wanted or not self.patterns) and (not path or not self.paths or path in self.paths)


def _key(name: str, names: Collection[str]) -> Key:
    return case_and_path(name, names) or (Scrubber(None, ()).name(name), "")


class Program:
    def __init__(self, name: str, file: Path, choice: Choice, null_driver: bool, scratch: Path) -> None:
        self.name, self.file = name, file
        self.environment = Environment(DriverKind.NULL if null_driver else None, None)
        self._choice = choice
        self._variables = worker.variables_for(null_driver=null_driver)
        self._output = scratch / "output.json"
        self.keys = self._list()
        """The case and the path of each benchmark. The path is empty unless a `driver` lies beside it."""

    def _call(self, arguments: Sequence[str], timeout: float) -> processes.Exited:
        try:
            return processes.run([self.file, *arguments], variables=self._variables, timeout=timeout)
        except TimeoutError:
            raise MeasureError(f"{self.name} timed out after {timeout:g} s") from None
        except OSError as error:
            raise InputError(f"{self.name} cannot be run: {error.strerror}") from error

    def _list(self) -> dict[str, Key]:
        done = self._call([*self._choice.arguments, "--benchmark_list_tests=true"], self._choice.timeout)
        if done.code or not (names := dict.fromkeys(filter(None, done.text.splitlines()))):
            said = done.errors.strip().rpartition("\n")[2] or "it lists no benchmark"
            raise InputError(f"{self.name} does not answer as a Google Benchmark program does: {said}")
        return {name: _key(name, names) for name in names}

    def _with_drivers(self, names: Iterable[str]) -> list[str]:
        wanted = set(names)
        wanted |= {driver_of(name) for name in wanted if self.keys[name][1]}
        return [name for name in self.keys if name in wanted]

    def chosen(self, only: Collection[Key] | None = None) -> list[str]:
        """Return the chosen benchmarks, and for those with a `driver` beside them, that one too."""
        names = self._with_drivers(name for name in self.keys if self._choice.takes(name, self.keys[name]))
        return self._with_drivers(name for name in names if only is None or self.keys[name] in only)

    def run(self, names: Sequence[str], min_time: float) -> dict[str, Row]:
        arguments = [f"--benchmark_min_time={min_time:.3f}", *self._choice.arguments]
        if len(names) < len(self.keys):  # Thousands of names would be too many for one expression.
            # POSIX's syntax, in which a closing bracket or brace must not be escaped.
            escaped = (re.sub(r"[.^$*+?()\[{|\\]", r"\\\g<0>", name) for name in names)
            arguments.append(f"--benchmark_filter=^({'|'.join(escaped)})$")
        arguments += [f"--benchmark_out={self._output}", "--benchmark_out_format=json"]
        self._output.unlink(missing_ok=True)
        done = self._call(arguments, self._choice.timeout * len(names))
        said = " ".join(done.errors.strip().splitlines()[-2:])
        failure = f"{self.name} ended with {done.code} and no usable results"
        try:
            opened = formats.open_file(self._output, formats.Overrides(), lambda _text: None)
        except InputError as error:
            cause = str(error).replace(str(self._output), "its --benchmark_out file")
            raise MeasureError(f"{failure}: {(done.code and said) or cause}") from None
        run = next(opened.runs)
        # A program may fail for one benchmark's sake, which its file then says.
        if not opened.parsed_runs or (done.code and all(row.status != "error" for row in run.results)):
            raise MeasureError(f"{failure}: {said}")
        if run.environment.driver_kind:
            self.environment = run.environment
        # By the file's own names: a run's have lost any folder or host name that was in them.
        rows = {each.case: row for each, row in zip(opened.parsed_runs[0].results, run.results, strict=True)}
        listed = {scalars.remark(name) for name in self.keys}
        # A greeting with no line break hides the first name of the list.
        unlisted = [name for name in rows if name not in listed]
        self.keys |= {name: _key(name, {*self.keys, *unlisted}) for name in unlisted}
        return {
            name: rows.get(scalars.remark(name) or "") or Row.failed(name, "", ReasonCode.FAILED, NO_RESULT)
            for name in (
                *names,
                *self._with_drivers(each for each in unlisted if self._choice.takes(each, self.keys[each])),
            )
        }


class Programs:
    """The programs of one side, as if they were one."""

    def __init__(
        self, name: str, files: Sequence[Path], choice: Choice, null_driver: bool, scratch: Path
    ) -> None:
        self.name, self.files = name, files
        names = [name] if len(files) == 1 else [f"{file.name} of {name}" for file in files]
        self._all = [Program(*each, choice, null_driver, scratch) for each in zip(names, files, strict=True)]
        if not self.chosen():
            raise InputError(f"--filter and --paths leave none of the benchmarks of {name}")

    @property
    def keys(self) -> Mapping[str, Key]:
        return ChainMap(*(program.keys for program in self._all))

    @property
    def environment(self) -> Environment:
        return self._all[0].environment

    def chosen(self, only: Collection[Key] | None = None) -> list[str]:
        return [name for program in self._all for name in program.chosen(only)]

    def run(self, names: Sequence[str], min_time: float) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for program in self._all:
            own = [name for name in dict.fromkeys(names) if name in program.keys]
            for name, row in (program.run(own, min_time) if own else {}).items():
                if name in rows and NO_RESULT not in (row.reason, rows[name].reason):
                    raise InputError(f"two programs of {self.name} have the benchmark {name}: rename one")
                if name not in rows or row.reason != NO_RESULT:
                    rows[name] = row
        return rows
