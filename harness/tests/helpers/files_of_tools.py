import itertools
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from commands import Commands
from typer.testing import CliRunner

from launchbench.cli import app


class Imports(Commands):
    """Writes other tools' files, of nights that are counted from the start of 2026, with 1% of noise."""

    def __init__(self):
        self._numbers, self._random = itertools.count(), random.Random(1)

    def warnings(self, *arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--store", "store"]).stderr

    def _file(self, document):
        (file := Path(f"{next(self._numbers)}.json")).write_text(json.dumps(document))
        return file

    def _date(self, night):
        return (datetime(2026, 1, 1, 23, 50, tzinfo=UTC) + timedelta(days=night)).isoformat()

    def gbench(self, night, times, **context):
        rows = [
            {"name": name, "family_index": family, "real_time": time * self._random.gauss(1, 0.01)}
            for family, (name, time) in enumerate(times.items() if isinstance(times, dict) else times)
            for _ in range(5)
        ]
        return self._file(
            {"context": {"date": self._date(night), "host_name": "rig", **context}, "benchmarks": rows}
        )

    def pytest(self, night, times, **commit_info):
        rows = [
            {
                "name": name.rpartition("::")[2],
                "fullname": name,
                "stats": {"median": time * self._random.gauss(1e-9, 1e-11)},
            }
            for name, time in times.items()
        ]
        machine = {"node": "rig", "python_version": "3.12.1"}
        return self._file(
            {
                "machine_info": machine,
                "commit_info": commit_info,
                "datetime": self._date(night),
                "benchmarks": rows,
            }
        )
