"""One run of a build, whatever the subject is."""

from launchbench.core.runs import Run
from launchbench.experiments.ab import program_subject
from launchbench.measure import session
from launchbench.support.progress import Notify


def measure(request: session.Request, notify: Notify) -> Run:
    return (program_subject.measure if request.build.programs else session.measure)(request, notify)
