"""From a parsed run to one that can be stored, whose id follows from what it holds."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from launchbench import _stats
from launchbench.core import pairing
from launchbench.core.runs import Environment, Row, Run, Source, usual_code
from launchbench.formats import anonymous, environment_text
from launchbench.formats.input_file import BadFileError, Warn, shown
from launchbench.formats.interface import ParsedRow, ParsedRun
from launchbench.support.strings import count

DIGEST_IN_ID = 12
"""Hexadecimal digits."""
NAMING = 2

_scrubber = lru_cache(maxsize=16)(anonymous.Scrubber)


@dataclass(frozen=True)
class Overrides:
    """What the user says of a file."""

    machine: str | None = None
    commit: str | None = None
    date: datetime | None = None
    path: str | None = None
    branch: str | None = None

    def check(self, parsed_runs: Sequence[ParsedRun]) -> None:
        """Refuse to give one label to runs that the file tells apart."""
        distinct: dict[str, set[object]] = {
            "machine": {(each.host, each.environment.machine) for each in parsed_runs},
            "commit": {each.environment.commit for each in parsed_runs},
            "branch": {each.environment.branch for each in parsed_runs},
            "date": {each.date for each in parsed_runs},
        }
        for option, values in distinct.items():
            if getattr(self, option) and len(values) > 1:
                several = count(len(values), option, "branches" if option == "branch" else None)
                raise BadFileError(f"it has {several} of its own, so leave out --{option}")


def run_id(date: datetime, position: int, digest: str) -> str:
    """`position` orders the runs of one second, where a measured run's id has milliseconds."""
    return f"{date:%Y%m%d-%H%M%S}-{min(position, 999):03d}{digest[:DIGEST_IN_ID]}"


def _row(result: ParsedRow, path: str, scrubber: anonymous.Scrubber) -> Row:
    case, path = scrubber.name(result.case), scrubber.name(result.path) or path
    metric, unit = scrubber.name(result.metric), scrubber.name(result.unit)
    reason = result.reason and scrubber.message(result.reason)
    values, note = result.values, result.note
    if not values:
        return Row(
            case, path, result.status, reason, unit, metric=metric, reason_code=usual_code(result.status)
        )
    if result.failures:
        note = f"{result.failures} of {result.failures + len(values)} repetitions gave no value: {reason}"
    median = values[0] if len(values) == 1 else _stats.median(values)
    processes = result.processes or []
    # Values from one process share its luck, so each process counts once.
    if len(processes) > 1:
        values = [_stats.median(each) for each in processes]
    return Row(
        case,
        path,
        "ok",
        unit=unit,
        median=median,
        processes=len(processes),
        note=note,
        failures=result.failures,
        metric=metric,
        values=values,
        process_values=processes,
        noise=result.noise if len(values) == 1 and 0 < (result.noise or 0) < math.inf else None,
    )


def _distinct(results: Sequence[ParsedRow], rows: Sequence[Row], warn: Warn) -> list[Row]:
    """Of rows with one name, each later one gets a prime. They are sorted by their names in the file."""
    names = Counter((row.case, row.path, row.metric) for row in rows)
    found, taken = list(rows), Counter[tuple[str, str, str]]()
    shared = [at for at, row in enumerate(rows) if names[row.case, row.path, row.metric] > 1]
    for at in sorted(shared, key=lambda at: results[at].case):
        row = rows[at]
        taken[name := (row.case, row.path, row.metric)] += 1
        if (number := taken[name]) > 1:
            case = row.case + ("'" * (number - 1) if number < 5 else f"'{number - 1}")
            while (case, *name[1:]) in names:
                case += "'"
            names[case, row.path, row.metric], found[at] = 1, replace(row, case=case)
    if shared:
        warn(
            f"several benchmarks are named {shown(sorted({rows[at].case for at in shared}))}. "
            "They are kept apart by their order alone, so give each a name of its own"
        )
    return found


def _branch(name: str | None) -> str | None:
    """A detached head names no branch."""
    return (
        None if name in (None, "HEAD") else re.sub(r"^(refs/heads/|(refs/remotes/)?origin/)", "", name or "")
    )


def _environment(parsed: ParsedRun, overrides: Overrides, scrubber: anonymous.Scrubber) -> Environment:
    found = parsed.environment
    machine = found.machine
    if parsed.host and (not machine or scrubber.names_the_host(machine)):
        machine = anonymous.machine_label(parsed.host)
    return replace(
        found,
        machine=overrides.machine or machine,
        commit=overrides.commit or found.commit,
        branch=_branch(overrides.branch or (found.branch and scrubber.name(found.branch))),
        conditions={key: scrubber.message(text) for key, text in found.conditions.items()},
        label=found.label and scrubber.name(found.label),
        compiler=found.compiler and scrubber.name(found.compiler),
        compiler_flags=found.compiler_flags and scrubber.message(found.compiler_flags),
    )


def _digest(date: datetime | None, environment: Environment, rows: Sequence[Row]) -> str:
    """Cover what was read and not how it was saved, so that a copy in any encoding has the same digest."""
    results = sorted((r.case, r.path, r.metric, r.unit, r.status, r.median, r.values) for r in rows)
    whole = [date and date.isoformat(), environment_text.of(environment), results]
    return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


def build(parsed: ParsedRun, overrides: Overrides, source: Source, modified: datetime, warn: Warn) -> Run:
    """`modified` dates a run that has no date. It is no part of the digest, since copying changes it."""
    scrubber = _scrubber(parsed.host, tuple(parsed.paths))
    results = list(parsed.results)
    rows = _distinct(results, [_row(result, overrides.path or "", scrubber) for result in results], warn)
    renamed = (
        (row.case, result.case) for row, result in zip(rows, results, strict=True) if row.case != result.case
    )
    former = {case: first for case, given in renamed if (first := anonymous.first_name(given))}
    program = parsed.program and scrubber.program(parsed.program)
    environment = _environment(parsed, overrides, scrubber)
    date = overrides.date or parsed.date
    digest = _digest(date, environment, rows)
    run = Run(
        id=run_id(date or modified, 0, digest),
        date=(date or modified).isoformat(timespec="seconds"),
        seconds=0.0,
        environment=environment,
        settings=None,
        results=rows,
        controls=[],
        samples=[],
        source=replace(source, digest=digest, program=program, naming=NAMING, former_names=former),
    )
    return pairing.of_run(run)
