"""The command line. Nothing here imports numpy before a command runs, so help is instant."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from ggm.cli import cca, check, compare, demo, network, pair
from ggm.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (network, cca, pair, compare, check, demo):
    app.command()(module.command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ggm {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Partial-correlation networks with tested edges, and a report to explore them.

    Try `ggm demo`, then `ggm network DATA`.
    """


def main() -> None:
    # Imports make many objects and no garbage; searching them is a fifth of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name that the terminal cannot show must not cost the result.
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="ggm")
