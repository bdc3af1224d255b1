"""A track that replaces another, as after an upgrade of Python or a move to a new machine."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from datetime import timedelta

from launchbench.gate.track_history import TrackHistory

_ONE_NIGHT = timedelta(hours=36)
"""The cells of a matrix end within this of each other."""


def _differences(one: TrackHistory, other: TrackHistory) -> tuple[int, ...]:
    pairs = zip(astuple(one.track), astuple(other.track), strict=True)
    return tuple(sum(a != b for a, b in zip(*pair, strict=True)) for pair in pairs)


def predecessor(track: TrackHistory, others: Sequence[TrackHistory]) -> TrackHistory | None:
    """Return the most similar of the tracks that had its series until it began, and have had no run since."""
    kind = track.track.testbed.driver_kind
    alike = [
        other
        for other in others
        if len(other.baseline) and other.span[0] < track.span[0] and other.track.testbed.driver_kind == kind
        if not other.key_set.isdisjoint(track.key_set)
    ]
    if not (ended := [other for other in alike if other.span[1] < track.span[0]]):
        return None
    latest = max(run.moment for other in alike for run in other.runs if run.stamp < track.span[0])
    recent = [other for other in ended if latest - other.span[1][0] <= _ONE_NIGHT]
    newest_first = sorted(recent, key=lambda other: other.span[1], reverse=True)
    return min(newest_first, key=lambda other: _differences(track, other), default=None)


def line(
    track: TrackHistory, predecessors: dict[TrackHistory, TrackHistory | None]
) -> Iterator[TrackHistory]:
    """Yield the tracks that it replaces, the latest first."""
    while earlier := predecessors[track]:
        yield (track := earlier)
