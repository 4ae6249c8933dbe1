"""What was asked of a table, spelt as a command line can ask it again."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ggm.core.commands import COMMAND_OPTIONS
from ggm.core.settings import OPTIONS, Settings
from ggm.core.wording import Phrase, option
from ggm.data.choose import cluster_columns
from ggm.data.declared import spelt_codes
from ggm.data.finder import ColumnFinder
from ggm.data.table import Column, Source


@dataclass(frozen=True, kw_only=True)
class Request(Source):
    """A source, with the `command` that read it and that command's `settings`, spelt as text."""

    command: str
    settings: Settings = field(repr=False, compare=False)
    columns: tuple[Column, ...] = field(default=(), repr=False, compare=False)


def leaving_out(source: Source, names: Collection[str], reason: Phrase, undo: str) -> Source:
    """`source` with these columns shown as unused, for a model that cannot take them."""
    if not isinstance(source, Request):
        return source
    columns = (
        c._replace(role="unused", reason=reason, undo=undo) if c.name in names else c
        for c in source.columns
    )
    return replace(source, columns=tuple(columns))


def spelt_as_text(settings: Settings, finder: ColumnFinder, command: str) -> Settings:
    """`settings` without the positions, mappings and iterators that only Python can give.

    The table is prepared from these, so a command that repeats them cannot mean anything else.
    """
    spelt: dict[str, Any] = {}
    for name in COMMAND_OPTIONS[command]:
        value, kind = settings[name], OPTIONS[name].kind
        if value is None or isinstance(value, str):
            continue
        if kind == "columns":
            spelt[name] = finder.spelt(value, option(name))
        elif name == "cluster":
            spelt[name] = ",".join(cluster_columns(finder, value))
        elif kind == "column":
            spelt[name] = finder.one(value, option(name))
        elif kind == "codes":
            spelt[name] = spelt_codes(value, finder, option(name))
    return replace(settings, **spelt)
