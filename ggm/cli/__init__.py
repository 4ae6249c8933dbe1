"""The command line. Nothing here imports numpy before a command runs, so help is instant."""

import atexit
import gc
import io
import sys

import click

from ggm.cli.commands import cca, check, compare, demo, dynamics, network, pair, plan
from ggm.core.wording import on_command_line
from ggm.version import VERSION


@click.group(
    commands=[network, dynamics, cca, pair, compare, plan, check, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, message="ggm %(version)s")
@click.pass_context
def app(context: click.Context) -> None:
    """Partial-correlation networks with tested edges, and a report to explore them.

    Try `ggm demo`, then `ggm network DATA`.
    """
    context.with_resource(on_command_line())


def main() -> None:
    # Imports make many objects and no garbage; searching them is a fifth of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name that the terminal cannot show must not cost the result.
            stream.reconfigure(errors="backslashreplace")
    # A glob names columns, so it must not be expanded to file names.
    try:
        app(prog_name="ggm", windows_expand_args=False)
    except OSError as error:  # from printing help, since a command answers for its own output
        sys.exit(f"Error: {error.strerror}.")
