"""Keeps the names of another machine and its user out of a run."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

from launchbench.support import credentials, privacy

_HOME = re.compile(r"[/\\](?:home|Users)[/\\]+([^/\\]+)", re.IGNORECASE)
_WINDOWS_FOLDERS = r"""(?:\b[A-Za-z]:[/\\]|\\\\(?=\w))(?:[^/\\:*?"<>|\n]{0,255}+[/\\])*+"""
# Slashes also part a benchmark's arguments, so a path starts at a usual root or ends in a file's name.
_ROOTS = (
    "home|Users|root|tmp|var|opt|usr|etc|mnt|media|srv|data|scratch|work|workspace|builds?|private|Volumes|"
    "nfs|afs|gpfs|lustre|global|projects?|export"
)
_FOLDER = r"""(?:[^\s/'":,;=\[\]]++/)"""
_POSIX_FOLDERS = (
    rf"""(?:^|(?<=[\s/\[(<=:,'"-]))/(?:{_ROOTS})/{_FOLDER}*+"""
    rf"""|(?:^|(?<=[\s\[(='"])|(?<=\w/))/{_FOLDER}++(?=[\w-]*+\.[A-Za-z])"""
)
_FOLDERS = re.compile(f"{_WINDOWS_FOLDERS}|{_POSIX_FOLDERS}")
_TEMPORARY = re.compile(r"tmp|temp|scratch|folders", re.IGNORECASE)
_BARE_HOME = re.compile(r"""([/\\](?:home|Users)[/\\][^\s/\\'":,;=\[\]()]++)(?![/\\])""")


@lru_cache(maxsize=1024)
def machine_label(host: str) -> str:
    """Tell machines apart without naming them. The hash is slow, to make guessing dear."""
    key = hashlib.pbkdf2_hmac("sha256", host.lower().encode(), b"launchbench machine", 20_000)
    return f"host-{key.hex()[:8]}"


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
    return re.compile(rf"(?<![^\W_])(?:{choices or '(?!)'})(?![^\W_])", re.IGNORECASE)


def _label(folders: str) -> str:
    return f"<{hashlib.sha256(folders.encode()).hexdigest()[:6]}>/"


def _folder_label(folders: re.Match[str]) -> str:
    """Only the last folder tells two inputs apart. Those above it tell where the benchmark ran."""
    parts = ["", "", *filter(None, re.split(r"[/\\]", folders[0]))]
    parent, last = parts[-2].lower(), parts[-1]
    is_home = parent in ("home", "users") or parts[2:] == ["root"]
    is_temporary = any(_TEMPORARY.fullmatch(each) for each in parts[:-1]) and re.search(r"\d|^tmp", last)
    return _label("" if is_home or is_temporary or _TEMPORARY.fullmatch(last) else last)


def first_name(text: str) -> str | None:
    """Return what the first naming made of a name's folders, if it has any."""
    if not _FOLDERS.search(text):
        return None
    return _FOLDERS.sub(lambda folders: _label(folders[0]), _BARE_HOME.sub(r"\1/", text))


class Scrubber:
    def __init__(self, host: str | None, paths: Iterable[str | None]) -> None:
        hosts = {host, host.partition(".")[0]} if host else set()
        self._hosts = _any_of(hosts)
        # A host called "test" or "bench" must not rename benchmarks.
        self._unusual_hosts = _any_of(each for each in hosts if re.search(r"\D[\d.-]|\d\.", each))
        self._users = _any_of(user for path in paths for user in _HOME.findall(path or ""))
        self._names: dict[str, str] = {}

    def names_the_host(self, text: str) -> bool:
        return bool(self._hosts.search(text))

    def name(self, text: str) -> str:
        """Change as little as possible, since the name is what lines runs up."""
        if text not in self._names:
            clean = credentials.hide(text)
            if _FOLDERS.search(clean):
                clean = _FOLDERS.sub(_folder_label, _BARE_HOME.sub(r"\1/", clean))
            self._names[text] = self._unusual_hosts.sub("<host>", clean)
        return self._names[text]

    def program(self, path: str) -> str:
        name = re.split(r"[/\\]", path)[-1]
        return _label(path.removesuffix(name)) + self.name(name)

    def message(self, text: str) -> str:
        users = _any_of(_HOME.findall(text := credentials.hide(text)))
        text = privacy.scrub(_FOLDERS.sub("", _BARE_HOME.sub(r"\1/<user>", text)))
        return users.sub("<user>", self._users.sub("<user>", self._hosts.sub("<host>", text)))
