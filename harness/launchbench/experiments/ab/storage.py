"""A comparison in the store: a folder of its own, which is no part of the history."""

from pathlib import Path

from launchbench.core import records, run_file
from launchbench.core.store import Store
from launchbench.experiments.ab.experiment import AbResult
from launchbench.support import privacy
from launchbench.support.files import write_atomically


def _scrubbed(value: object) -> object:
    if isinstance(value, dict):
        return {key: each if key == "case" else _scrubbed(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_scrubbed, value))
    return privacy.scrub(value) if isinstance(value, str) else value


def keep(store: Store, command: str, results: list[AbResult], document: object) -> Path:
    """Write the sides' runs with their samples, and what --json prints. Return the folder."""
    folder = store.folder / command / results[0].runs[0].id
    folder.mkdir(parents=True, exist_ok=True)
    for run in (run for result in results for run in result.runs):
        write_atomically(folder / (run.id + run_file.SUFFIX), run_file.encode(run))
    text = records.as_text(_scrubbed(document), indent=1)
    write_atomically(folder / "comparison.json", f"{text}\n".encode())
    return folder
