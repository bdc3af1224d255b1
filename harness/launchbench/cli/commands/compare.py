from typing import Annotated

import typer

from launchbench import formats
from launchbench.cli import options
from launchbench.cli.console import warn
from launchbench.cli.verdict_output import Output
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.gate import compare


def command(
    before: Annotated[
        str, typer.Argument(metavar="BEFORE", help="An id, latest, latest~N or any importable file.")
    ],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The run to judge, named likewise.")],
    unlike: Annotated[bool, typer.Option("--unlike", help="Compare runs of different testbeds.")] = False,
    path: Annotated[
        str | None, typer.Option(help="The path that a file's rows belong to, where they name none.")
    ] = None,
    strict: options.StrictOption = False,
    verbose: options.VerboseOption = False,
    markdown: options.MarkdownOption = None,
    junit: options.JunitOption = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Compare two runs. Exits with 1 if the second is slower."""
    output = Output(strict, verbose, as_json, markdown, junit, (before, after))
    settings = config.load(config_file)
    old, new = (formats.resolve(each, Store(store), path, warn) for each in (before, after))
    report = compare.compare(
        old, new, settings, compare.habits_of(old, Store(store), settings), unlike=unlike
    )
    raise typer.Exit(output.deliver([report], settings))
