"""What `init` writes, and what a user is told whose change of it is wrong."""

from pathlib import Path

import pytest
from commands import Commands

EMPTY = "launch.launch_empty_kernel"
launchbench = Commands()


@pytest.fixture
def measure(tmp_path, monkeypatch, on_gpu):
    monkeypatch.chdir(tmp_path)

    def run(*more, case="launch_empty_kernel", code=0):
        chosen = ("--paths", "my-binding", "--filter", case, "--driver", "gpu" if on_gpu else "null")
        return launchbench("run", "--quick", "--max-time", "0.1", *chosen, *more, code=code)

    return run


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def rows():
    return {row["case"]: row for row in launchbench.json("show")["results"] if row["path"] == "my-binding"}


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_it_times_the_empty_launch_as_it_is_and_overwrites_nothing(measure, language):
    launchbench("init", "--language", language)
    measure()
    row = rows()[EMPTY]
    assert (row["status"], len(row["overheads"])) == ("ok", row["processes"])
    assert row["calls"] in (None, {"cuLaunchKernel": 1})
    assert "overwrites nothing" in launchbench("init", code=2)


def test_a_path_gets_only_the_launches_whose_arguments_it_takes(measure):
    launchbench("init")
    measure(case="launch")
    assert {case for case, row in rows().items() if row["status"] != "skipped"} == {EMPTY}


def test_a_compilers_message_is_shown(measure):
    launchbench("init", "--language", "cpp")
    edit("my_binding.cpp", "kernel.function", "kernel.funtion")
    message = measure(code=3)
    assert "my_binding.cpp:11" in message
    assert "funtion" in message


def test_an_exception_names_its_line(measure):
    launchbench("init")
    edit("my_binding.py", "launch.kernel.encode()", "launch.kernel.encoded()")
    message = measure(code=3)
    assert "AttributeError" in message
    assert "my_binding.py, line" in message


def test_a_wrong_effect_says_what_was_expected(measure):
    launchbench("init")
    edit("my_binding.py", "submit(kernel, 1, 1, 1,", "submit(kernel, 2, 1, 1,")
    message = measure(code=3)
    assert "wrong effect" in message
    assert "1x1x1" in message


def test_a_case_with_its_own_kernel_is_paired_with_the_driver_launching_that(measure):
    launchbench("init")
    edit("my_binding.py", "import Baseline,", "import OWN_LAUNCH, Case, Baseline,")
    with Path("my_binding.py").open("a") as file:
        file.write(
            """
    def fill(self):
        source = 'extern "C" __global__ void fill(float* to, float value, long long n) {}'
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        assert not self.driver.cuModuleLoadData(ctypes.byref(module), self.baseline.compile(source)[0])
        assert not self.driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"fill")
        self.values = ctypes.c_void_p(), ctypes.c_float(1), ctypes.c_longlong(0)
        return timed(
            "if status := submit(kernel, 4, 1, 1, 64, 1, 1, 0, stream, arguments, None): fail(status)",
            submit=self.driver.cuLaunchKernel,
            kernel=kernel,
            stream=ctypes.c_void_p(self.baseline.stream),
            arguments=(ctypes.c_void_p * 3)(*map(ctypes.addressof, self.values)),
        )


CASES = [Case("mine.fill", "my own kernel", baseline=OWN_LAUNCH)]
"""
        )
    measure(case="mine.fill")
    row = rows()["mine.fill"]
    assert (row["status"], row["differences"]) == ("ok", [])
    assert row["driver_time"] > 0
    assert len(row["overheads"]) == row["processes"]


def test_a_trial_stays_out_of_the_history_and_a_missing_library_points_to_the_subject(measure):
    assert launchbench.json("init")["next"].endswith("--store results/trial")
    edit("my_binding.py", 'module = "ctypes"', 'module = "not_built_yet"')
    assert "[subject]" in measure(code=3)
    assert launchbench.json("show")["settings"]["as_installed"]
