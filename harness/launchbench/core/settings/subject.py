"""The [subject] table."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class SubjectSettings:
    repository: str = "."
    install: str = "pip install ."
    """A shell command, run in a fresh checkout with a fresh virtual environment active."""
    python: str | None = None
    paths: list[str] = field(default_factory=list)
    """Else those that `plugins` bring."""
    plugins: list[str] = field(default_factory=list)
    # The repr names an unfinished bisect's file, which these two must not change where they are not set.
    build: str | None = field(default=None, repr=False)
    """A shell command that builds a C++ library or `programs`, run in a fresh checkout."""
    programs: list[str] = field(default_factory=list, repr=False)
    """Google Benchmark programs, relative to that checkout."""

    def __post_init__(self) -> None:
        if not self.install.strip():
            raise ValueError("needs an install command")
        if self.programs and (self.paths or self.plugins):
            raise ValueError("has either programs, or paths and plugins")
        if outside := [
            name for name in self.programs if Path(name).is_absolute() or ".." in Path(name).parts
        ]:
            raise ValueError(
                f"programs must lie in the checkout, or each commit would run the same {outside[0]}"
            )
