"""A run as one chart, which is stored beside it."""

from pathlib import Path

from launchbench import wording
from launchbench.charts import output, overhead, panels, snapshot
from launchbench.model import Run


def save(run: Run, file: Path) -> None:
    newest = snapshot.of([run])
    chart = overhead.whole_chart(panels.of(newest), newest.skipped())
    output.save(chart, run.environment, [wording.provenance(run)], file)
