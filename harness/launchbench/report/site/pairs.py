"""Comparisons of two runs.

The statistics do not run in a browser, so pairs are compared when the site is built, the likeliest first.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations, zip_longest
from pathlib import Path

from launchbench import formats
from launchbench.core import run_file
from launchbench.core.runs import Run
from launchbench.core.series_keys import RunInfo, Track
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.gate import compare, models
from launchbench.report.charts import ratios
from launchbench.report.site.facts import Facts, SiteTestbed, TrackFacts, slug
from launchbench.report.site.front import TrackSection
from launchbench.report.site.render import Site
from launchbench.support.errors import InputError


@dataclass(frozen=True)
class RunPair:
    ids: tuple[str, str]
    runs: tuple[Path | Run, Path | Run]
    """A stored run is read by the process that writes its page."""
    habits: models.Habits
    """Of the first run's track."""

    @property
    def page(self) -> str:
        return f"compare-{slug('', *self.ids)}.html"


Candidate = tuple[str, str]


def asked_for(
    text: str, store: Store, settings: Config, warn: Callable[[str], None], *, unlike: bool
) -> tuple[Run, Run]:
    """Read `RUN,RUN`, and refuse before any work what `compare` would."""
    if len(references := text.split(",")) != 2:
        raise InputError(f"--compare takes two runs and a comma, such as latest~5,latest, unlike {text!r}")
    before, after = (formats.resolve(reference.strip(), store, warn=warn) for reference in references)
    compare.compare(before, after, settings, unlike=unlike)
    return before, after


def _names(track: TrackFacts, run: RunInfo) -> set[tuple[str, str, str]]:
    return {key.name for key in track.past.keys_at(track.past.position(run.id) or 0)}


def _with_newest(track: TrackFacts, other: TrackFacts) -> Iterator[Candidate]:
    """Pair a track's newest run with the other's latest that shares a series, as narrowed runs may not."""
    for newest in track.standing_runs[-1:]:
        names = _names(track, newest)
        alike = (
            run for run in reversed(other.standing_runs) if run is not newest and names & _names(other, run)
        )
        if partner := next(alike, None):
            yield partner.id, newest.id


def _by_recency(track: TrackFacts) -> Iterator[Candidate]:
    """Every pair of the newest two runs, then of the newest three, and so on, that shares a series."""
    runs, measured = track.past.runs, track.past.measured
    for older in reversed(range(len(runs))):
        for newer in reversed(range(older + 1, len(runs))):
            if (measured[:, older] & measured[:, newer]).any():
                yield runs[older].id, runs[newer].id


def _candidates(facts: Facts, sections: Sequence[TrackSection]) -> Iterator[Candidate]:
    for track in facts.tracks:
        yield from _with_newest(track, track)
    for newer, older in combinations(facts.tracks, 2):
        if newer.testbed.track.testbed == older.testbed.track.testbed:
            yield from list(_with_newest(newer, older)) or ((b, a) for a, b in _with_newest(older, newer))
    onsets = [group.onset for section in sections for group in section.regressions]
    onsets += [group.onset for section in sections for group in section.recent]
    yield from ((onset.previous_run, onset.run) for onset in onsets if onset)
    for turn in zip_longest(*map(_by_recency, facts.tracks)):
        yield from filter(None, turn)


def choose(
    facts: Facts, sections: Sequence[TrackSection], asked: Sequence[tuple[Run, Run]], most: int
) -> list[RunPair]:
    """Return the pairs that were asked for, and up to `most` others."""
    files = {run.id: run.file for track in facts.tracks for run in track.past.runs}
    habits: dict[str, models.Habits] = {}
    for track in facts.tracks:
        habits |= dict.fromkeys((run.id for run in track.past.runs), models.habits(track.models))
    chosen = {(a.id, b.id): RunPair((a.id, b.id), (a, b), habits.get(a.id, {})) for a, b in asked}
    room = len(chosen) + most
    for a, b in _candidates(facts, sections):
        if len(chosen) >= room:
            break
        if a in files and b in files:
            chosen.setdefault((a, b), RunPair((a, b), (files[a], files[b]), habits[a]))
    return list(chosen.values())


def notes_of(*runs: Run) -> ratios.Notes:
    return {(row.case, row.path): row for run in runs for row in run.results if row.note}


def write(site: Site, pairs: Sequence[RunPair], series_pages: dict[tuple[Track, str, str, str], str]) -> None:
    read = lru_cache(16)(partial(run_file.read, samples=False))
    for pair in pairs:
        runs = before, after = [read(run) if isinstance(run, Path) else run for run in pair.runs]
        sides = [SiteTestbed("", Track.of(run.environment), run.environment, 0) for run in runs]
        # Unlike testbeds get here only if the user asked for them.
        report = compare.compare(before, after, site.settings, pair.habits, unlike=True)
        rows, notes = [each.as_measured() for each in report.comparisons], notes_of(before, after)
        site.page(
            pair.page,
            "pair.html",
            next((each for each in site.testbeds if each.track == sides[1].track), None),
            runs=runs,
            sides=sides,
            report=report,
            rows=rows,
            chart=ratios.chart(rows, notes),
            notes=notes,
            footnotes=ratios.footnotes(rows, notes),
            series_pages=series_pages,
        )
