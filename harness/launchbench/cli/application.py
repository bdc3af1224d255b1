"""The root of the command line, which finds the commands and turns failures into exit codes."""

import gc
import importlib
import pkgutil
import signal
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from launchbench.cli import commands, streams
from launchbench.cli.console import print_error
from launchbench.support.errors import CommandError, MeasureError


class _Commands(TyperGroup):
    """Imports only the command that is asked for, so that it starts sooner."""

    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        names = self.list_commands(ctx)
        # For a misspelt name Typer suggests one of those that are loaded.
        for name in [cmd_name] if cmd_name in names else names:
            alone = typer.Typer(add_completion=False, rich_markup_mode=self.rich_markup_mode)
            alone.command(name)(importlib.import_module(f"{commands.__name__}.{name}").command)
            self.commands[name] = typer.main.get_command(alone)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Click would cut each summary to one line."""
        helps = {name: self.get_command(ctx, name).help for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(name, text.split("\n\n")[0]) for name, text in helps.items()])


app = typer.Typer(
    cls=_Commands,
    help="Measure what each layer between your code and the CUDA driver costs.",
    no_args_is_help=True,
    # Rich's help would take [subject] for markup, and is coloured in some CI pipes.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # Slow to import.

        print("launchbench", version("launchbench"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports and histories make many objects and little garbage, which the default would search too often.
    gc.set_threshold(200_000)
    # These unwind as Ctrl-C does, which ends the worker and removes partial files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        with streams.tolerant():
            app(prog_name="launchbench")
    except (CommandError, OSError) as error:
        print_error(str(error))
        sys.exit(error.exit_code if isinstance(error, CommandError) else MeasureError.exit_code)
    except Exception as error:  # Python would exit with 1, which means a regression.
        if isinstance(error, MemoryError):
            print_error("there is not enough memory for this")
        else:
            print_error(f"{traceback.format_exc()}This is a fault of launchbench, and no verdict.")
        sys.exit(MeasureError.exit_code)
    finally:
        gc.freeze()  # Nor need the interpreter search them as it exits.
