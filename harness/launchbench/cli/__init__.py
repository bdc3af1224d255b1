"""The command line. Each file in commands/ has an `app`, whose commands parse, call and print."""

import importlib
import pkgutil
import signal
import sys

import typer
from rich.text import Text

from launchbench import wording
from launchbench.cli import commands
from launchbench.cli.common import err
from launchbench.errors import CommandError, MeasureError

app = typer.Typer(
    help="Measure what each layer between your code and the CUDA driver costs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{_module.name}").app)


def main() -> None:
    # These unwind as Ctrl-C does, which ends the worker and removes partial files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        app(prog_name="launchbench")
    except (CommandError, OSError) as error:
        err.print(Text.assemble(("error: ", "bold red"), wording.printable(str(error))))
        sys.exit(error.exit_code if isinstance(error, CommandError) else MeasureError.exit_code)
