import os
import random

import pytest

from launchbench import analysis, cpu, environment, privacy, suite, wording
from launchbench.model import Estimate, Samples
from launchbench.probe import Probe
from launchbench.runner import Measurements
from launchbench_worker import sampler
from launchbench_worker.protocol import Sampling

CASE = "launch.launch_16_args"


def process(path, level, extra):
    """Batches of 10. The native loop costs 1 ns an operation, Python's 20, and packing saves 100."""
    drift = [0, 50, 100, 150, 9000]
    times = {"native-loop": [10] * 5, "driver": [10 * (level + d + 1) for d in drift]}
    times["driver-packed"] = [time - 1000 for time in times["driver"]]
    if path == "driver":
        times["control"] = [time + 10 * extra for time in times["driver"]]
    else:
        times |= {"python-loop": [200] * 5, path: [10 * (level + d + 20 + extra) for d in drift]}
    return Samples(CASE, path, 10, times)


def test_overhead_is_paired_within_a_process_and_net_of_each_loop():
    levels = [3000, 3500, 4000, 4500, 5000]
    found = Measurements(arguments={(CASE, "driver"): "address", (CASE, "py-culite"): "own buffer"})
    found.samples += [process("driver", level, i - 2) for i, level in enumerate(levels)]
    found.samples += [process("py-culite", level + 700, 158 + i) for i, level in enumerate(levels)]

    (driver, packed, python), (control,) = analysis.summarize(
        suite.select([CASE], "py-culite,driver-packed"), found
    )
    assert (driver.median, driver.overhead) == (4100, None)
    assert packed.overhead == Estimate(-100, -100, -100)
    assert python.overhead == Estimate(160, 158.037, 161.963)
    assert python.overhead_over_packed == Estimate(260, 258.037, 261.963)
    assert (python.median, python.argument) == (4960, "own buffer")
    assert python.driver_time == 4800
    assert (control.overhead.value, control.resolution) == (0, 1.963)


def test_a_machine_that_changes_speed_is_reported():
    assert analysis.unsteadiness([process("driver", level, 0) for level in (900, 950, 1000)]) == []
    (warning,) = analysis.unsteadiness([process("driver", level, 0) for level in (900, 900, 1900)])
    assert warning.startswith("the driver's time differed by up to 100% between processes, in 1 of 1 cases")


@pytest.mark.parametrize(("changed", "stale"), [(0, False), (2**32, True)])
def test_sources_newer_than_the_build_are_reported(tmp_path, monkeypatch, changed, stale):
    (tmp_path / "cpp").mkdir()
    for name in ("CMakeLists.txt", "cpp/kernel.hpp"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (changed, changed))
    monkeypatch.setattr(environment, "_CHECKOUT", tmp_path)
    noise = environment.survey(Probe({})).environment.noise
    assert any("changed since the build" in line for line in noise) == stale


def test_every_round_times_every_path_once_in_a_fresh_order():
    calls = []
    timers = {name: lambda name=name: calls.append(name) or len(calls) for name in "abc"}
    samples = sampler.sample(timers, Sampling(40, 50, 0), random.Random(1), lambda _: False)
    rounds = ["".join(calls[i : i + 3]) for i in range(0, len(calls), 3)]
    assert len(rounds) == 40 + sampler.WARM_UP_ROUNDS
    assert set(rounds) == {"abc", "acb", "bac", "bca", "cab", "cba"}
    assert [len(times) for times in samples.values()] == [40] * 3
    assert min(map(min, samples.values())) == 3 * sampler.WARM_UP_ROUNDS + 1


@pytest.mark.parametrize(("overhead", "rounds"), [(0, 400), (64 * 5000, 40)])
def test_rounds_go_where_the_difference_is_small_beside_the_noise(overhead, rounds):
    noise = random.Random(2)
    timers = {
        "driver": lambda: round(noise.gauss(64 * 4000, 64 * 200)),
        "path": lambda: round(noise.gauss(64 * 4000 + overhead, 64 * 200)),
    }
    samples = sampler.sample(
        timers,
        Sampling(40, 400, 3600),
        noise,
        lambda seen: sampler.is_precise(seen["path"], seen["driver"], 64),
    )
    assert len(samples["path"]) == rounds


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(-0.01, -0.02, 0), "+0.0 ±0.1"),
        (Estimate(2.34, 2, 2.68), "+2.3 ±0.3"),
        (Estimate(-1450.4, -1470, -1430), "-1,450 ±20"),
    ],
)
def test_numbers_are_worded(estimate, text):
    assert wording.with_interval(estimate) == text


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("cannot open /srv/ann/lib/x.so: gone", "cannot open x.so: gone"),
        ("-O2 -I/opt/ann/include --sysroot=/a/b", "-O2 -Iinclude --sysroot=b"),
        ("File '/home/ann lee/code/x.py'", "File 'x.py'"),
        ("ann on box-7 and/or planned 1/2", "<user> on <host> and/or planned 1/2"),
    ],
)
def test_free_text_loses_folders_and_names(monkeypatch, text, scrubbed):
    monkeypatch.setenv("HOME", "/home/ann lee")
    monkeypatch.setattr("getpass.getuser", lambda: "ann")
    monkeypatch.setattr("socket.gethostname", lambda: "box-7")
    assert privacy.scrub(text) == scrubbed


def test_the_core_chosen_is_idle_with_its_sibling_and_near_the_gpu(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr(cpu, "siblings", lambda core: {core, core ^ 1})
    monkeypatch.setattr(cpu, "read_text", lambda _: "0-2,3")
    assert cpu.choose_core({6: 1.0}, None) == 5
    assert cpu.choose_core({2: 0.9}, "0000:AB:00.0") == 1
