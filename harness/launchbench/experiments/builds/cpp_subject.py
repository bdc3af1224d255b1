"""Compiling a subject's C++ plug-ins against one commit's checkout."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from launchbench.experiments.builds import layouts
from launchbench.experiments.builds.subject import Subject
from launchbench.measure.cpp_plugins import Compilation
from launchbench.support.errors import BuildError, InputError
from launchbench_worker.native_path import NativePath


def paths_of(subject: Subject) -> list[NativePath]:
    return [path for path in subject.select([], None).cpp_plugins if path.name in subject.paths]


def libraries_in(target: Path, paths: Iterable[NativePath]) -> tuple[dict[str, Path], ...]:
    """For each layout, by the paths' names."""
    return tuple(
        {path.name: _library(layout, path) for path in paths} for layout in sorted(target.glob("layout-*"))
    )


def _library(layout: Path, path: NativePath) -> Path:
    return layout / f"liblaunchbench_{path.identifier}.so"


def _placed(source: Path, subject: Subject, checkout: Path, target: Path) -> Path:
    """Copy a plug-in to its place in the checkout, so that `#include "..."` finds the commit's files."""
    inside = source.is_relative_to(subject.repository)
    place = checkout / source.relative_to(subject.repository) if inside else target / source.name
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)  # It may be a link to a file elsewhere.
    return Path(shutil.copyfile(source, place)).resolve()


def _require_of_commit(used: Iterable[Path], subject: Subject, target: Path, name: str) -> None:
    """Anything else would be measured in every commit's place, and never change."""
    own, others = list[Path](), list[Path]()
    for file in used:
        (own if file.is_relative_to(target.resolve()) else others).append(file)
    tracked = (
        file
        for file in others
        if file.is_relative_to(subject.repository) and subject.ask_git("ls-files", "--", str(file))
    )
    linked = (
        file
        for file in others
        if file.is_relative_to(subject.repository) and file.suffix in (".a", ".so", ".o")
    )
    if stale := next(tracked, None) or next(linked, None):
        raise InputError(
            f"the plug-in {name} uses {stale}, of your working tree, for every commit. Write cpp_flags "
            "relative to the repository"
        )
    if not own:
        raise InputError(
            f"the plug-in {name} includes and links nothing of the repository, so no commit could change it. "
            "Give its folders and libraries in cpp_flags, relative to the repository"
        )


def compile_all(subject: Subject, compilation: Compilation, target: Path) -> None:
    """Link each in several orders, as culite is, or in one where the linker takes no script."""
    count = layouts.LAYOUTS if shutil.which("nm") else 1
    for path in paths_of(subject):
        assert path.source
        source, compiled = (
            _placed(path.source, subject, compilation.folder, target),
            target / f"{path.identifier}.o",
        )
        used = {*compilation.compile(path, source, compiled), *compilation.named_places()} - {source}
        _require_of_commit(used, subject, target, source.name)
        functions: list[str] = []
        for number in range(count):
            library, script = _library(target / f"layout-{number}", path), target / "order.ld"
            library.parent.mkdir(exist_ok=True)
            script.write_text(layouts.script(functions, number))
            try:
                compilation.link(source, compiled, library, script if number else None)
            except BuildError:
                if number == 0:
                    raise
                count = number
                break
            functions = functions or (layouts.functions_of(library) if count > 1 else [])
    for number in range(count, layouts.LAYOUTS):
        shutil.rmtree(target / f"layout-{number}", ignore_errors=True)
