"""Keeping one comment up to date on a pull request, through GitHub's REST API."""

import json
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from email.message import Message
from http import HTTPStatus
from http.client import HTTPException
from itertools import count
from typing import Any

LONGEST_COMMENT = 65_536
_PAGE = 100
_TRIES = 3
_LONGEST_WAIT = 60
"""Seconds. A rate limit that lasts longer is not waited for."""
_CUT = "\n\nThe rest is in the job's summary.\n"


class GitHubError(Exception):
    def __init__(self, text: str, status: int | None = None) -> None:
        super().__init__(text)
        self.status = status


def _wait_asked_for(headers: Message) -> float | None:
    if (seconds := headers.get("retry-after", "")).isdigit():
        return int(seconds)
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and (reset := headers.get("x-ratelimit-reset", "")).isdigit()
    ):
        return max(int(reset) - time.time(), 0)
    return None


@dataclass(frozen=True)
class PullRequest:
    api: str
    repository: str
    number: int
    token: str = field(repr=False)

    def _ask(self, method: str, place: str, body: str | None = None) -> tuple[Any, Message]:
        data = None if body is None else json.dumps({"body": body}).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = urllib.request.Request(self.api.rstrip("/") + place, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        request.add_header("X-GitHub-Api-Version", "2022-11-28")
        for attempt in count(1):
            try:
                with urllib.request.urlopen(request, timeout=30) as answer:
                    return json.load(answer), answer.headers
            except urllib.error.HTTPError as error:
                error.close()
                seconds = _wait_asked_for(error.headers)
                if seconds is None or seconds > _LONGEST_WAIT or attempt == _TRIES:
                    limited = ", for its rate limit" if seconds is not None else ""
                    status = None if limited else error.code
                    raise GitHubError(f"GitHub answered {error.code}{limited}", status) from None
                time.sleep(seconds)
            except (OSError, HTTPException, ValueError) as error:
                # A ValueError may quote the header, and with it the token.
                cause = "the token or the answer is malformed" if isinstance(error, ValueError) else error
                raise GitHubError(f"GitHub could not be asked: {cause}") from None
        raise AssertionError

    def _own_login(self) -> str | None:
        """A workflow's token has no user, and comments as a bot."""
        try:
            return str(self._ask("GET", "/user")[0]["login"])
        except GitHubError as error:
            if error.status != HTTPStatus.FORBIDDEN:
                raise
            return None

    def _own_comment(self, marker: str) -> int | None:
        """Anyone can paste the marker, so the author counts too."""
        login = self._own_login()
        for page in count(1):
            place = f"/repos/{self.repository}/issues/{self.number}/comments?per_page={_PAGE}&page={page}"
            comments, headers = self._ask("GET", place)
            for each in comments:
                author = each.get("user") or {}
                is_own = author.get("login") == login if login else author.get("type") == "Bot"
                if is_own and (each.get("body") or "").startswith(marker):
                    return int(each["id"])
            if 'rel="next"' not in headers.get("link", ""):
                break
        return None

    def comment(self, text: str, name: str) -> str:
        """Write the comment of this name, or replace it, and return its address."""
        body = f"<!-- launchbench: {name} -->\n{text}"
        if len(body) > LONGEST_COMMENT:
            body = body[: LONGEST_COMMENT - len(_CUT)].rpartition("\n")[0] + _CUT
        if own := self._own_comment(body.partition("\n")[0]):
            answer, _ = self._ask("PATCH", f"/repos/{self.repository}/issues/comments/{own}", body)
        else:
            answer, _ = self._ask("POST", f"/repos/{self.repository}/issues/{self.number}/comments", body)
        return str(answer.get("html_url", ""))
