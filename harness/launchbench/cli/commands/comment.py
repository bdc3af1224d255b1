import os
import re
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import options
from launchbench.cli.console import out, print_json, warn
from launchbench.core import records
from launchbench.support import github, strings
from launchbench.support.errors import InputError


def _variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise InputError(f"{name} is not set. This command is for a GitHub Actions job")


def _number_in_event() -> int:
    try:
        return int(records.parse(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())["pull_request"]["number"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError("this job is not for a pull request, so give --number") from error


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The report, in Markdown.")],
    number: Annotated[int | None, typer.Option(min=1, help="The pull request; else the job's own.")] = None,
    name: Annotated[str, typer.Option(help="Tells the comments of several jobs apart.")] = "report",
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Put a report into the job's summary, and into one comment on its GitHub pull request."""
    if not re.fullmatch(r"\w+([ .-]\w+)*", name):
        raise InputError("--name takes words, with a space, a dot or a hyphen between them")
    try:
        text = strings.publishable(file.read_text(encoding="utf-8-sig").expandtabs())
    except (OSError, UnicodeError) as error:
        raise InputError(f"{file} cannot be read as UTF-8 text: {error}") from error
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as stream:
            stream.write(text + "\n")
    api, repository = _variable("GITHUB_API_URL"), _variable("GITHUB_REPOSITORY")
    target = github.PullRequest(api, repository, number or _number_in_event(), _variable("GITHUB_TOKEN"))
    address = None
    try:
        address = target.comment(text, name)
    except github.GitHubError as error:
        cause = (
            " A fork's job may not comment, and any other needs `pull-requests: write`."
            if error.status in (403, 404)
            else ""
        )
        warn(f"{error}, so the report is only in the job's summary.{cause}")
    if as_json:
        print_json({"comment": address, "summary": bool(summary)})
    elif address is not None:
        out.unbroken_line(f"Commented: {address}")
