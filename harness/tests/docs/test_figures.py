"""The manual's tables of figures are those of the stored results."""

import re

import pytest
from figures import pages


@pytest.mark.parametrize("file", pages.PAGES, ids=lambda file: file.name)
def test_a_page_is_up_to_date(file):
    text = file.read_text(encoding="utf-8")
    assert pages.updated(text) == text, "run `python -m figures` in scripts/"


def test_every_table_stands_once():
    text = "".join(file.read_text(encoding="utf-8") for file in pages.PAGES)
    assert sorted(re.findall(r"(?m)^<!-- table: (\S+) -->", text)) == sorted(pages.TABLES)


def test_an_edited_figure_is_put_right():
    right = pages.updated("<!-- table: firefox -->\n\nText.\n")
    assert "| 1,570 |" in right
    assert pages.updated(right.replace("1,570", "1,571")) == right
