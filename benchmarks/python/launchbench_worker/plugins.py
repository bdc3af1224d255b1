"""The whole suite: the catalogue, the C++ and Python paths, and what plug-ins add."""

import difflib
import importlib
import importlib.machinery
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

from launchbench_worker import catalogue, cpp_plugins, native_path, paths, tracebacks
from launchbench_worker.binding import Binding
from launchbench_worker.catalogue import OWN_LAUNCH, Case
from launchbench_worker.native_path import NativePath
from launchbench_worker.protocol import DRIVER, NOT_PATHS

_PATH_NAME = re.compile(r"[A-Za-z0-9][\w.+-]*")
_CASE_NAME = re.compile(r"\w+\.\w+")
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_MARKERS = "osDd^v<>pPhHX*8"


class PluginError(Exception):
    """A plug-in cannot be loaded, or declares something that it may not."""


@dataclass
class Suite:
    cases: dict[str, Case]
    bindings: dict[str, type[Binding]] = field(default_factory=dict)
    """In column order."""
    added: set[str] = field(default_factory=set)
    """The cases that plug-ins brought."""
    native_paths: dict[str, NativePath] = field(default_factory=dict)
    """In column order."""

    @property
    def paths(self) -> dict[str, NativePath | type[Binding]]:
        """In column order."""
        return {**self.native_paths, **self.bindings}

    def paths_of(self, case: Case) -> list[str]:
        return [*case.native_paths, *(name for name, kind in self.bindings.items() if kind.expresses(case))]


def _bindings_in(module: ModuleType) -> list[type[Binding]]:
    kinds = (
        value for value in vars(module).values() if isinstance(value, type) and issubclass(value, Binding)
    )
    return [
        kind for kind in kinds if kind.__module__ == module.__name__ and not kind.__name__.startswith("_")
    ]


def _import(plugin: str) -> ModuleType:
    """A plug-in is an absolute file name, or else a module."""
    if not plugin.startswith("/"):
        return importlib.import_module(plugin)
    name = "launchbench_plugin_" + re.sub(r"\W", "_", plugin)
    spec = importlib.util.spec_from_loader(name, importlib.machinery.SourceFileLoader(name, plugin))
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def _check_style(kind: type[Binding]) -> None:
    match kind.chart_colour:
        case None:
            pass
        case (str(light), str(dark)) if _COLOUR.fullmatch(light) and _COLOUR.fullmatch(dark):
            pass
        case _:
            raise PluginError(
                f'the chart_colour of {kind.name} must be a pair such as ("#005dbc", "#3e88f5")'
            )
    if kind.chart_marker not in (None, *_MARKERS):
        raise PluginError(f"the chart_marker of {kind.name} must be one of {' '.join(_MARKERS)}")


def _add_binding(suite: Suite, kind: type[Binding]) -> None:
    for attribute in ("name", "module"):
        if not isinstance(getattr(kind, attribute, None), str):
            raise PluginError(f"the class {kind.__name__} needs a `{attribute}`")
    if not _PATH_NAME.fullmatch(kind.name):
        raise PluginError(f"the path name {kind.name!r} must be letters, digits and . _ + -")
    _check_style(kind)
    known = {case.launch.type for case in suite.cases.values() if case.launch}
    if unknown := sorted(set(kind.argument_types or ()) - known):
        raise PluginError(
            f"the argument_types of {kind.name} have {unknown[0]!r}, not one of {', '.join(sorted(known))}"
        )
    old = suite.bindings.get(kind.name)
    if kind.name in (*suite.native_paths, *NOT_PATHS) or (old and not issubclass(kind, old)):
        raise PluginError(f"there is already a path named {kind.name}")
    changed = [name for name in dir(old) if getattr(kind, name) != getattr(old, name)] if old else []
    if replaced := [
        name for name in changed if name in vars(kind) and (name[:2] != "__" or name == "__init__")
    ]:
        raise PluginError(
            f"{kind.__name__} replaces {replaced[0]} of {kind.name}, so it needs a `name` of its own"
        )
    suite.bindings[kind.name] = kind


def _add_case(suite: Suite, case: object) -> None:
    if not isinstance(case, Case):
        raise PluginError(f"CASES holds {case!r}, which is not a Case")
    if not _CASE_NAME.fullmatch(case.name):
        raise PluginError(f"the case name {case.name!r} is not of the form group.name")
    if any(suite.cases[name].group == case.group for name in suite.cases.keys() - suite.added):
        raise PluginError(f"the group {case.group} is the catalogue's own: give {case.name} another")
    if case.name in suite.cases:
        raise PluginError(f"there is already a case named {case.name}")
    if case != Case(case.name, case.summary, case.revision, case.batch, case.baseline, case.method):
        raise PluginError(f"{case.name} may set only summary, revision, batch, baseline and method")
    if type(case.batch) is not int or case.batch < 1:
        raise PluginError(f"the batch of {case.name} must be a whole number of 1 or more")
    if not any(kind.expresses(case) for kind in suite.bindings.values()):
        raise PluginError(f"no path has the method {case.method}, which {case.name} needs")
    if case.baseline == OWN_LAUNCH:
        case = replace(case, native_paths=(DRIVER,))
    elif case.baseline is not None:
        paired = suite.cases.get(case.baseline)
        if (
            paired is None
            or paired.name in suite.added
            or DRIVER not in paired.native_paths
            or paired.timing != "batch"
        ):
            raise PluginError(
                f"the baseline of {case.name}, {case.baseline!r}, "
                "is not a catalogue case that `driver` times in batches"
            )
        case = replace(case, native_paths=(DRIVER,), needs_gpu=paired.needs_gpu)
    suite.cases[case.name] = case
    suite.added.add(case.name)


def _add_cpp_path(suite: Suite, file: Path) -> None:
    driver = suite.native_paths[DRIVER]
    try:
        path = cpp_plugins.describe(
            file, {name: suite.cases[name] for name in driver.cases & suite.cases.keys()}
        )
    except OSError as error:
        raise PluginError(error.strerror) from error
    if not _PATH_NAME.fullmatch(path.name):
        raise PluginError("its file's name is the path's, so it must be letters, digits and . _ + -")
    if path.name in (*suite.paths, *NOT_PATHS):
        raise PluginError(f"there is already a path named {path.name}, so rename the file")
    if not path.cases:
        raise PluginError('it names no case in full, as path.add("launch.launch_empty_kernel", ...) does')
    suite.native_paths[path.name] = path
    for name in path.cases:
        suite.cases[name] = replace(
            suite.cases[name], native_paths=(*suite.cases[name].native_paths, path.name)
        )


def _add_plugin(suite: Suite, plugin: str) -> None:
    if cpp_plugins.is_cpp(plugin):
        _add_cpp_path(suite, Path(plugin))
        return
    try:
        module = _import(plugin)
    except (Exception, SystemExit) as error:
        raise PluginError(tracebacks.with_frames(error)) from error
    kinds, cases = _bindings_in(module), getattr(module, "CASES", [])
    if not isinstance(cases, list | tuple):
        raise PluginError("CASES must be a list")
    if not kinds and not cases:
        raise PluginError("it has no subclass of Binding, and no CASES")
    for kind in kinds:
        _add_binding(suite, kind)
    for case in cases:
        _add_case(suite, case)
    methods = {case.method for case in suite.cases.values() if case.timing != "process"}
    for kind in kinds:
        missing = [method for method in methods if not hasattr(kind, method)]
        for name in vars(kind).keys() - methods:
            if not name.startswith("_") and (meant := difflib.get_close_matches(name, missing, 1, 0.9)):
                raise PluginError(
                    f"{kind.__name__}.{name} is no case's method: is it {meant[0]}? If not, start it with _"
                )


def load(native_dir: Path, plugins: Sequence[str] = (), installed_dir: Path | None = None) -> Suite:
    """Imports none of the bindings themselves.

    Where `native_dir` is another revision's build, `installed_dir` describes the C++ paths.
    """
    native_paths = native_path.load(installed_dir or native_dir)
    suite = Suite(catalogue.load(native_dir, native_paths.values()), native_paths=native_paths)
    modules = (
        importlib.import_module(f"{paths.__name__}.{each.name}")
        for each in pkgutil.iter_modules(paths.__path__)
    )
    for kind in sorted(
        (kind for module in modules for kind in _bindings_in(module)), key=lambda kind: kind.order
    ):
        if kind.name in suite.paths:
            raise PluginError(f"two built-in paths are named {kind.name}; one is in {kind.__module__}")
        suite.bindings[kind.name] = kind
    for plugin in plugins:
        try:
            _add_plugin(suite, plugin)
        except PluginError as error:
            raise PluginError(f"the plug-in {plugin} cannot be used: {error}") from error
    return suite
