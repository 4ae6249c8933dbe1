"""`ggm pair`"""

from typing import Annotated, Any

import typer

import ggm
from ggm.cli.options import Data, command_line
from ggm.cli.output import Output, report_name, run

Column = Annotated[str, typer.Argument(help="The name of a column.", show_default=False)]


@command_line("pair")
def command(data: Data, x: Column, y: Column, output: Output, options: dict[str, Any]) -> None:
    """One pair under chosen controls (default: every other column)."""
    report = report_name(data, "pair")
    run("pair", lambda: ggm.partial_correlation(data, x, y, **options), output, report)
