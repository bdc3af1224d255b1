"""The compiler and the interpreter that a build is made with. Each is tried before any work."""

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from launchbench.measure.build import Compiler
from launchbench.support import processes, scratch
from launchbench.support.errors import InputError

_TRIAL = "#include <span>\n#include <string>\nstd::string f(std::span<char> s) { return s.data(); }\n"
_ASK_PYTHON = """
import json, sys, sysconfig
packages = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
print(json.dumps([sys.executable, sys.version_info[:3], sysconfig.get_config_var("EXT_SUFFIX"), packages]))
"""


def _ask(what: str, *command: str | Path, given: str = "") -> str:
    try:
        done = processes.run(command, given=given.encode(), timeout=120)
    except OSError as error:
        raise InputError(f"{what} cannot be run: {error}") from error
    if done.code:
        lines = done.errors.strip().splitlines() or [f"it exited with {done.code}"]
        raise InputError(f"{what} does not work: {next((x for x in lines if 'error' in x), lines[-1])}")
    return done.text


@dataclass(frozen=True)
class Interpreter:
    program: str
    version: str
    suffix: str
    """Of its extension modules, which names its ABI."""
    packages: tuple[str, ...]

    @classmethod
    def find(cls, name: str | None) -> Self:
        """Take a path, a program on the PATH, or a version such as 3.12. None is this interpreter."""
        wanted = f"python{name}" if name and re.fullmatch(r"3\.\d+t?", name) else name or sys.executable
        if Path(wanted, "bin/python").exists():
            wanted = str(Path(wanted, "bin/python"))
        if (program := shutil.which(wanted)) is None:
            raise InputError(f"the interpreter {wanted} was not found")
        try:
            answer = _ask(f"the interpreter {wanted}", program, "-E", "-c", _ASK_PYTHON)
            program, version, suffix, packages = json.loads(answer.splitlines()[-1])
        except (ValueError, IndexError, TypeError):
            raise InputError(f"{wanted} is not a Python interpreter") from None
        if version < [3, 11]:
            raise InputError(f"{wanted} is Python {version[0]}.{version[1]}; the workers need 3.11 or later")
        return cls(str(program), ".".join(map(str, version)), suffix, tuple(packages))


def _for_cxx(name: str) -> str:
    """gcc and clang stand for their C++ drivers, which link the standard library."""
    return re.sub(
        r"(?<![a-z])(gcc|clang)(?=(-[\d.]+)?$)", lambda m: "g++" if m[1] == "gcc" else "clang++", name
    )


def _with_defaults(flags: list[str]) -> tuple[str, ...]:
    flags = ["-flto" if flag.upper() == "LTO" else flag for flag in flags]
    level = [] if any(flag.startswith("-O") for flag in flags) else ["-O3"]
    return (*level, *flags, "-DNDEBUG")


@dataclass(frozen=True)
class Cxx:
    program: str
    flags: tuple[str, ...]
    family: str = ""
    version: str = ""
    standard_library: str = ""
    """Its name and the release of its headers."""

    @property
    def compiler(self) -> Compiler:
        return Compiler(self.family, self.version, shlex.join(self.flags))

    @classmethod
    def find(cls, text: str) -> Self:
        """Take a compiler with any flags, as in "clang++-19 -O2 LTO"."""
        try:
            name, *flags = [text] if Path(text).is_file() else shlex.split(text)
        except (ValueError, OSError) as error:
            raise InputError(f"{text!r} is not a compiler with flags, such as 'g++-13 -O2'") from error
        if (program := shutil.which(_for_cxx(name))) is None:
            raise InputError(f"the compiler {_for_cxx(name)} was not found. Install it, or give its path")
        return cls(str(Path(program).absolute()), _with_defaults(flags)).tried()

    def tried(self) -> Self:
        what = f"the compiler {shlex.join([Path(self.program).name, *self.flags])}"
        command = [self.program, *self.flags, "-std=c++20", "-x", "c++", "-"]
        macros = dict(re.findall(r"#define (\w+) (\S+)", _ask(what, *command, "-E", "-dM", given=_TRIAL)))
        with scratch.folder() as folder:
            _ask(what, *command, "-fPIC", "-shared", "-o", Path(folder, "trial.so"), given=_TRIAL)
        if "__clang__" in macros:
            family, parts = "clang", ("__clang_major__", "__clang_minor__", "__clang_patchlevel__")
        elif "__GNUC__" in macros:
            family, parts = "gcc", ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")
        else:
            raise InputError(f"{what} is neither gcc nor clang")
        library = f"libstdc++ {macros['_GLIBCXX_RELEASE']}" if "_GLIBCXX_RELEASE" in macros else "libc++"
        version = ".".join(macros[part] for part in parts)
        return replace(self, family=family, version=version, standard_library=library)

    def with_headers_of(self, gcc: "Cxx") -> Self:
        """clang takes the newest gcc's standard library. From version 16 it can be given another's."""
        if self.family != "clang" or self.standard_library == gcc.standard_library:
            return self
        folder = Path(_ask(gcc.program, gcc.program, "-print-libgcc-file-name").strip()).parent
        try:
            return replace(self, flags=(*self.flags, f"--gcc-install-dir={folder}")).tried()
        except InputError:
            return self


@dataclass(frozen=True)
class Toolchain:
    cxx: Cxx | None
    """None leaves the choice to CXX, or to the subject's own build."""
    python: Interpreter | None
    """None for the subject's, or else this one."""

    @classmethod
    def find(cls, compiler: str | None = None, python: str | None = None) -> Self:
        """Raises InputError if either is missing or does not work."""
        return cls(
            None if compiler is None else Cxx.find(compiler),
            None if python is None else Interpreter.find(python),
        )

    def required_cxx(self) -> Cxx:
        return self.cxx or Cxx.find(os.environ.get("CXX") or "c++")
