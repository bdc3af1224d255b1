from dataclasses import replace

import pytest

from launchbench.core.runs import Environment
from launchbench.core.series_keys import Track
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments.bisect import narrowing, search
from launchbench.experiments.builds.toolchain import Cxx, Interpreter, Toolchain
from launchbench.measure import selection, session
from launchbench.measure.machine import cpu
from launchbench.support.errors import BuildError, InputError, MeasureError


def row(delta, margin, base=1000):
    verdict = "same" if abs(delta) + margin < 20 else "inconclusive"
    verdict = verdict if abs(delta) <= 2 * margin else "slower" if delta > 0 else "faster"
    ends = (delta, delta - margin, delta + margin)
    return Comparison(
        "a.b", "culite", "time", "ns", True, verdict, True, 0, delta, *ends, *(1 + x / base for x in ends)
    )


class History:
    """Thirty commits whose costs are known."""

    def __init__(self, repository, store, notify, monkeypatch):
        self.commits = [repository.commit({}) for _ in range(30)]
        self.costs, self.broken, self.noisy, self.calls, self.most_calls = [0] * 30, set(), set(), [], 99
        self.repository, self.store, self.notify = repository, store, notify
        self.driver, self.later_pace, self.noisy_until = "null", 1, 1
        monkeypatch.setattr(search, "_comparer", lambda *_: self.compare)

    def add(self, cost, since):
        self.costs[since:] = [each + cost for each in self.costs[since:]]

    def compare(self, before, after, _row, effort):
        old, new = self.commits.index(before), self.commits.index(after)
        if len(self.calls) == self.most_calls:
            raise KeyboardInterrupt
        self.calls.append((new, effort))
        if new in self.broken:
            raise BuildError("it does not build\nand here is why")
        margin = 200 if new in self.noisy and effort <= self.noisy_until else 8
        pace = self.later_pace if len(self.calls) > 1 else 1
        found = row((self.costs[new] - self.costs[old]) * pace, margin, 1000 * pace)
        return Report("id", Track.of(Environment(self.driver, None)), [found])

    def search(self, good="HEAD~29", bad="HEAD", quick=False, **options):
        request = session.Request(selection.select(["launch_empty_kernel"], "culite"), quick=quick)
        wanted = search.Search(self.repository.subject("[subject]"), Toolchain.find(), request, good, bad)
        return search.run(wanted, self.store, self.notify, **options)


@pytest.fixture
def history(repository, tmp_path, notify, monkeypatch):
    return History(repository, Store(tmp_path / "store"), notify, monkeypatch)


def test_every_culprit_is_found_in_few_steps(history):
    for culprit in range(1, 30):
        history.costs, history.calls = [0] * 30, []
        history.add(100 if culprit % 2 else -100, culprit)
        assert history.search(restart=True).commit == history.commits[culprit]
        assert len(history.calls) <= 7


def test_nothing_is_searched_without_a_difference(history):
    with pytest.raises(MeasureError, match="no measurable difference"):
        history.search()
    assert history.calls == [(29, 1)]


@pytest.mark.parametrize(("delta", "tries"), [(90, [1, 2, 4, 12]), (-90, [1, 2, 4, 12]), (40, [1, 2, 4])])
def test_ends_that_lean_past_the_threshold_get_one_longer_try(delta, tries):
    efforts = []

    def compare(_before, _after, _row, effort):
        efforts.append(effort)
        return Report("id", Track.of(Environment("null", None)), [replace(row(delta, 60), threshold=50)])

    with pytest.raises(MeasureError, match="More --processes"):
        narrowing.confirm("good", "bad", compare)
    assert efforts == tries


def test_an_unsure_commit_is_measured_again_and_a_broken_one_is_skipped(history):
    history.add(100, 20)
    history.broken, history.noisy = {14}, {15}
    finding = history.search()
    assert finding.commit == history.commits[20]
    assert history.calls[1:4] == [(14, 1), (15, 1), (15, 2)]
    assert finding.steps[0] == narrowing.TriedCommit(history.commits[14], "skipped", "it does not build")


@pytest.mark.parametrize(("noisy_until", "first_candidate"), [(4, 21), (12, 20)])
def test_an_unsure_commit_beside_the_step_gets_one_longer_try(history, noisy_until, first_candidate):
    history.add(100, 21)
    history.noisy, history.noisy_until = {14, 20}, noisy_until
    finding = history.search()
    assert finding.candidates == history.commits[first_candidate:22]
    assert [call for call in history.calls if call[1] == narrowing.LAST_EFFORT] == [(20, 12)]
    assert len({step.commit for step in finding.steps}) == len(finding.steps)


def test_a_broken_commit_beside_the_step_leaves_both_as_candidates(history):
    history.add(100, 20)
    history.broken = {19}
    finding = history.search()
    assert (finding.commit, finding.candidates) == (None, history.commits[19:21])


def test_a_gradual_change_blames_no_commit(history):
    for since in range(1, 30):
        history.add(4, since)
    assert history.search().commit is None


def test_a_small_step_that_lies_half_way_is_not_blamed_for_the_large_ones(history):
    for cost, since in ((450, 5), (100, 15), (450, 25)):
        history.add(cost, since)
    finding = history.search()
    assert (finding.commit, finding.candidates) == (None, [history.commits[15]])
    assert finding.share == pytest.approx(0.108)


def test_of_two_equal_steps_the_first_is_named_without_trying_every_commit_between(history):
    history.add(100, 4)
    history.add(100, 27)
    finding = history.search()
    assert finding.commit == history.commits[4]
    assert finding.share == pytest.approx(0.54)
    assert len(finding.steps) <= 5


def test_stored_steps_serve_only_the_same_rounds_and_driver(history):
    history.add(100, 7)
    history.search(quick=True)
    history.calls, history.most_calls = [], 2
    with pytest.raises(KeyboardInterrupt):
        history.search()
    history.most_calls, history.driver = 99, "gpu"
    with pytest.raises(MeasureError, match="began on another driver"):
        history.search()


def test_an_interrupted_search_goes_on_where_it_was(history):
    history.add(100, 7)
    history.most_calls = 3
    with pytest.raises(KeyboardInterrupt):
        history.search()
    history.most_calls = 99
    assert history.search().commit == history.commits[7]
    assert len(history.calls) == 7
    assert history.search().commit == history.commits[7]
    assert len(history.calls) == 7
    (state,) = history.store.folder.glob("bisect/*.json")
    state.write_text("{")
    assert history.search().commit == history.commits[7]


def test_a_search_keeps_the_file_name_under_which_earlier_versions_stored_it(repository, monkeypatch):
    monkeypatch.setattr(cpu, "model", lambda: "CPU")
    cxx = Cxx("/bin/g++", ("-O3",), "gcc", "13.1.0", "libstdc++ 13")
    toolchain = Toolchain(cxx, Interpreter("/bin/python", "3.12.0", ".so", ("/packages",)))
    request = session.Request(selection.select(["launch_empty_kernel"], "culite"))
    wanted = search.Search(repository.subject("[subject]"), toolchain, request, "good", "bad")
    assert search._state_file(wanted, Store(repository.folder), "good", "bad").stem == "0e85ace3a90b0632"


@pytest.mark.parametrize("pace", [0.4, 2.5])
def test_the_culprit_is_found_though_the_machine_changes_speed_during_the_search(history, pace):
    history.add(100, 21)
    history.later_pace = pace
    assert history.search().commit == history.commits[21]


def test_a_slower_machine_does_not_make_a_minor_step_the_culprit(history):
    history.add(25, 5)
    history.add(75, 20)
    history.later_pace = 2
    finding = history.search()
    assert (finding.commit, finding.candidates) == (None, history.commits[5:21])
    assert all(effort < narrowing.LAST_EFFORT for _, effort in history.calls)


def test_a_step_that_is_surely_small_as_a_ratio_is_not_blamed():
    finding = narrowing.Finding("good", "bad", row(100, 8), candidates=["a"], step=row(55, 8, base=2200))
    assert finding.commit is None


def test_a_change_of_the_machine_s_speed_does_not_turn_a_bad_commit_good():
    assert narrowing.classify(row(230, 10, base=600), row(533, 10, base=1300)) == "unsure"


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("HEAD", "HEAD", "same commit"),
        ("HEAD", "HEAD~3", "not an ancestor"),
        ("--all", "HEAD", "no revision"),
    ],
)
def test_a_bad_range_is_named(history, good, bad, message):
    with pytest.raises(InputError, match=message):
        history.search(good, bad)


@pytest.mark.parametrize(
    ("whole", "step", "has_others"),
    [
        (row(700, 270, base=1800), row(430, 10, base=1100), False),
        (row(700, 270), row(430, 10), False),
        (row(700, 10), row(350, 10), True),
    ],
)
def test_other_commits_are_blamed_only_beyond_noise_and_the_machine_s_speed(whole, step, has_others):
    finding = narrowing.Finding("good", "bad", whole, candidates=["a"], step=step)
    assert (finding.largest_share < 0.8) == has_others
