"""Describing where a run happens."""

import importlib.metadata
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

from launchbench import cpu, gpu, noise, privacy, suite
from launchbench.model import Environment
from launchbench.probe import Probe

_CHECKOUT = Path(__file__).resolve().parents[2]
_BUILT_FROM = {".cpp", ".hpp", ".inc", ".cu", ".json", ".cmake", ".txt"}
_STALE = "the sources have changed since the build, so this is not that commit: run scripts/setup"


def _git(*arguments: str) -> str | None:
    """Ask about the checkout that this package runs from. An installed wheel has none."""
    if not (_CHECKOUT / ".git").exists():
        return None
    try:
        done = subprocess.run(
            ["git", "-C", _CHECKOUT, *arguments], capture_output=True, check=True, timeout=30
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def _is_stale() -> bool:
    """Whether the checkout's C++ has changed since it was built, as after a pull."""
    if not (_CHECKOUT / "CMakeLists.txt").exists():
        return False
    built = (suite.NATIVE_DIR / "catalogue.json").stat().st_mtime
    sources = (file for folder in ("cpp", "benchmarks") for file in (_CHECKOUT / folder).rglob("*"))
    return any(file.suffix in _BUILT_FROM and file.stat().st_mtime > built for file in sources)


@dataclass(frozen=True)
class Survey:
    environment: Environment
    core: int


def survey(
    probe: Probe, core: int | None = None, machine: str | None = None, commit: str | None = None
) -> Survey:
    facts = probe.facts
    bus = None if probe.null_driver else facts.get("pci_bus_id")
    state = gpu.read_state(bus) if bus else gpu.GpuState()
    busy = cpu.load()
    if core is None:
        core = cpu.choose_core(busy, bus)
    flags = facts.get("compiler_flags")
    changes = _git("status", "--porcelain", "--untracked-files=no")
    stale = _is_stale()
    environment = Environment(
        driver_kind=facts.get("driver_kind"),
        gpu=None if probe.null_driver else facts.get("gpu"),
        architecture=facts.get("architecture"),
        driver_version=state.driver_version,
        driver_cuda=facts.get("driver_cuda"),
        toolkit=facts.get("toolkit"),
        nvrtc=facts.get("nvrtc"),
        cpu=cpu.model(),
        os=f"{platform.system()} {platform.release().partition('-')[0]} {platform.machine()}",
        machine=machine,
        python=platform.python_version(),
        compiler=facts.get("compiler"),
        compiler_version=facts.get("compiler_version"),
        compiler_flags=flags and privacy.scrub(flags),
        packages={"launchbench": importlib.metadata.version("launchbench")},
        commit=commit or _git("rev-parse", "HEAD"),
        branch=_git("branch", "--show-current") or None,
        dirty=None if changes is None else bool(changes) or stale,
        noise=[
            *noise.of_gpu(state),
            *noise.of_processor(core, busy),
            *noise.of_software(flags),
            *[_STALE] * stale,
        ],
    )
    return Survey(environment, core)
