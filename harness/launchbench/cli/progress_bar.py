"""The progress of long work, on stderr: a bar on a terminal, and in a log a line for each stage."""

from rich import progress as bars

from launchbench.cli.console import err
from launchbench.support.progress import Event, Finished, Message, Notify, Progress, as_log
from launchbench.support.strings import printable

_STYLES = {"plain": "", "heading": "bold", "notice": "bold yellow", "detail": "dim"}


_noticed: set[Message] = set()


def _say(message: Message) -> None:
    """What is noticed of the machine is said once, although each step of a search notices it."""
    if message.tone in ("notice", "detail"):
        if message in _noticed:
            return
        _noticed.add(message)
    err.line(message.text, _STYLES[message.tone])


class _Bar:
    def __init__(self) -> None:
        text = bars.TextColumn("{task.description}", markup=False)
        columns = (bars.BarColumn(), bars.TimeElapsedColumn(), text)
        self._bar = bars.Progress(*columns, console=err.console, transient=True, refresh_per_second=2)

    def __call__(self, event: Event) -> None:
        match event:
            case Message():
                _say(event)
            case Progress(stage, detail, done):
                if not self._bar.task_ids:
                    self._bar.add_task("", total=1)
                    self._bar.start()
                description = printable(f"{stage}: {detail}" if detail else stage)
                self._bar.update(self._bar.task_ids[0], description=description, completed=done)
            case Finished() if self._bar.task_ids:
                self._bar.stop()
                self._bar.remove_task(self._bar.task_ids[0])


notify: Notify = _Bar() if err.console.is_terminal else as_log(_say)
