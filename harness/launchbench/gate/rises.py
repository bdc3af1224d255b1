"""The separate rises of a slower series, each of which has a cause of its own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from launchbench import _stats
from launchbench.core import verdict_text
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Comparison, Reason, Step
from launchbench.gate.series import Series

_MARGINS = 2
"""A later step must be so many times its 95% margin, since its commit is named on no other evidence."""

_ALIKE = 0.2
"""A fall that misses a rise's size, or the level before it, by this share of the rise has still undone it."""


def _steps(each: Comparison, series: Series, model: _stats.Model, config: Config) -> Iterator[Step]:
    """Yield the steps from the onset on. The model gives a first rise of one run no level of its own."""
    assert each.onset
    values, margins = model.points().T.tolist()
    start = next((at for at in reversed(range(len(values))) if series.run_at(at).id == each.onset.run), None)
    if start is None or each.before is None:
        return
    later = [
        begin for begin, _, _, listed, gradual in model.levels() if begin > start and listed and not gradual
    ]
    threshold, before, doubt = config.limits(series.key).threshold, each.before, 0.0
    rest = values[start + 1 : min(later, default=len(values))]
    if len(rest) > 1 and min(rest) - values[start] > _MARGINS * margins[start]:
        later.insert(0, start + 1)
    for begin, end in pairwise([start, *later, len(values)]):
        after, margin = _stats.median(values[begin:end]), margins[begin] / math.sqrt(end - begin)
        noise = 0 if begin == start else _MARGINS * math.hypot(doubt, margin)
        if abs(after - before) < max(threshold.at(before), noise):
            continue
        step = series.step(begin, before, after, matters=True, accepted=False)
        # The comparison's range reaches back to the last run that was surely good.
        yield replace(step, onset=each.onset) if begin == start else step
        before, doubt = after, margin


def _standing(steps: Sequence[Step]) -> list[Step]:
    """Return the rises that were not undone. A fall that fits several rises clears none of them."""
    rises: list[Step] = []
    for step in steps:
        if step.worse:
            rises.append(step)
        elif alike := [each for each in rises if abs(each.delta + step.delta) <= _ALIKE * each.delta]:
            rises = rises if alike[1:] else [each for each in rises if each is not alike[0]]
        else:
            back = (
                at for at, each in enumerate(rises) if abs(step.after - each.before) <= _ALIKE * each.delta
            )
            rises = rises[: next(back, None)]
    return rises


def added_to(each: Comparison, series: Series, model: _stats.Model, config: Config) -> Comparison:
    """Where a slower series has moved again, the commit at which it began is not the whole cause, or none."""
    steps = list(_steps(each, series, model, config)) if each.verdict == "slower" and each.onset else []
    rises = _standing(steps) or [step for step in steps if step.worse]
    if len(steps) < 2 or not rises:
        return each
    each = replace(each, rises=sorted(rises, key=lambda step: -step.delta))
    largest = verdict_text.where(each.rises[0].onset)
    return each if each.reason_code else each.because(Reason.MOVED_AGAIN, largest=largest)
