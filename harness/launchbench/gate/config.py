"""launchbench.toml. Its keys are the field names of Config and of the records in rules.py."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from launchbench import _stats, git, schema
from launchbench.errors import InputError
from launchbench.gate.keys import INSTRUCTIONS, SeriesKey
from launchbench.gate.rules import Accept, Budget, Mark, Threshold
from launchbench_worker.protocol import DRIVER, PACKED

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
    threshold: list[Threshold] = field(default_factory=list)
    budget: list[Budget] = field(default_factory=list)
    accept: list[Accept] = field(default_factory=list)
    exclude: list[Mark] = field(default_factory=list)
    file: Path = field(default=DEFAULT_FILE, metadata={"internal": True})

    def __post_init__(self) -> None:
        if self.repository_url and not self.repository_url.startswith(("https://", "http://")):
            raise ValueError("repository_url must start with https:// or http://")

    def resolve(self, name: str) -> Path:
        """Take a file's name as relative to the settings."""
        return self.file.parent / name

    def commit_url(self, commit: str | None) -> str | None:
        if not self.repository_url or not commit:
            return None
        return f"{self.repository_url.rstrip('/').removesuffix('.git')}/commit/{quote(commit, safe='')}"

    def limits(self, key: SeriesKey) -> Limits:
        """Later rules override earlier ones, key by key."""
        if key.metric == INSTRUCTIONS:
            relative, absolute = 0.01, 0.5
        else:
            relative, absolute = 0.05, 5.0 if key.paired else 0.0
        gated = key.path not in (DRIVER, PACKED)
        for rule in self.threshold:
            if rule.governs(key, rule.absolute):
                relative = rule.relative.value if rule.relative else relative
                absolute = rule.absolute.value if rule.absolute and rule.absolute.suits(key) else absolute
                gated = gated if rule.gate is None else rule.gate
        return Limits(_stats.Threshold(relative, absolute), gated)

    def budget_of(self, key: SeriesKey) -> float | None:
        """The driver has no overhead, so a budget holds for its time only where the rule names it."""
        for rule in reversed(self.budget):
            if key.path == DRIVER != rule.path:
                continue
            if rule.governs(key, rule.overhead) and rule.overhead.suits(key):
                return rule.overhead.value
        return None

    def idle_rules(self, keys: Sequence[SeriesKey]) -> list[str]:
        """Warn of what are probably misspelt names."""
        return [
            f"{table}[{number}] (case {rule.case}, path {rule.path}) matches no series in the store"
            for table, rules in (("threshold", self.threshold), ("budget", self.budget))
            for number, rule in enumerate(rules)
            if not any(map(rule.covers, keys))
        ]


def parse(text: str, file: Path) -> Config:
    try:
        return replace(schema.build(Config, tomllib.loads(text), strict=True), file=file)
    except (ValueError, RecursionError, OverflowError) as error:
        raise InputError(f"{file}: {str(error).strip()}") from error


def read_text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8, as TOML must be (byte {error.start})") from error
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from error


def load(file: Path | None = None) -> Config:
    """Without a file, take the current folder's if there is one, else the defaults."""
    if file is None and not DEFAULT_FILE.exists():
        return Config()
    return parse(read_text(file or DEFAULT_FILE), file or DEFAULT_FILE)
