from enum import StrEnum
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import options
from launchbench.cli.console import out, print_json
from launchbench.core.settings import config
from launchbench.support.errors import InputError
from launchbench.support.files import write_atomically


class Language(StrEnum):
    PYTHON = "python"
    CPP = "cpp"


_PLUGINS = {Language.PYTHON: "my_binding.py", Language.CPP: "my_binding.cpp"}
_NEXT = "launchbench run --quick --paths my-binding --filter launch_empty_kernel --store results/trial"
"""In a store of its own, or the sample would be the first level of the user's binding."""


def command(
    language: Annotated[Language, typer.Option(help="The language of the plug-in.")] = Language.PYTHON,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Write a launchbench.toml, and a plug-in to put your own binding's calls into."""
    templates = resources.files("launchbench.cli") / "starters"
    sources = {config.DEFAULT_FILE: f"{language}.toml", Path(_PLUGINS[language]): _PLUGINS[language]}
    for file in sources:
        if file.is_symlink() or file.exists():
            raise InputError(
                f"{file} is here already, and init overwrites nothing. Move it, or use another folder"
            )
    for file, name in sources.items():
        try:
            write_atomically(file, (templates / name).read_bytes())
        except OSError as error:
            raise InputError(f"{file} cannot be written: {error.strerror}") from error
    if as_json:
        print_json({"files": [str(file) for file in sources], "next": _NEXT})
    else:
        out.line(f"Wrote {' and '.join(map(str, sources))}. The plug-in works as it is:")
        out.unbroken_line(f"  {_NEXT}")
        out.line("Then put your library's calls into it, and uncomment [subject] in launchbench.toml.")
        out.line("After that, `launchbench run` builds your library and tracks its commits.")
