from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from launchbench import formats
from launchbench.cli import options
from launchbench.cli.console import out, print_json, warn
from launchbench.core.store import Store
from launchbench.formats import scalars
from launchbench.formats.importing import Imported
from launchbench.support.errors import InputError


def _overrides(date: str | None, **labels: str | None) -> formats.Overrides:
    option = "date"
    try:
        moment = None if date is None else scalars.date(date)
        for option, text in labels.items():
            labels[option] = None if text is None else scalars.name(text)
    except ValueError as error:
        raise InputError(f"--{option}: {error}") from None
    return formats.Overrides(date=moment, **labels)


def _summary(imported: Imported) -> str:
    parts = [
        f"{what} {ids[0] if len(ids) == 1 else f'{len(ids):,} runs'}"
        for what, ids in (("added", imported.added), ("the store already has", imported.already_stored))
        if ids
    ]
    return f"{imported.file} ({imported.format}): {'; '.join(parts)}"


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Plain or gzipped, of any name.")],
    machine: Annotated[str | None, typer.Option(help="A label for the machine that measured.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that was measured.")] = None,
    branch: Annotated[str | None, typer.Option(help="Its branch. A run with none counts as main.")] = None,
    date: Annotated[str | None, typer.Option(help="When, as 2026-01-31 or 2026-01-31T02:00Z.")] = None,
    path: Annotated[str | None, typer.Option(help="The rows' path, such as py-cuda-bindings.")] = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Store results of Google Benchmark, pyperf, pytest-benchmark or nvbench, a history CSV or a run file."""
    overrides = _overrides(date, machine=machine, commit=commit, branch=branch, path=path)
    imports = formats.import_files(files, Store(store), overrides, warn)
    if as_json:
        print_json({"imports": [asdict(each) for each in imports]})
    else:
        for each in imports:
            out.unbroken_line(_summary(each))
