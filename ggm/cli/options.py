"""Flags, generated from the one table of options."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ggm.cli.output import OUTPUT_FLAGS, Output, run
from ggm.core.commands import COMMAND_OPTIONS, TOPICS, default_for, meaning_for, words_for
from ggm.core.settings import OPTIONS, flag

if TYPE_CHECKING:
    from ggm.analysis.result import Result

_DATA = (
    "DATA is a CSV, TSV, Excel, SPSS, Stata, SAS, Parquet, NumPy, Matrix Market, GEO, h5ad or rds "
    "file, or - for standard input. Several files are one subject each."
)


class _Command(click.Command):
    """A command whose help lists its flags by topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        rows = {flag.name: flag.get_help_record(ctx) for flag in flags}
        topics = {**TOPICS, "Output": [name for name in rows if name not in OPTIONS]}
        for topic, names in topics.items():
            if listed := [row for name in names if (row := rows.get(name))]:
                with formatter.section(topic):
                    formatter.write_dl(listed, col_max=22)


def command_line(*arguments: str) -> Callable[[Callable[..., "Result"]], click.Command]:
    """Make a command of an analysis that takes the `arguments` and then its options by name."""

    def decorate(analyse: Callable[..., "Result"]) -> click.Command:
        command = analyse.__name__
        names = COMMAND_OPTIONS.get(command, ())

        def call(**given: Any) -> None:
            values = [given.pop(name) for name in arguments]
            options = {name: _value(name, given.pop(name)) for name in names}
            data = values[0] if values else ()
            files = (*data, options.get("groups"), options.get("samples"), given["layout"])
            output = Output(**given, inputs=tuple(filter(None, files)))
            run(command, partial(analyse, *values, **options), output, data)

        flags = [_setting_flag(command, name) for name in names]
        leading = (
            click.Argument([n], nargs=-1 if n == "data" else 1, required=command != "plan")
            for n in arguments
        )
        params = [*leading, *flags, *OUTPUT_FLAGS]
        meaning = f"{analyse.__doc__}\n\n    {_DATA}" if arguments else analyse.__doc__
        return _Command(command, callback=call, params=params, help=meaning)

    return decorate


def _setting_flag(command: str, name: str) -> click.Option:
    """Values stay text here: `make_settings` checks them, as it does for Python."""
    option, default = OPTIONS[name], default_for(command, name)
    choices = words_for(command, name) + ("N",) * (option.number is not None)
    meaning = meaning_for(command, name).replace("`", "") + (
        f" [default: {default}]" if default else ""
    )
    if option.kind == "switch":
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], help=meaning, default=None)
    shown = option.placeholder or "|".join(choices)
    return click.Option([flag(name)], help=meaning, metavar=shown, multiple=option.is_repeatable)


def _value(name: str, given: str | tuple[str, ...] | None) -> Any:
    """A repeatable flag that is given once is one comma-separated string, as in Python."""
    if not isinstance(given, tuple):
        return given
    # In a list, a comma would be part of a code.
    if len(given) < 2 or OPTIONS[name].kind == "codes":
        return ",".join(given) if given else None
    return list(given)
