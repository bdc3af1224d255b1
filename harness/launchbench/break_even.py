"""The number of kernels from which a graph beats plain launches."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from launchbench.model import BreakEven, Row

_GRAPH, _PLAIN = "graph.graph_complete_", "graph.plain_complete_"


def crossing(savings: Mapping[int, float]) -> int | None:
    """Return the least size from which the saving stays positive, interpolating between the sizes."""
    points = sorted(savings.items(), reverse=True)
    if points[0][1] <= 0:
        return None
    for (size, saving), (smaller, less) in pairwise(points):
        if less <= 0:
            return math.floor(smaller + (size - smaller) * -less / (saving - less)) + 1
    return points[-1][0]


def _medians(rows: Iterable[Row], path: str, prefix: str) -> dict[int, float]:
    return {
        int(size): row.median
        for row in rows
        if row.path == path and row.median is not None and (size := row.case.removeprefix(prefix)).isdigit()
    }


def find(rows: Sequence[Row]) -> list[BreakEven]:
    found = []
    for path in dict.fromkeys(row.path for row in rows):
        graph, plain = _medians(rows, path, _GRAPH), _medians(rows, path, _PLAIN)
        savings = {size: plain[size] - graph[size] for size in graph.keys() & plain.keys()}
        # With no smallest size, the crossing could lie below all that was measured.
        if 1 in savings and len(savings) > 1:
            found.append(BreakEven(path, crossing(savings)))
    return found
