"""The sides of `compilers`: built here, or earlier and elsewhere."""

import re
import shlex
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from launchbench.experiments.builds import cache, folder
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Cxx, Interpreter, Toolchain
from launchbench.measure.build import Build, Compiler
from launchbench.support import scratch
from launchbench.support.errors import InputError
from launchbench.support.progress import Notify


def _name(compiler: Compiler) -> str:
    shown = [flag for flag in shlex.split(compiler.flags) if flag != "-DNDEBUG" and "/" not in flag]
    return " ".join([compiler.family, compiler.version, *shown])


def find(names: Sequence[str], flag_sets: Sequence[str]) -> list[Cxx | Path]:
    """Try every compiler, with each set of flags, before any is used."""
    found: list[Cxx | Path] = []
    for name in names:
        if Path(name[:255]).is_dir() and (Path(name, folder.MANIFEST).exists() or not shutil.which(name)):
            folder.read(Path(name))
            found.append(Path(name))
        else:
            quoted = shlex.quote(name) if shutil.which(name) else name
            found += [Cxx.find(f"{quoted} {flags}") for flags in flag_sets or [""]]
    gcc = next((each for each in found if isinstance(each, Cxx) and each.family == "gcc"), None)
    found = [each.with_headers_of(gcc) if gcc and isinstance(each, Cxx) else each for each in found]
    libraries = [(folder.read(each) if isinstance(each, Path) else each).standard_library for each in found]
    if any(library and not library.startswith("libstdc++") for library in libraries):
        raise InputError(
            "the sides share one baseline and standard library, so none can be built with libc++"
        )
    return found


def as_side(found: Cxx | Path) -> str:
    """Return how `ab` and `why` name it."""
    if isinstance(found, Path):
        return f"build:{found}"
    name = (
        Path(found.program).name if shutil.which(Path(found.program).name) == found.program else found.program
    )
    usual = ("-DNDEBUG", "--gcc-install-dir=")
    return f"compiler:{shlex.join([name, *(flag for flag in found.flags if not flag.startswith(usual))])}"


def prepare(
    found: Sequence[Cxx | Path],
    subject: Subject,
    revision: str | None,
    python: Interpreter | None,
    paths: Sequence[str],
    notify: Notify,
) -> list[Build]:
    builds: dict[Cxx | Path, Build] = {
        each: folder.load(each, str(each), paths, python) for each in found if isinstance(each, Path)
    }
    for each in found:
        if isinstance(each, Cxx):
            builds[each] = cache.get(subject, revision, Toolchain(each, python), paths, notify, timed=True)
    named, seen = [], Counter[str]()
    for build in (builds[each] for each in found):
        name = _name(build.compiler) if build.compiler else build.name
        seen[name] += 1
        named.append(replace(build, name=f"{name} #{seen[name]}" if seen[name] > 1 else name))
    return named


def unfairness(manifests: Sequence[folder.Manifest]) -> list[str]:
    """Warn of what differs between the sides besides the compiler."""
    facts = {
        "standard library's headers": [each.standard_library for each in manifests],
        "source": [each.source for each in manifests],
    }
    return [
        f"the sides differ in their {what} too: {', '.join(value or 'unknown' for value in values)}"
        for what, values in facts.items()
        if len(set(values)) > 1
    ]


def export(build: Build, out: Path) -> Path:
    """Copy a build to a folder of its name. Only an earlier build is ever replaced."""
    target = out / re.sub(r"[^\w.+]+", "-", build.name)
    if target.resolve() == build.baseline_dir:
        return target
    if target.exists() and not (target / folder.MANIFEST).is_file():
        raise InputError(f"{target} is in the way, and is not a build")
    with scratch.folder(out) as partial:
        shutil.copytree(build.baseline_dir, partial / "new", ignore=shutil.ignore_patterns("*.log"))
        if target.exists():
            target.rename(partial / "old")
        return (partial / "new").rename(target)
