"""A finished build of culite. It names no path, so it can be copied to another machine.

build.json, catalogue.json and the driver loops lie at the top; layout-N/ has culite and the native paths.
"""

import re
import shutil
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from launchbench.core import records
from launchbench.experiments.builds.toolchain import Interpreter
from launchbench.measure import selection
from launchbench.measure.build import Build, Compiler, Origin
from launchbench.support import files
from launchbench.support.errors import InputError

VERSION = 1
MANIFEST = "build.json"
BASELINE = "liblaunchbench_baseline.so"
MODULE = "module"
"""Stands for the Python module among a build's parts. The others are the native paths' identifiers."""

_MARKS = {"clang": rb"clang version (\d+\.\d+\.\d+)", "gcc": rb"GCC: \([^\0]*\) (\d+\.\d+\.\d+)"}


@dataclass(frozen=True)
class Manifest:
    version: int
    layouts: int
    origin: Origin = field(default_factory=Origin)
    source: str | None = None
    """The commit, with a digest of any edits."""
    compiler: Compiler | None = None
    standard_library: str | None = None
    baseline_id: str | None = None
    cpu_seconds: float | None = None
    """Of compiling and linking once. None unless it was built from nothing."""


def parts_for(paths: Sequence[str]) -> frozenset[str]:
    """A plug-in's path may use culite without saying so."""
    built_in = selection.built_in()
    peers = {name for name, kind in built_in.bindings.items() if kind.module.partition(".")[0] != "culite"}
    native = {p.identifier for p in built_in.native_paths.values() if p.name in paths and not p.is_baseline}
    needs_module = any(path not in peers and path not in built_in.native_paths for path in paths)
    native |= {
        kind.compiled_part for name, kind in built_in.bindings.items() if name in paths and kind.compiled_part
    }
    return frozenset(native | ({MODULE} if needs_module else set()))


def binaries(layout: Path) -> dict[str, Path]:
    """By part."""
    found = {file.stem.removeprefix("liblaunchbench_"): file for file in layout.glob("liblaunchbench_*.so")}
    module = next(layout.glob("culite/_core*.so"), None)
    return found | ({MODULE: module} if module else {})


def made_by(binary: Path) -> set[tuple[str, str]]:
    """Return the compilers that signed a binary. gcc signs the start-up code of clang's too."""
    content = binary.read_bytes()
    found = {(family, v.decode()) for family, mark in _MARKS.items() for v in re.findall(mark, content)}
    return {each for each in found if each[0] == "clang"} or found


def write(folder: Path, manifest: Manifest) -> None:
    """Last of all: a folder without it is unfinished."""
    files.write_atomically(folder / MANIFEST, records.encode(manifest))


def read(folder: Path) -> Manifest:
    file = folder / MANIFEST
    try:
        document = records.parse(file.read_bytes())
        if (
            isinstance(document, dict)
            and type(version := document.get("version")) is int
            and version > VERSION
        ):
            raise ValueError(f"its version, {version}, needs a newer launchbench")
        manifest = records.convert(Manifest, document)
        if not 0 < manifest.layouts <= 1000:
            raise ValueError(f"layouts cannot be {manifest.layouts}")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{file} does not describe a build: {error}") from error
    return manifest


def _interpreter_for(module: Path | None, given: Interpreter | None, name: str) -> Interpreter:
    suffix = module and module.name.removeprefix("_core")
    version = re.sub(r"\.cpython-3(\d+t?)-.*", r"3.\1", suffix or "")
    if given is None:
        ours = suffix in (None, sysconfig.get_config_var("EXT_SUFFIX")) or not shutil.which(
            f"python{version}"
        )
        given = Interpreter.find(None if ours else version)
    if suffix and suffix != given.suffix:
        raise InputError(f"{name} was built for Python {version}, not {given.version}: give --python")
    return given


def _check_binaries(layouts: Sequence[Path], parts: frozenset[str], by: Compiler | None, name: str) -> None:
    # A build may be older than another path, or lack the tools for it. The rows then say so.
    optional = {
        path.identifier for path in selection.built_in().native_paths.values() if path.name != "culite"
    } | {kind.compiled_part for kind in selection.built_in().bindings.values()}
    for layout in layouts:
        found = binaries(layout)
        if missing := sorted(parts - found.keys() - optional):
            what = "Python module" if missing[0] == MODULE else f"{missing[0]} path"
            raise InputError(f"{name} has no {what} in {layout.name}: build it again, or narrow --paths")
        for binary in found.values():
            if by and (by.family, by.version) not in (signed := made_by(binary)):
                makers = " and ".join(" ".join(each) for each in sorted(signed)) or "an unknown compiler"
                raise InputError(f"{binary} was made by {makers}, not by {by.family} {by.version}")


def load(folder: Path, name: str, paths: Sequence[str], python: Interpreter | None) -> Build:
    """Raises InputError unless it is whole, serves `paths`, and was made by the compiler that it names."""
    folder, manifest, parts = folder.resolve(), read(folder), parts_for(paths)
    for needed in (BASELINE, "catalogue.json"):
        if not (folder / needed).is_file():
            raise InputError(f"the build {name} lacks {needed}")
    layouts = tuple(folder / f"layout-{number}" for number in range(manifest.layouts))
    _check_binaries(layouts, parts, manifest.compiler, name)
    module = binaries(layouts[0]).get(MODULE) if MODULE in parts else None
    program = _interpreter_for(module, python, name).program
    return Build(name, program, folder, layouts, manifest.baseline_id, manifest.origin, manifest.compiler)
