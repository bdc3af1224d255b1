"""A run as one chart, which is stored beside it."""

from pathlib import Path

from launchbench.core import run_text
from launchbench.core.runs import Run
from launchbench.report.charts import headline, output, overhead, panels, snapshot


def save(run: Run, file: Path, *, everything: bool) -> None:
    """A run with nothing to rank gets the chart of every row."""
    newest = snapshot.of([run])
    chart = None if everything else headline.chart(newest)
    chart = chart or overhead.whole_chart(panels.of(newest), newest.skipped())
    output.save(chart, run.environment, [run_text.provenance(run)], file)
