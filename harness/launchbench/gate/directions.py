"""Series of which more is better. The gate takes their reciprocals, so that a rise is always worse."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from launchbench.core.runs import Row
from launchbench.core.series_keys import SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.units import RECIPROCAL
from launchbench.core.verdicts import Comparison, Fit, Reason
from launchbench.gate.series import Series

_LEAST = 1e-30
"""Stands for zero."""


def _turn(cells: NDArray[np.void], chosen: NDArray[np.bool_] | slice) -> None:
    for value, doubt in (("measured", "margin"), ("value", "error")):
        reciprocals = cells[value][chosen] = 1 / np.maximum(cells[value][chosen], _LEAST)
        cells[doubt][chosen] *= reciprocals**2


def turn_cells(cells: NDArray[np.void], keys: dict[int, SeriesKey], config: Config) -> None:
    if not (turned := [number for number, key in keys.items() if config.better(key) == "higher"]):
        return
    _turn(cells, np.isin(cells["key"], turned))
    for number in turned:
        keys[number] = replace(keys[number], unit=RECIPROCAL + keys[number].unit)


def as_measured(series: Series, fit: Fit) -> tuple[Series, Fit]:
    """Turn a series and its fit back, to be shown."""
    if not series.key.unit.startswith(RECIPROCAL):
        return series, fit
    own = replace(series.detached(), key=replace(series.key, unit=series.key.unit.removeprefix(RECIPROCAL)))
    _turn(own.cells, slice(None))
    own.cells["measured"] = own.cells["measured"].round(15)  # Zero again, where _LEAST stood for it.
    levels = [replace(each, value=round(1 / each.value, 15)) for each in fit.levels]
    return own, Fit(levels, *([each.as_measured() for each in some] for some in (fit.steps, fit.drifts)))


def turned(row: Row, config: Config) -> Row:
    if config.better(SeriesKey.of(row)) != "higher":
        return row
    median, *values = (1 / max(each or 0, _LEAST) for each in (row.median, *row.values))
    return replace(row, unit=RECIPROCAL + row.unit, median=median, values=values)


def unless_unknown(each: Comparison, key: SeriesKey, config: Config) -> Comparison:
    if config.better(key):
        return each
    unjudged = replace(each, verdict="inconclusive", threshold=None, onset=None, settled=None)
    return unjudged.because(Reason.NO_DIRECTION, unit=key.unit)
