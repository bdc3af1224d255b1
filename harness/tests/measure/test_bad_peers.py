"""Peers that crash, hang, lie or are absent, played by a stand-in for cuda.bindings."""

import os
import signal
import time
from pathlib import Path

import pytest

from launchbench_worker.protocol import ReasonCode

STAND_IN = """
import os, pathlib, time
print("chatter on stdout")
CUcontext = CUdevice = CUlaunchConfig = CUstream = int
def cuModuleLoadData(image): return 0, 1
def cuModuleGetFunction(module, name): return 0, 1
def cuDeviceGet(ordinal): return 0, 0
def cuCtxGetCurrent(): os.abort()
def cuCtxGetDevice(): return 0, 5
def cuDevicePrimaryCtxRetain(device): return 2, 0
def cuDevicePrimaryCtxRelease(device): return (0,)
def cuLaunchKernelEx(*arguments): return (0,)
def cuCtxSetCurrent(context):
    report = pathlib.Path(__file__).with_name("hung.part")
    report.write_text(f"{os.getpid()} {len(os.sched_getaffinity(0))}")
    report.rename(report.with_suffix(""))
    time.sleep(600)
"""
RUN = ("run", "--quick", "--driver", "null", "--paths", "py-cuda-bindings")


@pytest.fixture
def peer(cli, tmp_path):
    package = tmp_path / "peer" / "cuda" / "bindings"
    package.mkdir(parents=True)
    for folder in (package, package.parent):
        (folder / "__init__.py").touch()
    (package / "driver.py").write_text(STAND_IN)
    cli.variables["PYTHONPATH"] = str(tmp_path / "peer")
    return package


def peer_rows(run):
    assert all(row["status"] == "ok" for row in run["results"] if row["path"] == "driver")
    return {row["case"].split(".")[1]: row for row in run["results"] if row["path"] == "py-cuda-bindings"}


def test_each_failure_is_one_row_and_the_rest_is_kept(cli, peer):
    rows = peer_rows(cli.json(*RUN, "--filter", "ctx_device", "--filter", "*empty*", "--timeout", 8))
    assert (rows["device_get"]["status"], rows["device_get"]["processes"]) == ("ok", 5)
    for case, reason in {
        "ctx_get_current": "the worker crashed (Aborted)",
        "ctx_set_current": "the worker timed out after 8 s",
        "ctx_get_device": "wrong effect: got 5, not 0",
        "device_primary_ctx_retain": "the call returned 2",
        "device_get_attribute": "AttributeError",
        "launch_empty_kernel": "wrong effect: two operations put 0 into the stream",
    }.items():
        code = ReasonCode.TIMED_OUT if case == "ctx_set_current" else ReasonCode.FAILED
        assert (rows[case]["status"], rows[case]["reason_code"], rows[case]["median"]) == (
            "error",
            code,
            None,
        )
        assert reason in rows[case]["reason"]


def test_a_missing_peer_is_skipped(cli, peer):
    peer.rename(peer.with_name("other"))
    row = peer_rows(cli.json(*RUN, "--filter", "device_get", code=3))["device_get"]
    assert (row["reason_code"], row["reason"]) == (ReasonCode.UNSUPPORTED, "cuda-bindings is not installed")


def test_a_broken_peer_gives_its_reason_without_its_folder(cli, peer):
    (peer / "driver.py").write_text("raise ImportError('cannot load ' + __file__)")
    row = peer_rows(cli.json(*RUN, "--filter", "device_get", code=3))["device_get"]
    assert (row["reason_code"], row["reason"]) == (ReasonCode.FAILED, "ImportError: cannot load driver.py")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_an_interrupt_leaves_no_file_and_no_orphan(cli, peer, tmp_path, number, code):
    cli.variables["TMPDIR"] = str(tmp_path)
    # A shell that starts the tests in the background has them ignore SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with cli.start(*RUN, "--filter", "ctx_set_current") as harness:
        signal.signal(signal.SIGINT, previous)
        assert eventually((peer / "hung").exists)
        worker, cores = map(int, (peer / "hung").read_text().split())
        os.kill(harness.pid, number)
        assert harness.wait(30) == code
    assert cores == 1
    assert eventually(lambda: not is_running(worker))
    assert list(cli.store.iterdir()) == []
    assert number == signal.SIGKILL or not list(tmp_path.glob("launchbench-*"))


def test_a_library_without_bytecode_is_compiled_once_and_its_folder_left_alone(cli, tmp_path):
    (packages := tmp_path / "site-packages").mkdir()
    # Python warns of this whenever it compiles the file, and not when it reads the bytecode.
    (packages / "bare.py").write_text("VALUE = 1 is 1")
    (plugin := tmp_path / "plugin.py").write_text(
        f"""
import sys, warnings
if "launchbench_worker.main" in sys.modules:
    with warnings.catch_warnings(record=True) as seen, open({str(tmp_path / "log")!r}, "a") as log:
        warnings.simplefilter("always")
        import bare
        log.write(str(len(seen)))
from launchbench_worker.api import Binding
class Mine(Binding):
    name = "mine"
    module = "bare"
"""
    )
    cli.variables |= {
        "PYTHONPATH": str(packages),
        "PYTHONDONTWRITEBYTECODE": "1",
        "XDG_CACHE_HOME": str(tmp_path),
    }
    options = ("--filter", "ctx_get_device", "--paths", "driver", "--workers", 1, "--plugin", plugin)
    cli("run", "--quick", "--driver", "null", *options)
    assert (tmp_path / "log").read_text() == "10000"
    assert [file.name for file in packages.iterdir()] == ["bare.py"]
