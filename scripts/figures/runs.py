"""The tables of what the paths cost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from figures.stored import Rows, Table, output, rows_of, runs
from launchbench.core import units
from launchbench.core.runs import Estimate, Row
from launchbench.report import labels
from launchbench_worker.protocol import DRIVER

_REPLAY_CASES = ("launch_small_kernel", "launch_16_args", "saxpy", "time_to_start")
_HARD_FOR_REPLAY = ("new_grid", "kernels_100", "threads_8", "kernels_20us")
_THIN_CASES = ("ctx_get_device", "event_record", "launch_empty_kernel", "launch_16_args", "saxpy")
_THIN_PATHS = (DRIVER, "py-cython", "py-nanobind", "py-pybind11", "py-ctypes", "py-cffi", "py-culite")


def _reference() -> Rows:
    return rows_of(*runs())


def _thin() -> Rows:
    return rows_of(*runs("thin-bindings"))


def _added(overhead: Estimate | None) -> str:
    return units.with_interval(overhead.value, overhead.low, overhead.high, "+") if overhead else ""


def _mark(row: Row) -> str:
    return labels.mark(row).replace("*", "\\*")


def _cost(row: Row) -> str:
    return _added(row.overhead) + _mark(row) if row.overhead else units.number(row.median or 0)


def _percentiles(row: Row) -> str:
    assert row.distribution
    return " / ".join(
        f"{(each or 0) / 1000:.1f}" for each in (row.distribution.p50, row.distribution.p99)
    ) + _mark(row)


def _milliseconds(row: Row) -> str:
    return units.number((row.median or 0) / 1e6, most_decimals=1) + _mark(row)


def _by_path(
    source: Callable[[], Rows],
    cases: Sequence[str],
    cell: Callable[[Row], str] = _cost,
    paths: Sequence[str] = (),
) -> Table:
    rows = source()
    measured = dict.fromkeys(
        path for case in sorted(cases, key=lambda case: DRIVER not in rows[case]) for path in rows[case]
    )
    return [
        ["path", *(f"`{case}`" for case in cases)],
        *(
            [f"`{path}`", *(cell(rows[case][path]) if path in rows[case] else "" for case in cases)]
            for path in paths or measured
        ),
    ]


def _share(row: Row) -> str:
    """Of the driver's time in the row's own processes."""
    assert row.overhead
    assert row.driver_time
    margin = (row.overhead.high - row.overhead.low) / 2
    return f"{1 + row.overhead.value / row.driver_time:.2f} ±{max(margin / row.driver_time, 0.01):.2f}"


def _replay() -> Table:
    paths = ("driver-replay", "culite-replay", "py-culite-replay")
    table = _by_path(_reference, _REPLAY_CASES, _share, paths)
    over = (_added(_reference()[case]["culite-replay"].overhead_over_replay) for case in _REPLAY_CASES)
    return [*table, ["ns that `culite-replay` adds to `driver-replay`", *over]]


def _ahead_of_culite(paths: Mapping[str, Row]) -> Iterator[tuple[float, Row]]:
    own = paths.get("py-culite")
    for row in paths.values():
        is_peer = row.path.startswith("py-") and "culite" not in row.path and not row.does_other_work
        if is_peer and own and own.overhead and row.overhead and row.overhead.value < own.overhead.low:
            yield row.overhead.value, row


def _losses() -> Table:
    table = [["case", "`driver`", "`culite` adds", "`py-culite` adds", "the best Python peer"]]
    for case, paths in _reference().items():
        if not paths[next(iter(paths))].case.startswith("startup.") and (
            ahead := list(_ahead_of_culite(paths))
        ):
            _, best = min(ahead, key=lambda each: each[0])
            own = (_added(paths[path].overhead) if path in paths else "" for path in ("culite", "py-culite"))
            table.append([f"`{case}`", _cost(paths[DRIVER]), *own, f"`{best.path}`, {_added(best.overhead)}"])
    return table


def _cpp_costs() -> Table:
    """Those whose whole interval is past both 1% of the driver's time and 3 ns."""
    table = [["case", "`driver`", "`culite` adds"]]
    for case, paths in _reference().items():
        row = paths.get("culite")
        if not row or not row.overhead or row.case.startswith("startup."):
            continue
        if row.overhead.low > max(3, (row.driver_time or 0) / 100):
            table.append([f"`{case}`", _cost(paths[DRIVER]), _added(row.overhead)])
    return table


def _change(each: Mapping[str, Any]) -> str:
    text = units.with_interval(each["delta_ns"], each["delta_low"], each["delta_high"], "+")
    return f"**{text}**" if each["verdict"] in ("slower", "faster") else text


def _changes(file: str, cases: Sequence[str] = ()) -> Table:
    found = {
        (each["case"].partition(".")[2], each["path"]): each
        for each in output(file)["comparisons"]
        if each["gated"]
    }
    paths = sorted({path for _, path in found})
    return [
        ["case", *(f"`{path}`" for path in paths)],
        *(
            [f"`{case}`", *(_change(found[case, path]) if (case, path) in found else "" for path in paths)]
            for case in cases or sorted({case for case, _ in found})
        ),
    ]


def _of_cases(*cases: str, cell: Callable[[Row], str] = _cost) -> Callable[[], Table]:
    return partial(_by_path, _reference, cases, cell)


TABLES: dict[str, Callable[[], Table]] = {
    "everyday": _of_cases("saxpy", "mixed_19", "mixed_58", "step"),
    "launches": _of_cases(
        "launch_empty_kernel",
        "launch_16_args",
        "launch_512_args",
        "launch_16_tensors",
        "launch_16_cupy_arrays",
    ),
    "replay": _replay,
    "replay-hard": partial(
        _by_path,
        _reference,
        _HARD_FOR_REPLAY,
        lambda row: _share(row) + _mark(row),
        ("driver-replay", "culite", "culite-replay", "py-culite", "py-culite-replay"),
    ),
    "other-calls": _of_cases(
        "ctx_get_device", "event_create_destroy", "event_record", "stream_synchronize", "mem_alloc_free"
    ),
    "latency": _of_cases("submit", "time_to_start", "round_trip", cell=_percentiles),
    "threads": _of_cases("threads_1", "threads_2", "threads_4", "threads_8"),
    "graphs": partial(
        _by_path,
        _reference,
        ("graph_submit_100", "graph_complete_100", "plain_complete_100"),
        paths=(DRIVER,),
    ),
    "startup": _of_cases(
        "import", "cu_init", "context", "compile_cold", "compile_cached", "total", cell=_milliseconds
    ),
    "losses": _losses,
    "cpp-costs": _cpp_costs,
    "thin": partial(_by_path, _thin, _THIN_CASES, paths=_THIN_PATHS),
    "thin-compilers": partial(_changes, "thin-bindings/compilers/comparison.json", _THIN_CASES),
    "compilers-gpu": partial(_changes, "compilers/gpu/comparison.json"),
    "compilers-null": partial(
        _changes,
        "compilers/null/comparison.json",
        ("launch_empty_kernel", "launch_512_bools", "launch_512_doubles", "launch_512_longlongs"),
    ),
}
