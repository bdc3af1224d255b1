"""Two or more sides, measured in turns and compared."""

from collections.abc import Sequence

from launchbench.core.settings.config import Config
from launchbench.experiments.ab import by_instructions, in_turns, program_subject
from launchbench.experiments.ab.experiment import AbResult
from launchbench.measure import session
from launchbench.measure.build import Build
from launchbench.support.progress import Notify


def compare(sides: Sequence[Build], request: session.Request, config: Config, notify: Notify) -> AbResult:
    """Judge each side against the first. The request's own build is not used."""
    if any(side.programs for side in sides):
        return program_subject.compare(sides, request, config, notify)
    if request.metric == session.Metric.INSTRUCTIONS:
        return by_instructions.compare(sides, request, config, notify)
    return in_turns.compare(sides, request, config, notify)
