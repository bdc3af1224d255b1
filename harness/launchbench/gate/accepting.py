"""What `accept` and `exclude` add to launchbench.toml."""

import glob
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from launchbench.core.series_keys import RunInfo
from launchbench.core.settings import config
from launchbench.core.settings.rules import Accept, Mark, Rule
from launchbench.core.verdicts import Comparison, Missing, Reason, Report
from launchbench.support import credentials, git, locks
from launchbench.support.errors import InputError
from launchbench.support.files import write_atomically

_ORDER = ("case", "path", "metric", "run", "commit", "reason")


def failures(report: Report, run: RunInfo, wanted: Rule, reason: str | None) -> list[Accept]:
    """Return an entry for each wanted series that fails the report, at the start of its present level.

    A slowdown that is not the code's fails nothing, but is tried again each night until it is accepted.
    """

    def entry(series: Comparison | Missing, run_id: str, commit: str | None) -> Accept:
        case, path = glob.escape(series.case), glob.escape(series.path)
        return Accept(case=case, path=path, metric=series.metric, run=run_id, commit=commit, reason=reason)

    found = [entry(each, run.id, run.commit) for each in report.missing if wanted.covers(each)]
    for each in report.comparisons:
        shifted = each.verdict == "slower" and each.cause == "environment"
        undecidable = each.needs_a_decision or (each.gated and each.reason_code == Reason.MACHINE_CHANGED)
        if (each.fails or shifted or undecidable) and each.settled and wanted.covers(each):
            step = each.settled
            # A step that no commit made says nothing about other testbeds.
            local = shifted or each.inherited or git.is_same(step.commit, step.previous_commit)
            found.append(entry(each, step.run, None if local else step.commit))
    return found


def as_table(mark: Mark) -> dict[str, str]:
    given = [each.name for each in fields(mark) if getattr(mark, each.name) != each.default]
    return {name: credentials.hide(getattr(mark, name)) for name in _ORDER if name in given}


def _with_entries(text: str, table: str, entries: Sequence[dict[str, str]]) -> str:
    try:
        import tomlkit  # Only writing needs it, and some GPU hosts lack it.
    except ImportError as error:
        raise InputError("writing the settings needs the package tomlkit") from error
    document = tomlkit.parse(text)
    if not isinstance(document.get(table), tomlkit.items.Array):
        # At the end of the text, no comment is parted from what it describes.
        added = tomlkit.dumps({table: list(entries)})
        line_end = "\r\n" if "\r\n" in text else "\n"
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + (gap + added).replace("\n", line_end)
    for entry in entries:
        inline = tomlkit.inline_table()
        inline.update(entry)
        document[table].append(inline)
    return tomlkit.dumps(document)


def add(file: Path, table: str, marks: Sequence[Mark]) -> list[Mark]:
    """Add the marks that the file lacks, keeping its comments, and return them."""
    target = file.resolve()
    try:
        target.parent.stat()
        # The file itself is replaced, so its folder is locked. NFS cannot, and the work then goes on.
        with locks.held(target.parent, lambda: None, lambda _error: None):
            text = config.read_text(file) if target.exists() else ""
            present = getattr(config.parse(text, file), table)
            new = [mark for mark in dict.fromkeys(marks) if mark not in present]
            if new:
                text = _with_entries(text, table, [as_table(mark) for mark in new])
                config.parse(text, file)
                write_atomically(target, text.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from error
    return new
