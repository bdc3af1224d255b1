"""The options of the commands that start workers. The others start sooner without their imports."""

from typing import Annotated

import typer

from launchbench.probe import DriverChoice

DriverOption = Annotated[DriverChoice, typer.Option(help="auto uses the null driver where there is no GPU.")]
