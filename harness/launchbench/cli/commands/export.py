import gzip
import sys
from pathlib import Path
from typing import Annotated

import typer

from launchbench import formats
from launchbench.cli import options
from launchbench.cli.console import err, print_json, warn
from launchbench.core import output_file
from launchbench.core.store import Store
from launchbench.formats import exporting


def command(
    format_name: Annotated[str, typer.Option("--format", metavar="F", help="pyperf, gbench or csv.")],
    reference: Annotated[
        str, typer.Argument(metavar="RUN", help="An id, latest, latest~N or a file.")
    ] = "latest",
    file: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Else stdout. A .gz is gzipped.")
    ] = None,
    path: Annotated[str | None, typer.Option(help="Only this path, its rows named by case alone.")] = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Write a run as pyperf JSON, Google Benchmark JSON or CSV."""
    run = formats.resolve(reference, Store(store), warn=warn)
    export = exporting.export(run, format_name, path)
    for cause, rows in export.left_out.items():
        warn(f"rows left out ({cause}): {rows}")
    data = export.text.encode(errors="replace")
    outcome = {"id": run.id, "format": format_name, "rows": export.rows, "left_out": export.left_out}
    if file:
        output_file.check(file, reference)
        output_file.write(file, gzip.compress(data, mtime=0) if file.suffix == ".gz" else data)
        err.line(f"Exported: {file}")
        if as_json:
            print_json(outcome | {"file": str(file)})
    elif as_json and not export.is_json:
        print_json(outcome | {"text": export.text})
    else:
        sys.stdout.buffer.write(data)
