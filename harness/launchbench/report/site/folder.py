"""Replacing an earlier report, and nothing else, in the user's folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launchbench.support import scratch
from launchbench.support.errors import InputError

_PARTS = ("index.html", "assets", "pages")
_LIST = "assets/files.txt"
"""What a report wrote, and so what the next one may remove."""
_SIGNATURE = b'<meta name="generator" content="launchbench">'


def _check_ours(out: Path) -> None:
    front = out / "index.html"
    if front.is_file() and _SIGNATURE in front.read_bytes():
        return
    for part in _PARTS:
        if (out / part).exists():
            raise InputError(f"{out / part} is not part of an earlier report; give --out another folder")


def _files(site: Path) -> list[str]:
    found = (file for part in _PARTS[1:] for file in (site / part).rglob("*"))
    return sorted(file.relative_to(site).as_posix() for file in found if file.is_symlink() or file.is_file())


def _keep_others(out: Path, new: Path) -> None:
    """List the new site's files, and copy into it whatever the user has put among the old one's."""
    (new / _LIST).write_text("\n".join(_files(new)), encoding="utf-8")
    listed = (out / _LIST).read_text(encoding="utf-8", errors="replace") if (out / _LIST).exists() else ""
    for name in set(_files(out)) - set(listed.splitlines()):
        if not (copy := new / name).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(out / name, copy, follow_symlinks=False)


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder to build in. Only a finished site takes the place of the earlier one."""
    if out.is_file():
        raise InputError(f"{out} is a file; give --out a folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
        _check_ours(out)
        with scratch.folder(out) as new:
            yield new
            _keep_others(out, new)
            (new / "index.html").replace(out / "index.html")
            for part in _PARTS[1:]:
                if (out / part).exists():
                    (out / part).rename(new / f"old-{part}")
                (new / part).rename(out / part)
    except OSError as error:
        raise InputError(f"cannot write the report to {out}: {error.strerror}") from error
