"""Flags, generated from the one table of options."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

import typer

from ggm.cli.output import Output
from ggm.settings import (
    COMMAND_OPTIONS,
    OPTIONS,
    default_for,
    flag,
    meaning_for,
    takes_list,
    words_for,
)

Data = Annotated[
    str,
    typer.Argument(
        help="A CSV, TSV, Excel, SPSS, Stata, SAS or Parquet file, or - for standard input.",
        show_default=False,
    ),
]

_OUTPUT_FLAGS = [field for field in fields(Output) if field.name != "inputs"]


def command_line(command: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a function the flags of `command` in place of its `output` and `options` parameters."""
    names = COMMAND_OPTIONS.get(command, ())

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        def call(**given: Any) -> None:
            options = {name: _single(given.pop(name)) for name in names}
            output = {field.name: given.pop(field.name) for field in _OUTPUT_FLAGS}
            inputs = tuple(filter(None, (given.get("data"), options.get("groups"))))
            function(**given, output=Output(**output, inputs=inputs), options=options)

        *arguments, _, _ = inspect.signature(function).parameters.values()
        flags = [_setting_flag(command, name) for name in names]
        flags += [_keyword(field.name, field.type, field.default) for field in _OUTPUT_FLAGS]
        call.__signature__ = inspect.Signature([*arguments, *flags])  # type: ignore[attr-defined]
        call.__annotations__ = {item.name: item.annotation for item in [*arguments, *flags]}
        call.__name__, call.__doc__ = command, function.__doc__
        return call

    return decorate


def _setting_flag(command: str, name: str) -> inspect.Parameter:
    """Values stay text here: `make_settings` checks them, as it does for Python."""
    metadata, default = OPTIONS[name].metadata, default_for(command, name)
    choices = words_for(command, name) + ("N",) * (metadata["number"] is not None)
    meaning = meaning_for(command, name) + (f" [default: {default}]" if default else "")
    shown = metadata["shown"] or "|".join(choices)
    option = typer.Option(flag(name), help=meaning, metavar=shown, show_default=False)
    kind = list[str] | None if takes_list(name) else str | None
    return _keyword(name, Annotated[kind, option], None)


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value
