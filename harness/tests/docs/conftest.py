"""The manual's pages, taken apart. docs/developing.md describes the marks that a block may have."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]
FILES = [ROOT / "README.md", *ROOT.glob("C*.md"), *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    not_run: str | None
    """The reason."""
    file: str | None
    """Where later blocks of the page find it."""
    shows: str | None
    """The arguments of the command whose output it is part of."""


@dataclass(frozen=True)
class Page:
    name: str
    blocks: list[Block]
    spans: list[str]
    """The code within sentences and tables."""


def parse(name, text):
    blocks, spans, comments = [], [], ""
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        if token.type in ("fence", "code_block"):
            marks = dict(re.findall(r"<!-- (not run|file|shows): (\S.*?) -->", comments))
            place = f"{name}:{token.map[0] + 1}"
            blocks.append(
                Block(
                    place,
                    token.info.strip(),
                    token.content,
                    marks.get("not run"),
                    marks.get("file"),
                    marks.get("shows"),
                )
            )
        comments = comments + token.content if token.type == "html_block" else ""
        spans += [child.content for child in token.children or () if child.type == "code_inline"]
    return Page(name, blocks, spans)


@pytest.fixture(params=FILES, ids=lambda file: file.name)
def page(request):
    return parse(request.param.relative_to(ROOT).as_posix(), request.param.read_text(encoding="utf-8"))


@pytest.fixture
def made_up_page():
    return lambda text: parse("made-up.md", text)
