"""Running the steps of a build, with their output in a log."""

import re
import resource
import shlex
import signal
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from launchbench.support import git, processes
from launchbench.support.errors import BuildError
from launchbench.support.strings import printable

_LINES_SHOWN = 12
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _last_words(lines: list[str]) -> str:
    first_error = next((at for at, line in enumerate(lines) if "error:" in line.lower()), len(lines))
    begin = max(min(first_error, len(lines) - _LINES_SHOWN), 0)
    return "".join(f"\n  {line[:200]}" for line in lines[begin : begin + _LINES_SHOWN] if line.strip())


@dataclass(frozen=True)
class Steps:
    what: str
    log: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def _call(self, command: processes.Command, folder: Path | None, output: IO[bytes]) -> int:
        variables = {**git.OWN_REPOSITORY, **self.variables}
        try:
            with processes.started(
                command, output, folder=folder, variables=variables, ending=signal.SIGTERM
            ) as child:
                return child.wait()
        except OSError as error:
            raise BuildError(f"{self.what} cannot be built: {command[0]}: {error.strerror}") from error

    def run(self, *command: str | Path, folder: Path | None = None) -> float:
        """Return the CPU seconds that it took. Raises BuildError. Nothing of it outlives an interruption."""
        begun = cpu_seconds()
        # An installer may print a credential, so the log gets its output only afterwards.
        with (
            tempfile.TemporaryFile(dir=self.log.parent) as output,
            self.log.open("a", encoding="utf-8") as log,
        ):
            print(printable(f"$ {shlex.join(map(str, command))}"), file=log, flush=True)
            try:
                code = self._call(command, folder, output)
            finally:
                output.seek(0)
                said = _COLOUR.sub("", output.read().decode(errors="replace"))
                lines = printable("\n".join(said.expandtabs().splitlines())).splitlines()
                log.writelines(f"{line}\n" for line in lines)
        if code:
            raise BuildError(
                f"{self.what} does not build: {Path(command[0]).name} exited with {code}"
                f"{_last_words(lines)}\nThe whole log is {self.log}"
            )
        return cpu_seconds() - begun
