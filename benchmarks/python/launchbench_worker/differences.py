"""The ways in which a row can differ from its baseline."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    PACKED_LAUNCH = "packed_launch"
    OWN_KERNEL = "own_kernel"
    ADDED_CALLS = "added_calls"
    OTHER_LAUNCH = "other_launch"
    """It launches through another function of the driver."""
    REPLAYED = "replayed"
    """It updates a graph and launches that, which is faster than the driver's own launch."""
    NOT_REPLAYED = "not_replayed"
    """A path that replays has used the plain launch."""
    REMARK = "remark"
    """Anything else that a path says of itself."""

    OTHER_CALLS = "other_calls"
    FEWER_CALLS = "fewer_calls"
    INCLUDED_STEPS = "included_steps"
    """Its time for a startup step includes earlier steps."""
    WORK_AHEAD = "work_ahead"
    """It does some of the baseline's work before the timing begins."""


OTHER_WORK = frozenset({Kind.OTHER_CALLS, Kind.FEWER_CALLS, Kind.INCLUDED_STEPS, Kind.WORK_AHEAD})
"""With one of these a row does not do the baseline's work, so its overhead is not that of a binding alone."""


@dataclass(frozen=True)
class Difference:
    """One way in which a row differs from the baseline. `kind` decides its mark, and `text` is only shown."""

    kind: Kind
    text: str

    def __post_init__(self) -> None:
        # A plug-in's slip must fail here, or the run file that holds it could not be read.
        object.__setattr__(self, "kind", Kind(self.kind))
        if not isinstance(self.text, str):
            raise TypeError(f"the text of a Difference must be a string, not {self.text!r}")


Note = Difference | str | None
"""What a path declares, because counting its driver calls would not show it."""

PACKED_LAUNCH = Difference(Kind.PACKED_LAUNCH, "passes one packed buffer")
OWN_KERNEL = Difference(Kind.OWN_KERNEL, "launches a kernel that it compiled itself")
REPLAYED = Difference(Kind.REPLAYED, "launches through a graph")
NOT_REPLAYED = Difference(Kind.NOT_REPLAYED, "falls back to the plain launch")
NO_CALL = Difference(Kind.FEWER_CALLS, "makes no driver call")

_SEPARATOR = "; "


def kind_of_replacement(own: Collection[str], baseline: Collection[str]) -> Kind:
    """For a path that calls the functions `own` where the baseline calls others."""
    launches = any("cuLaunch" in name for name in own) and all("cuLaunch" in name for name in baseline)
    return Kind.OTHER_LAUNCH if launches else Kind.OTHER_CALLS


def as_text(differences: Iterable[Difference]) -> str | None:
    return _SEPARATOR.join(each.text for each in differences) or None


def _kind_of_text(text: str) -> Kind:
    own, replaces, baseline = text.partition(" in place of ")
    if replaces:
        return kind_of_replacement(own.split(", "), baseline.split(", "))
    if text.endswith(" before the loop"):
        return Kind.WORK_AHEAD
    openings = {"adds ": Kind.ADDED_CALLS, "leaves out ": Kind.FEWER_CALLS, "includes ": Kind.INCLUDED_STEPS}
    openings |= {each.text: each.kind for each in (PACKED_LAUNCH, OWN_KERNEL, NO_CALL)}
    return next((kind for opening, kind in openings.items() if text.startswith(opening)), Kind.REMARK)


def of_note(note: Note) -> list[Difference]:
    """Read the wording that a plug-in may use, and that is all which a run file without `differences` has."""
    if isinstance(note, Difference):
        return [note]
    parts = (part.strip().removesuffix(".") for part in (note or "").split(_SEPARATOR))
    return [Difference(_kind_of_text(part), part) for part in parts if part]
