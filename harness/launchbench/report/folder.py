"""Replacing an earlier report, and nothing else, in the user's folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launchbench.errors import InputError

_PARTS = ("index.html", "assets", "pages")
_SIGNATURE = b'<meta name="generator" content="launchbench">'


def _check_ours(out: Path) -> None:
    front = out / "index.html"
    if front.is_file() and _SIGNATURE in front.read_bytes():
        return
    for part in _PARTS:
        if (out / part).exists():
            raise InputError(f"{out / part} is not part of an earlier report; give --out another folder")


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder to build in. Only a finished site takes the place of the earlier one."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        _check_ours(out)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
            yield Path(scratch)
            (Path(scratch) / "index.html").replace(out / "index.html")
            for part in _PARTS[1:]:
                if (out / part).exists():
                    (out / part).rename(Path(scratch) / f"old-{part}")
                (Path(scratch) / part).rename(out / part)
    except OSError as error:
        raise InputError(f"cannot write the report to {out}: {error.strerror}") from error
