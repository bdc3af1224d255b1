"""Rewrites the manual's tables of figures from what is stored in results/reference.

Usage: .venv/bin/python -m figures, in the folder scripts. A table follows a line `<!-- table: NAME -->`.
"""

from figures.pages import PAGES, updated

for page in PAGES:
    page.write_text(updated(page.read_text(encoding="utf-8")), encoding="utf-8")
