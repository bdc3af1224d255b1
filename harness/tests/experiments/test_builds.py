"""The builder, on a project with culite's targets that compiles in a moment."""

import ctypes
import json
import os
import shutil
import subprocess

import pytest

from launchbench.core.settings.config import Config
from launchbench.experiments.builds import cache, folder, layouts, package
from launchbench.experiments.builds.checkout import SourceTree
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Cxx, Interpreter, Toolchain
from launchbench.support.errors import BuildError, InputError

FUNCTIONS = "".join(f'extern "C" int f{n}(int x) {{ return x * {n + 3}; }}\n' for n in range(60))
PROJECT = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.25)\nproject(launchbench CXX)\n"
    "add_subdirectory(benchmarks)\n",
    "benchmarks/CMakeLists.txt": "add_library(launchbench_baseline SHARED base.cpp)\n"
    "add_library(launchbench_culite SHARED path.cpp)\n",
    "benchmarks/base.cpp": "int base() { return 0; }\n",
    "benchmarks/path.cpp": '#include "../cpp/include/culite/value.hpp"\n'
    f'extern "C" int value() {{ return VALUE; }}\n{FUNCTIONS}',
    "benchmarks/catalogue.json": '{"groups": []}',
}
HEADER = "cpp/include/culite/value.hpp"


def with_option(default):
    """CMake would keep the first default that it saw."""
    option = f'set(OPTION {default} CACHE STRING "")\nadd_compile_definitions(OPTION=${{OPTION}})\n'
    return {"benchmarks/CMakeLists.txt": option + PROJECT["benchmarks/CMakeLists.txt"]}


def value_in(layout):
    return ctypes.CDLL(str(layout / "liblaunchbench_culite.so")).value()


@pytest.fixture(autouse=True)
def few_layouts(monkeypatch):
    monkeypatch.setattr(layouts, "LAYOUTS", 3)


def test_each_revision_is_built_once_and_the_repository_is_only_read(repository, notify):
    first = repository.commit(PROJECT | {HEADER: "#define VALUE OPTION\n"} | with_option(1))
    broken = repository.commit({HEADER: "#error planted\n"})
    repository.commit({HEADER: "#define VALUE OPTION\n"} | with_option(2))
    repository.write({HEADER: "#define VALUE 3\n"})
    before, toolchain = repository.snapshot(), Toolchain.find("gcc -O2 LTO")

    def get(revision):
        return cache.get(repository.subject(), revision, toolchain, ["culite"], notify)

    old, edited = get(first), get(None)
    with pytest.raises(BuildError, match=r"(?s)does not build.*#error planted.*The whole log"):
        get(broken)
    builds = [old, edited, get("main")]
    assert [[value_in(layout) for layout in each.layouts] for each in builds] == [[1] * 3, [3] * 3, [2] * 3]
    assert [each.origin.dirty for each in builds] == [False, True, False]
    assert (old.origin.commit, old.origin.branch) == (first, "main")
    assert (old.compiler.family, old.compiler.flags) == ("gcc", "-O2 -flto -DNDEBUG")
    assert get(first) == old
    assert sum(event.text.startswith("Building") for event in notify) == 4
    assert repository.snapshot() == before

    orders = [layouts.functions_of(layout / "liblaunchbench_culite.so") for layout in old.layouts]
    assert len(set(map(tuple, orders))) == 3
    assert len(set(map(frozenset, orders))) == 1


def test_a_revision_that_lacks_a_path_is_built_without_it(repository, notify):
    repository.commit(PROJECT | {HEADER: "#define VALUE 1\n"})
    paths = ["driver", "driver-packed", "runtime", "culite"]
    build = cache.get(repository.subject(), "HEAD", Toolchain.find(), paths, notify)
    assert list(folder.binaries(build.layouts[0])) == ["culite"]


def test_a_script_that_moves_nothing_counts_as_one_order(repository, notify, monkeypatch):
    monkeypatch.setattr(layouts, "script", lambda *_: "SECTIONS { .none : { *(.none) } } INSERT AFTER .text;")
    repository.commit(PROJECT | {HEADER: "#define VALUE 1\n"})
    assert len(cache.get(repository.subject(), "HEAD", Toolchain.find(), ["culite"], notify).layouts) == 1


def test_a_subject_built_with_other_flags_is_not_taken_from_the_cache(repository, notify, monkeypatch):
    repository.commit({})
    built = []
    monkeypatch.setattr(package, "install", lambda *_: built.append(os.environ["CFLAGS"]) or 0)
    monkeypatch.setattr(package, "require_installed_there", lambda *_: None)
    for flags in ("-O0", "-O3", "-O0"):
        monkeypatch.setenv("CFLAGS", flags)
        cache.get(
            repository.subject('[subject]\npaths = ["py-ctypes"]'), "HEAD", Toolchain.find(), [], notify
        )
    assert built == ["-O0", "-O3"]


def test_a_subjects_builds_cannot_be_moved(repository, cli):
    repository.commit({"launchbench.toml": "[subject]"})
    said = cli("compilers", "gcc", "--build-only", "--config", repository.folder / "launchbench.toml", code=2)
    assert "names a [subject]" in " ".join(said.stderr.split())


@pytest.mark.skipif(not shutil.which("clang++"), reason="it needs clang")
def test_build_only_writes_folders_whose_compiler_is_read_from_the_binaries(repository, cli, tmp_path):
    repository.commit(PROJECT | {HEADER: "#define VALUE 1\n", "launchbench.toml": ""})
    options = ("--paths", "culite", "--config", repository.folder / "launchbench.toml")
    built = cli.json("compilers", "gcc", "clang -O1", "--build-only", "--out", tmp_path / "out", *options)
    gcc, clang = (tmp_path / each["folder"] for each in built["builds"])
    assert folder.load(clang, "it", ["culite"], None).compiler.family == "clang"
    assert folder.read(gcc).cpu_seconds > 0
    assert str(tmp_path) not in (gcc / folder.MANIFEST).read_text()
    with pytest.raises(InputError, match="has no Python module"):
        folder.load(gcc, "it", ["py-culite"], None)
    shutil.copy(clang / "layout-2/liblaunchbench_culite.so", gcc / "layout-2")
    assert "was made by clang" in " ".join(cli("compilers", gcc, clang, *options, code=2).stderr.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gcc", "clang++-999"], "the compiler clang++-999 was not found"),
        (["gcc", "gcc -fno-such-flag"], "-fno-such-flag"),
        (["gcc", "'"], "is not a compiler with flags"),
        (["gcc"], "two or more compilers"),
    ],
)
def test_a_bad_compiler_is_an_error_before_any_work(cli, arguments, message):
    said = cli("compilers", *arguments, code=2).stderr
    assert message in said
    assert "Building" not in said


def test_flags_replace_the_default_level_and_lto_is_a_word():
    assert Cxx.find("gcc LTO").flags == ("-O3", "-flto", "-DNDEBUG")
    assert Cxx.find("gcc -Os").program.endswith("g++")


def test_a_program_that_is_no_interpreter_is_refused():
    with pytest.raises(InputError, match="true is not a Python interpreter"):
        Interpreter.find("true")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("", "does not describe a build"),
        ("[]", "does not describe a build"),
        ('{"version": 1, "layouts": 0}', "layouts cannot be 0"),
        ('{"version": 2}', "needs a newer launchbench"),
        (json.dumps({"version": 1, "layouts": 1}), "lacks liblaunchbench_baseline.so"),
    ],
)
def test_a_damaged_build_folder_is_named(tmp_path, document, message):
    (tmp_path / folder.MANIFEST).write_text(document)
    with pytest.raises(InputError, match=message):
        folder.load(tmp_path, "it", ["culite"], None)


def test_the_working_tree_is_copied_with_its_edits_and_deletions(repository, tmp_path):
    repository.commit({"kept": "1", "with space.txt": "1", "gone": "1", "moved": "1"})
    repository.git("mv", "moved", "arrived")
    (repository.folder / "gone").unlink()
    repository.write({"with space.txt": "2", "untracked": "1"})
    source = SourceTree.of(repository.subject("[subject]"), None)
    source.write(tmp_path / "copy")
    copied = {file.name: file.read_text() for file in (tmp_path / "copy").iterdir() if file.is_file()}
    assert copied == {"kept": "1", "with space.txt": "2", "arrived": "1"}
    key = source.key
    repository.write({"with space.txt": "3"})
    assert source.key == key
    assert SourceTree.of(repository.subject("[subject]"), None).key != key


def test_a_detached_shallow_clone_can_be_built(repository, tmp_path):
    commit = repository.commit({"file": "1"})
    repository.commit({"file": "2"})
    shallow = tmp_path / "shallow"
    subprocess.run(["git", "init", "-q", shallow], check=True)
    subprocess.run(["git", "-C", shallow, "fetch", "-q", "--depth=1", repository.folder, commit], check=True)
    subprocess.run(["git", "-C", shallow, "checkout", "-q", commit], check=True)
    SourceTree(shallow, commit).write(tmp_path / "copy")
    assert (tmp_path / "copy/file").read_text() == "1"


def test_an_install_that_leaves_another_copy_to_be_measured_is_refused(repository, notify):
    repository.commit({})
    subject = repository.subject('[subject]\ninstall = "true"\npaths = ["py-ctypes"]')
    with pytest.raises(BuildError, match=r"put no module .* \(ctypes is at"):
        cache.get(subject, "HEAD", Toolchain.find(), subject.paths, notify)


def test_without_a_source_tree_the_error_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("launchbench.support.git.CHECKOUT", tmp_path)
    with pytest.raises(InputError, match="needs a source tree"):
        Subject(Config(file=tmp_path / "launchbench.toml")).resolve("HEAD")


def test_a_revision_in_the_users_repository_never_means_one_of_launchbench(repository, cli, monkeypatch):
    for _ in range(2):
        repository.commit({})
    monkeypatch.chdir(repository.folder)
    assert "[subject]" in cli("ab", "HEAD~1", "HEAD", code=2).stderr
