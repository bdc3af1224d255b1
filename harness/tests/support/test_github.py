"""`comment`, against a local server that follows GitHub's documentation of issue comments."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from commands import Commands

BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "reviewer", "type": "User"}
launchbench = Commands()


class Api(BaseHTTPRequestHandler):
    def answer(self, status, document, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def handle_any(self):
        hub, place = self.server, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("authorization") != "Bearer the-token":
            return self.answer(401, {"message": "Bad credentials"})
        if hub.limits:
            return self.answer(403, {"message": "rate limit"}, **hub.limits.pop())
        if place.path == "/user":
            return self.answer(403, {}) if hub.user == BOT else self.answer(200, hub.user)
        if self.command == "GET" and place.path == "/repos/own/project/issues/7/comments":
            query = {name: int(value) for name, (value,) in parse_qs(place.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            link = (
                {"link": f'<{place.path}?page={page + 1}>; rel="next"'}
                if page * size < len(hub.comments)
                else {}
            )
            return self.answer(200, hub.comments[(page - 1) * size : page * size], **link)
        if hub.read_only:
            return self.answer(403, {"message": "Resource not accessible by integration"})
        if len(body := json.loads(sent)["body"]) > 65536:
            return self.answer(422, {"message": "Body is too long"})
        if self.command == "POST" and place.path == "/repos/own/project/issues/7/comments":
            return self.answer(201, hub.add(hub.user, body))
        comment = hub.comments[
            int(re.fullmatch(r"/repos/own/project/issues/comments/(\d+)", place.path)[1]) - 1
        ]
        comment["body"] = body
        return self.answer(200, comment)

    do_GET = do_POST = do_PATCH = handle_any


class Hub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        self.comments, self.limits, self.user, self.read_only = [], [], BOT, False

    def add(self, user, body):
        number = len(self.comments) + 1
        self.comments.append({"id": number, "user": user, "body": body, "html_url": f"comment-{number}"})
        return self.comments[-1]

    def post(self, text, *options):
        Path("report.md").write_text(text)
        return launchbench.json("comment", "report.md", *options)["comment"]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("event.json").write_text('{"pull_request": {"number": 7}}')
    with Hub() as server:
        variables = {"API_URL": f"http://127.0.0.1:{server.server_port}", "REPOSITORY": "own/project"}
        variables |= {"TOKEN": "the-token", "EVENT_PATH": "event.json", "STEP_SUMMARY": "summary.md"}
        for name, value in variables.items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("user", [BOT, {"login": "release-account", "type": "User"}])
def test_one_comment_is_updated_in_place_on_whichever_page_it_lies(hub, user):
    hub.user = user
    hub.add(PERSON, "<!-- launchbench: report -->\na quotation")
    for _ in range(229):
        hub.add(None, "by a deleted account")
    assert [hub.post("first"), hub.post("second"), hub.post("other", "--name", "clang")] == [
        "comment-231",
        "comment-231",
        "comment-232",
    ]
    assert [each["body"].partition("\n")[2] for each in (hub.comments[0], *hub.comments[230:])] == [
        "a quotation",
        "second",
        "other",
    ]


def test_a_long_report_is_cut_at_a_line_and_is_whole_in_the_summary(hub):
    text = "| a row |\n" * 10_000
    assert hub.post(text)
    assert "| a row |\n\nThe rest" in hub.comments[0]["body"]
    assert Path("summary.md").read_text().startswith(text)


def test_a_fork_gets_the_summary_alone(hub):
    hub.read_only = True
    assert (hub.post("the report"), hub.comments, Path("summary.md").read_text()) == (
        None,
        [],
        "the report\n",
    )


def test_a_short_rate_limit_is_waited_for_and_a_long_one_is_not(hub):
    hub.limits = [{"retry_after": "0"}, {"x_ratelimit_remaining": "0", "x_ratelimit_reset": "1"}]
    assert hub.post("first")
    hub.limits = [{"retry_after": "3600"}]
    assert (hub.post("second"), len(hub.comments)) == (None, 1)
