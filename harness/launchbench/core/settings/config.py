"""launchbench.toml. Its keys are the field names of Config and of the records in rules.py."""

import difflib
import json
import re
import shlex
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints
from urllib.parse import quote

from launchbench import _stats
from launchbench.core import records, units
from launchbench.core.series_keys import INSTRUCTIONS, RunInfo, SeriesKey
from launchbench.core.settings.nightly import Nightly
from launchbench.core.settings.rules import Accept, Amount, Budget, Mark, Share, Threshold
from launchbench.core.settings.subject import SubjectSettings
from launchbench.support import git
from launchbench.support.errors import InputError
from launchbench_worker.protocol import BASELINES

DEFAULT_FILE = Path("launchbench.toml")


@dataclass(frozen=True)
class Limits:
    threshold: _stats.Threshold
    gated: bool


@dataclass(frozen=True)
class Config:
    main_branches: list[str] = field(default_factory=lambda: list(git.MAIN_BRANCHES))
    repository: str | None = None
    """The folder of the git checkout whose commits the runs name."""
    repository_url: str | None = None
    plugins: list[str] = field(default_factory=list)
    cpp_flags: str = ""
    """The include and link flags of C++ plug-ins."""
    subject: SubjectSettings | None = None
    nightly: Nightly = field(default_factory=Nightly)
    threshold: list[Threshold] = field(default_factory=list)
    budget: list[Budget] = field(default_factory=list)
    accept: list[Accept] = field(default_factory=list)
    exclude: list[Mark] = field(default_factory=list)
    file: Path = DEFAULT_FILE
    """Where the settings are. It is not one of their keys."""

    def __post_init__(self) -> None:
        if self.repository_url and not self.repository_url.startswith(("https://", "http://")):
            raise ValueError("repository_url must start with https:// or http://")
        try:
            shlex.split(self.cpp_flags)
        except ValueError as error:
            raise ValueError(f"cpp_flags cannot be split into words: {error}") from error
        if self.subject and self.repository:
            raise ValueError("with a [subject], repository belongs in that table")

    def resolve(self, name: str) -> Path:
        """Take a file's name as relative to the settings."""
        return self.file.parent / name

    def repositories(self) -> list[Path]:
        """Return the folders in which to look for the runs' commits."""
        named = self.subject.repository if self.subject else self.repository
        return [self.resolve(named)] if named else [self.file.parent, git.CHECKOUT]

    def commit_url(self, commit: str | None) -> str | None:
        if not self.repository_url or not commit:
            return None
        address = re.sub(r"(?<=://)[^/]*@", "", self.repository_url)  # A clone's address may hold a token.
        return f"{address.rstrip('/').removesuffix('.git')}/commit/{quote(commit, safe='')}"

    def limits(self, key: SeriesKey) -> Limits:
        """Later rules override earlier ones, key by key."""
        if key.metric == INSTRUCTIONS:
            relative, absolute = 0.01, 0.5
        else:
            relative, absolute = 0.05, 5.0 if key.paired else 0.0
        gated = key.path not in BASELINES
        for rule in self.threshold:
            if rule.governs(key, rule.absolute):
                relative = rule.relative.value if rule.relative else relative
                absolute = rule.absolute.value if rule.absolute and rule.absolute.suits(key) else absolute
                gated = gated if rule.gate is None else rule.gate
        return Limits(_stats.Threshold(relative, absolute), gated)

    def better(self, key: SeriesKey) -> Literal["lower", "higher"] | None:
        """Return None where neither the unit nor a rule tells. No rule makes more time or memory better."""
        if key.unit in ("ns", "bytes", INSTRUCTIONS) or key.unit.startswith(units.RECIPROCAL):
            return "lower"
        told = (rule.better for rule in reversed(self.threshold) if rule.better and rule.covers(key))
        return next(told, None) or units.better(key.unit)

    def budget_of(self, key: SeriesKey) -> float | None:
        return next((rule.overhead.value for rule in reversed(self.budget) if rule.limits(key)), None)

    def idle_rules(self, keys: Sequence[SeriesKey]) -> list[str]:
        """Warn of what are probably misspelt names."""
        return [
            f"{table}[{number}] (case {rule.case}, path {rule.path}) matches no series in the store"
            for table, rules in (("threshold", self.threshold), ("accept", self.accept))
            for number, rule in enumerate(rules)
            if not any(map(rule.covers, keys))
        ]

    def idle_budgets(self, keys: Sequence[SeriesKey]) -> list[str]:
        unsuited = "limits nothing: its unit, path or metric does not suit the series that it matches"
        return [
            f"budget[{number}] (case {rule.case}, path {rule.path}) "
            + (unsuited if any(map(rule.covers, keys)) else "matches no series in the store")
            for number, rule in enumerate(self.budget)
            if not any(map(rule.limits, keys))
        ]

    def idle_exclusions(self, runs: Sequence[RunInfo]) -> list[str]:
        return [
            f"exclude[{number}] ({mark.run or mark.commit}) matches no run in the store"
            for number, mark in enumerate(self.exclude)
            if not any(map(mark.names, runs))
        ]


def _prepared(hint: Any, value: object, place: str) -> object:
    """Do what msgspec cannot: refuse the keys that a dataclass lacks, and read amounts with their units."""
    record: Any = next(filter(is_dataclass, (hint, *get_args(hint))), None)
    if record in (Amount, Share):
        try:
            return record.parse(value)
        except ValueError as error:
            raise ValueError(f'{place} cannot be "{value}": {error}') from None
    if record and get_origin(hint) is list:
        if not isinstance(value, list):
            raise ValueError(f"{place} takes a list of tables, which TOML writes with [[double brackets]]")
        return [_prepared(record, each, f"{place}[{number}]") for number, each in enumerate(value)]
    return _table(record, value, f"{place}.") if record and isinstance(value, dict) else value


def _table(record: type, table: dict[str, object], prefix: str) -> dict[str, object]:
    hints = {key: hint for key, hint in get_type_hints(record).items() if (record, key) != (Config, "file")}
    for key in table:
        if key not in hints:
            close = difflib.get_close_matches(key, hints, 1)
            advice = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(hints)}"
            raise ValueError(f"{prefix}{key} is an unknown key; {advice}")
    return {key: _prepared(hints[key], value, prefix + key) for key, value in table.items()}


def parse(text: str, file: Path) -> Config:
    try:
        return records.convert(Config, _table(Config, tomllib.loads(text), "") | {"file": file})
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from error


def read_text(file: Path) -> str:
    try:
        data = file.read_bytes()
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8, as TOML must be (byte {error.start})") from error
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from error


def load(file: Path | None = None) -> Config:
    """Without a file, take the current folder's if there is one, else the defaults."""
    if file is None and not DEFAULT_FILE.exists():
        return Config()
    return parse(read_text(file or DEFAULT_FILE), file or DEFAULT_FILE)
