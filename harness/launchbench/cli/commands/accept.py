from typing import Annotated

import typer

from launchbench.cli import options
from launchbench.cli.console import announce_indexing, warn
from launchbench.cli.marks import load_or_begin_settings, record
from launchbench.core.settings.rules import Accept, Rule
from launchbench.core.store import Store
from launchbench.gate import accepting
from launchbench.support import git
from launchbench.support.errors import InputError


def command(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A name or pattern; else all that fail.")] = "*",
    path: Annotated[str, typer.Option(help="Only this path, or pattern.")] = "*",
    reference: Annotated[
        str | None,
        typer.Option("--run", metavar="RUN", help="Accept what fails in this run, not the newest."),
    ] = None,
    commit: Annotated[
        str | None, typer.Option(help="Accept whatever level the series have from this commit on.")
    ] = None,
    reason: options.ReasonOption = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Accept a regression or a vanished case, so that check passes again."""
    from launchbench.gate import check, history

    settings = load_or_begin_settings(config_file)
    past = history.load(Store(store), settings, announce_indexing)
    if past.sides:
        raise InputError(f"{store} holds an A/B and no history, so it has no step to accept")
    wanted = Rule(case=case, path=path)
    if past.tracks and not any(wanted.covers(key) for track in past.tracks for key in track.keys):
        raise InputError(f"no series in {store} has the case {case!r} and the path {path!r}")
    if commit:
        commit = commit if past.has_run_of(commit) else git.resolve(settings.repositories(), commit)
        if not past.knows(commit):
            warn(f"no stored run has the commit {commit} yet")
        marks = [Accept(case=case, path=path, commit=commit, reason=reason)]
    else:
        reports = (
            [check.check(past, settings, past.find(reference).id)]
            if reference
            else check.newest(past, settings)
        )
        marks = [
            mark for each in reports for mark in accepting.failures(each, past.run(each.run), wanted, reason)
        ]
        if not marks:
            warn(f"nothing of that fails in run {reports[0].run}; --commit accepts an unconfirmed step")
    record(settings, "accept", marks, as_json)
