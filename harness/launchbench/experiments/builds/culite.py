"""Building culite, its Python module and the native paths with CMake, and gathering the results."""

import hashlib
import importlib.metadata
import importlib.util
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from launchbench.experiments.builds import folder, layouts
from launchbench.experiments.builds.checkout import SourceTree
from launchbench.experiments.builds.commands import Steps
from launchbench.experiments.builds.folder import BASELINE, MODULE, Manifest
from launchbench.experiments.builds.toolchain import Cxx, Interpreter
from launchbench.measure.build import Compiler, Origin
from launchbench.measure.selection import built_in
from launchbench.support import processes
from launchbench.support.errors import BuildError, InputError
from launchbench_worker.native_path import NativePath

# Patterns. Revisions from before cpp/paths/ have the driver loops in cpp/driver.
_BASELINE_SOURCES = (
    "cpp/driver",
    "cpp/paths/driver*",
    "cpp/support",
    "kernels",
    "catalogue.json",
    "Catalogue.cmake",
)
# Each link reads its further options from a file, so another order needs no new configuration.
_ADDITIONS = """\
add_compile_options(-ffunction-sections)
add_link_options(-ffunction-sections) # With LTO, gcc makes the code as it links.
function(launchbench_take_link_options)
  foreach(target {targets})
    if(TARGET ${{target}})
      target_link_options(${{target}} PRIVATE @${{target}}.options)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL launchbench_take_link_options)
"""


def variables(*, with_module: bool, timed: bool) -> dict[str, str]:
    """Lend this environment's CMake, pybind11 and CUDA headers to a build for any interpreter."""
    packages = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if shutil.which("nm", path=path) is None:
        raise InputError("building culite needs nm, which is not on the PATH: install binutils")
    missing = [program for program in ("cmake", "ninja") if shutil.which(program, path=path) is None]
    if missing := missing + ["pybind11"] * (with_module and importlib.util.find_spec("pybind11") is None):
        raise InputError(f"building culite needs {', '.join(missing)}: pip install 'launchbench[build]'")
    no_cache = {"CCACHE_DISABLE": "1", "CMAKE_CXX_COMPILER_LAUNCHER": ""} if timed else {}
    return {"PATH": path, "PYTHONPATH": os.pathsep.join(packages), **no_cache}


def surroundings() -> tuple[str, ...]:
    """Return what shapes a build besides its source and toolchain."""
    found = importlib.metadata.distributions(name="pybind11")
    return os.environ.get("LDFLAGS", ""), *sorted({each.version for each in found})


def _baseline_id(source: Path) -> str:
    digest = hashlib.sha256()
    for place in (found for each in _BASELINE_SOURCES for found in sorted(source.glob(f"benchmarks/{each}"))):
        for file in sorted(filter(Path.is_file, [place, *place.rglob("*")])):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _native_paths(parts: frozenset[str]) -> list[NativePath]:
    return [path for path in built_in().native_paths.values() if path.identifier in parts]


def _target(part: str) -> str:
    return "culite_module" if part == MODULE else f"launchbench_{part}"


def _outputs(tree: Path, python: Interpreter, parts: frozenset[str]) -> dict[str, Path]:
    module = tree / "cpp/python" / f"_core{python.suffix}"
    return {
        part: module if part == MODULE else tree / f"benchmarks/lib{_target(part)}.so"
        for part in sorted(parts)
    }


def _gather_layout(source: Path, outputs: dict[str, Path], python: Interpreter, layout: Path) -> None:
    layout.mkdir(parents=True)
    for part, file in outputs.items():
        if part == MODULE:
            package = layout / "culite"
            shutil.copytree(
                source / "cpp/python/culite", package, ignore=shutil.ignore_patterns("__pycache__", "*.so")
            )
            # Or a side's first import would be slower than that of one which has been used before.
            compile_all = ("-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", "-s", layout)
            processes.run([python.program, *compile_all, package])
        shutil.copy(file, layout / "culite" if part == MODULE else layout)


def _gather_baseline(source: Path, tree: Path, target: Path) -> None:
    shutil.copy(tree / "benchmarks" / BASELINE, target)
    shutil.copy(source / "benchmarks/catalogue.json", target)


@dataclass(frozen=True)
class CMakeBuild:
    source: Path
    tree: Path
    """CMake's, which is kept from one revision to the next."""
    cxx: Cxx
    python: Interpreter
    steps: Steps

    def _configure(self, parts: frozenset[str]) -> None:
        self.tree.mkdir(exist_ok=True)
        additions = self.tree / "additions.cmake"
        additions.write_text(_ADDITIONS.format(targets=" ".join(map(_target, sorted(parts)))))
        settings = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
            "CMAKE_CXX_COMPILER": self.cxx.program,
            "CMAKE_CXX_FLAGS": "",
            "CMAKE_CXX_FLAGS_RELEASE": shlex.join(self.cxx.flags),
            "CMAKE_PROJECT_launchbench_INCLUDE": additions,
            "LAUNCHBENCH_PROGRAMS": "OFF",
            "LAUNCHBENCH_PYTHON": "ON" if MODULE in parts else "OFF",
            "Python_EXECUTABLE": self.python.program,
        }
        if not any(path.needs_runtime or path.unavailable for path in _native_paths(parts)):
            settings["CMAKE_CUDA_COMPILER"] = "NOTFOUND"  # Looking for nvcc takes seconds.
        definitions = (f"-D{name}={value}" for name, value in settings.items())
        # Or an option would keep the default that it had in the revision built before.
        self.steps.run("cmake", "--fresh", "-S", self.source, "-B", self.tree, "-G", "Ninja", *definitions)

    def _link(self, outputs: dict[str, Path], scripts: dict[str, str]) -> float:
        for part, file in outputs.items():
            target = _target(part)
            (self.tree / f"{target}.ld").write_text(scripts.get(part, ""))
            (self.tree / f"{target}.options").write_text(f"-Wl,-T,{target}.ld\n" if part in scripts else "\n")
            file.unlink(missing_ok=True)
        targets = ["launchbench_baseline", *map(_target, outputs)]
        return self.steps.run("cmake", "--build", self.tree, "--target", *targets)

    def _other_layouts(self, outputs: dict[str, Path], target: Path) -> int:
        """Return the number of layouts. It is one where the linker refuses the script, or moves nothing."""
        functions = {part: layouts.functions_of(file) for part, file in outputs.items()}
        for number in range(1, layouts.LAYOUTS if all(functions.values()) and outputs else 1):
            try:
                self._link(
                    outputs, {part: layouts.script(names, number) for part, names in functions.items()}
                )
            except BuildError:
                if number > 1:
                    raise
                return 1
            if all(layouts.functions_of(file) == functions[part] for part, file in outputs.items()):
                break
            _gather_layout(self.source, outputs, self.python, target / f"layout-{number}")
        return len(list(target.glob("layout-*")))

    def build(self, parts: frozenset[str], of: SourceTree, target: Path, *, timed: bool) -> Manifest:
        if timed:
            shutil.rmtree(self.tree, ignore_errors=True)
        self._configure(parts)
        rules = (self.tree / "build.ninja").read_text(errors="replace")
        outputs = {
            part: file
            for part, file in _outputs(self.tree, self.python, parts).items()
            if part == MODULE or file.name in rules
        }
        seconds = self._link(outputs, {})
        _gather_layout(self.source, outputs, self.python, target / "layout-0")
        _gather_baseline(self.source, self.tree, target)
        return Manifest(
            folder.VERSION,
            self._other_layouts(outputs, target),
            Origin(of.commit, None, bool(of.edited)),
            of.key,
            self.cxx.compiler,
            self.cxx.standard_library,
            _baseline_id(self.source),
            round(seconds, 1) if timed else None,
        )


def gather(tree: Path, python: Interpreter, target: Path) -> None:
    """Make a finished build of a CMake folder that the user has built."""
    cache = (tree / "CMakeCache.txt").read_text(errors="replace")
    settings = dict(re.findall(r"^(\w+):\w+=(.*)$", cache, re.MULTILINE))
    source = Path(settings.get("CMAKE_HOME_DIRECTORY", ""))
    if not (tree / "benchmarks" / BASELINE).is_file():
        raise InputError(f"{tree} has no benchmarks/{BASELINE}, so it is not a finished build of launchbench")
    if not (source / "benchmarks/catalogue.json").is_file():
        raise InputError(f"{tree} was built from {source}, which is no longer there")
    parts = folder.parts_for(list(built_in().paths))
    outputs = {part: file for part, file in _outputs(tree, python, parts).items() if file.is_file()}
    _gather_layout(source, outputs, python, target / "layout-0")
    _gather_baseline(source, tree, target)
    kind = settings.get("CMAKE_BUILD_TYPE", "Release").upper() or "RELEASE"
    flags = f"{settings.get('CMAKE_CXX_FLAGS', '')} {settings.get(f'CMAKE_CXX_FLAGS_{kind}', '')}".strip()
    signed = max(folder.made_by(target / BASELINE), default=None)
    folder.write(target, Manifest(folder.VERSION, 1, compiler=signed and Compiler(*signed, flags)))
