from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import options
from launchbench.cli.console import out, print_json
from launchbench.core import sync
from launchbench.core.store import Store
from launchbench.support.errors import MeasureError


def command(
    name: Annotated[str, typer.Argument(metavar="BRANCH", help="Made by the first push, if it is new.")],
    remote: Annotated[str, typer.Option(help="A remote of the current checkout, or an address.")] = "origin",
    push: Annotated[bool, typer.Option(help="Also add the store's new runs to the branch.")] = True,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Exchange run files with a git branch, so that each has all of them."""
    branch = sync.Branch(Path(), remote, name)
    pulled = branch.pull(Store(store), must_exist=not push)
    pushed = branch.push(Store(store)) if push else sync.Transfer(0, [])
    if as_json:
        print_json({"pulled": pulled.files, "pushed": pushed.files})
    else:
        out.line(f"Files taken from {branch}: {pulled.files:,}. Added to it: {pushed.files:,}.")
    if refused := pulled.refused + pushed.refused:
        raise MeasureError("\n".join([*refused, "Remove each, or sync from a store that has a sound copy."]))
