"""The colours of charts and pages, and each path's colour and marker."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from launchbench.measure.selection import built_in
from launchbench_worker.plugins import Suite


@dataclass(frozen=True)
class Colour:
    """Charts are drawn in `light`. A page swaps that for the CSS variable, so no two colours may share it."""

    name: str
    light: str
    dark: str


PAPER = Colour("paper", "#ffffff", "#171b22")
INK = Colour("ink", "#1a202b", "#e9edf3")
MUTED = Colour("muted", "#5d6777", "#9ba6b6")
RULE = Colour("rule", "#b4bcc8", "#4b5565")
GRID = Colour("grid", "#e5e8ee", "#29303b")
STRIPE = Colour("stripe", "#f7f8fa", "#1b2028")
NOISE = Colour("noise", "#dde2ea", "#313947")
BAD = Colour("bad", "#c0262d", "#ff8585")
GOOD = Colour("good", "#0b6f8a", "#5ccbe6")
UNSURE = Colour("unsure", "#94600a", "#e9b84f")


@dataclass(frozen=True)
class Style:
    colour: Colour
    marker: str


_OTHER_COLOURS = (
    Colour("other-0", "#3a7391", "#6fb1d4"),
    Colour("other-1", "#d9566b", "#f08c9b"),
    Colour("other-2", "#2f6b3c", "#86c794"),
    Colour("other-3", "#7d69b8", "#b3a4e3"),
    Colour("other-4", "#a8794a", "#d6b48e"),
)
_OTHER_MARKERS = "d*8"
_FIXED = (PAPER, INK, MUTED, RULE, GRID, STRIPE, NOISE, BAD, GOOD, UNSURE, *_OTHER_COLOURS)
VERDICTS = {"slower": BAD, "faster": GOOD, "inconclusive": UNSURE, "same": MUTED}

_styles: dict[str, Style] = {}


def _by_name(path: str) -> Style:
    """From the name alone, so that it is the same in every chart."""
    marker, colour = divmod(zlib.crc32(path.encode(errors="replace")), len(_OTHER_COLOURS))
    return Style(_OTHER_COLOURS[colour], _OTHER_MARKERS[marker % len(_OTHER_MARKERS)])


def include(known: Suite) -> None:
    """Take the styles that its paths declare, but no colour twice: a subclass inherits its parent's.

    Only built-in paths of one family share a colour, and their markers differ.
    """
    for name, path in known.paths.items():
        colour, taken = _by_name(name).colour, {each.light for each in _in_use()}
        if declared := path.chart_colour:
            light = declared[0].lower()
            if light not in taken or name in built_in().paths:
                colour = Colour(f"path-{light[1:]}", light, declared[1])
        _styles.setdefault(name, Style(colour, path.chart_marker or _by_name(name).marker))


def _in_use() -> list[Colour]:
    return list(dict.fromkeys([*_FIXED, *(style.colour for style in _styles.values())]))


def style_of(path: str) -> Style:
    if not _styles:
        include(built_in())
    return _styles.get(path) or _by_name(path)


def colours() -> list[Colour]:
    include(built_in())
    return _in_use()


def in_order(paths: Iterable[str]) -> list[str]:
    given, known = set(paths), built_in().paths
    return [path for path in known if path in given] + sorted(given - known.keys())
