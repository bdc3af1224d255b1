"""What an A/B against the last good build found of a run's suspects, and the verdicts that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from launchbench.core import records
from launchbench.core.series_keys import SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.store import Store, new_id
from launchbench.core.verdicts import Comparison, Reason, SeriesName
from launchbench.gate.series import Series
from launchbench.gate.track_history import Cuts, Positions, TrackHistory
from launchbench.support import git
from launchbench.support.files import write_atomically

_RUNS_BACK = 10
"""For how many runs an A/B counts, if none of them has a newer one."""

Results = dict[SeriesName, list[Comparison]]
"""Each series' A/B results, oldest first. Their `onset` and `settled` are those of the suspicion."""


@dataclass(frozen=True)
class _File:
    comparisons: list[Comparison]


def _prefix(screen: bool) -> str:
    """A screen tries many series that nothing speaks against, so it can only make suspects."""
    return "screen" if screen else "ab"


def add(store: Store, run_id: str, comparisons: Sequence[Comparison], *, screen: bool = False) -> None:
    place = store.rechecks(run_id)
    place.check_writable()
    write_atomically(
        place.folder / f"{_prefix(screen)}-{new_id(datetime.now(UTC))}.json",
        records.encode(_File(list(comparisons))),
    )


def read(store: Store, run_id: str, warnings: list[str], *, screen: bool = False) -> Results:
    found: Results = {}
    for file in sorted(store.rechecks(run_id).folder.glob(f"{_prefix(screen)}-*.json")):
        try:
            comparisons = records.decode(_File, file.read_bytes()).comparisons
        except (OSError, ValueError) as error:
            warnings.append(f"{file} cannot be read as the result of an A/B: {error}")
            continue
        for each in comparisons:
            found.setdefault(each.name, []).append(each)
    return found


def good_commit(each: Comparison) -> str | None:
    return each.onset.previous_commit if each.onset else None


def against_good_commit(each: Comparison, results: Results) -> list[Comparison]:
    """Runs that are added or excluded can move the last good commit, and an A/B against another is void."""
    return [ab for ab in results.get(each.name, []) if git.is_same(good_commit(ab), good_commit(each))]


def is_suspect(each: Comparison) -> bool:
    return each.onset is not None and each.verdict in ("slower", "inconclusive") and (each.delta_ns or 0) > 0


def clears(ab: Comparison, suspect: Comparison, threshold: float | None) -> bool:
    """Whether the code can account for no more than half of the rise, and shows no smaller one of its own."""
    if ab.delta_low is None or ab.delta_high is None:
        return False
    leans = ab.delta_low > 0 and (ab.delta_ns or 0) >= (threshold or 0)
    return ab.delta_high < (suspect.delta_ns or 0) / 2 and not leans


def _overrules(ab: Comparison, older: Comparison) -> bool:
    """An A/B that was too noisy to tell leaves the last answer standing."""
    return ab.verdict != "inconclusive" or clears(ab, older, ab.threshold)


class Evidence:
    """The A/B results of a chain's last run, which is one of `nightly`, and those of the runs before it."""

    def __init__(self, store: Store, track: TrackHistory, chain: Positions, config: Config) -> None:
        self._track, self._cuts, self._config = track, Cuts(track, chain, config.accept), config
        self._run = run = track.runs[chain[-1]]
        self.warnings: list[str] = []
        self._own = read(store, run.id, self.warnings)
        self._last: dict[SeriesName, Comparison] = {}
        """Each series' screen, or its A/B in an earlier run."""
        for earlier in (track.runs[at] for at in chain[:-1][-_RUNS_BACK:] if track.runs[at].cell):
            for name, (*_, ab) in read(store, earlier.id, self.warnings).items():
                if name not in self._last or _overrules(ab, self._last[name]):
                    self._last[name] = ab
        screened = read(store, run.id, self.warnings, screen=True)
        self._last |= {name: ab for name, (*_, ab) in screened.items() if ab.verdict == "slower"}

    def _threshold(self, ab: Comparison, key: SeriesKey) -> float:
        """It may have been raised since the A/B."""
        return self._config.limits(key).threshold.at(ab.before or 0)

    def _is_slower(self, ab: Comparison, key: SeriesKey) -> bool:
        return ab.verdict == "slower" and (ab.delta_ns or 0) >= self._threshold(ab, key)

    def _with_last(self, each: Comparison, series: Series) -> Comparison:
        """What an A/B found slower stays a suspect, even where the nights are too few or noisy to show it."""
        last = self._last.get(each.name)
        if not (last and last.settled and self._is_slower(last, series.key)):
            return each
        since_accepted = series.positions[self._cuts.first(series) + 1 :].tolist()
        if self._track.position(last.settled.run) not in since_accepted:
            return each
        suspect = each if is_suspect(each) else replace(last, verdict="inconclusive")
        return replace(suspect, onset=last.onset, gated=each.gated).because(Reason.AB_EARLIER)

    def _not_the_code(self, each: Comparison, key: SeriesKey, reason: Reason, good: str) -> Comparison:
        """Whoever sets `gate = true` asks to fail on the machine and the driver too."""
        insisted = any(rule.gate and rule.governs(key, rule.absolute) for rule in self._config.threshold)
        lasts = each.verdict == "slower"
        blamed = "the machine, the driver or a package" if lasts else "noise or the machine"
        return replace(each, gated=insisted, cause="environment").because(reason, good=good, blamed=blamed)

    def applied_to(self, each: Comparison, series: Series) -> Comparison:
        """Let an A/B overrule the history's verdict."""
        if not (each.gated and is_suspect(suspect := self._with_last(each, series))):
            return each
        key, good = series.key, (good_commit(suspect) or "")[:10]
        if git.is_same(good_commit(suspect), self._run.commit):
            return self._not_the_code(each, key, Reason.SAME_COMMIT, good) if is_suspect(each) else each
        if not (results := against_good_commit(suspect, self._own)):
            return suspect
        ab = replace(results[-1], gated=True, onset=suspect.onset, settled=suspect.settled)
        if self._is_slower(ab, key):
            return replace(ab, cause="code").because(Reason.AB_CONFIRMED, good=good)
        if is_suspect(each) and clears(ab, each, self._threshold(ab, key)):
            return self._not_the_code(each, key, Reason.AB_CLEARED, good)
        if ab.verdict == "inconclusive":
            return suspect.because(Reason.AB_UNCLEAR, good=good)
        if not is_suspect(each):
            return each
        same = replace(ab, verdict="same", onset=None, settled=None)
        return same.because(Reason.AB_UNDER_THRESHOLD, good=good)
