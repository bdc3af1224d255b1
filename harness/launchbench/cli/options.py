"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import completion

DEFAULT_STORE = Path("results")
StoreOption = Annotated[Path, typer.Option("--store", metavar="DIR", help="The folder of run files.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
FilterOption = Annotated[
    list[str] | None,
    typer.Option(
        "--filter",
        metavar="GLOB",
        help="Only these cases: by group, name, both, or table (basic, extended). May be repeated.",
        autocompletion=completion.cases,
    ),
]
PathsOption = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Only these paths, beside driver.", autocompletion=completion.paths),
]
PluginOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin", metavar="FILE", help="A Python or C++ file with your own paths or cases. May be repeated."
    ),
]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The settings; else ./launchbench.toml.")
]
StrictOption = Annotated[
    bool,
    typer.Option("--strict", help="Exit with 3 if a verdict is inconclusive, or something escaped the gate."),
]
VerboseOption = Annotated[bool, typer.Option("--verbose", help="List every series, unchanged ones too.")]
MarkdownOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a Markdown summary. - is stdout.")
]
JunitOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML. - is stdout.")]
ReasonOption = Annotated[str | None, typer.Option(help="Why, for whoever reads the settings later.")]
AllOption = Annotated[bool, typer.Option("--all", help="Print and draw every row, in place of one screen.")]
