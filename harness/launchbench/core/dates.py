"""Dates that a run is unlikely to have."""

from datetime import UTC, datetime, timedelta

from launchbench.support.strings import count

_AHEAD = timedelta(days=1)
"""A time with no zone is taken for UTC, which puts it up to 14 hours ahead."""
_STALE = timedelta(days=14)


def is_future(moment: datetime, now: datetime) -> bool:
    return moment > now + _AHEAD


def doubt(moment: datetime) -> str | None:
    """Return such as "is dated 2024-01-31, so it is 2 years old", unless the date is recent."""
    now = datetime.now(UTC)
    if is_future(moment, now):
        return f"is dated {moment:%Y-%m-%d}, which is in the future"
    if now - moment < _STALE:
        return None
    days = (now - moment).days
    age = count(round(days / 365.25), "year") if days > 700 else count(days, "day")
    return f"is dated {moment:%Y-%m-%d}, so it is {age} old"
