"""The command line. Nothing here imports numpy before a command runs, so help is instant."""

import atexit
import gc
import io
import os
import sys

import click

from ggm.cli import cca, check, compare, demo, network, pair
from ggm.cli.progress import showing_progress
from ggm.version import VERSION


@click.group(
    commands=[module.command for module in (network, cca, pair, compare, check, demo)],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, message="ggm %(version)s")
def app() -> None:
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
    try:
        # A glob names columns, so it must not be expanded to file names.
        app(prog_name="ggm", windows_expand_args=False)
    except SystemExit as end:
        if not end.code:
            _finish_compiling()
        raise


def _finish_compiling() -> None:
    """A run that had to compile goes on to the other kernels, so that it is the only one."""
    compiled = sys.modules.get("ggm.compiled")  # a run that needed none must not load numba
    if not (compiled and compiled.has_stored_new_code()) or os.environ.get("GGM_COMPILE_LAZILY"):
        return
    from ggm.rehearsal import compile_everything

    click.echo(
        "The results are complete. Compiling the other methods, so that no later run has to. "
        "That takes up to a minute; Ctrl-C skips it.",
        err=True,
    )
    try:
        with showing_progress():
            compile_everything()
    except KeyboardInterrupt:
        pass
    except OSError as error:  # a full disk must not fail a finished analysis
        click.echo(f"The compiled code could not be stored: {error.strerror}.", err=True)
