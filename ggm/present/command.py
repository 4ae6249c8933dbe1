"""The command line that gives a result again."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from ggm.present.document import analysis_of, public_settings
from ggm.present.layout import LAYOUTS
from ggm.result import Result
from ggm.settings import COMMAND_OPTIONS, default_for, flag, takes_list

# These change how fast a result comes, not what it is.
_WORKERS = ("jobs", "scheduler")


@dataclass(frozen=True)
class Command:
    """A quoted shell command, and what must be in place for it to run."""

    words: tuple[str, ...]
    advice: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        return " ".join(self.words)


def reproduce(result: Result, layout: Any = None, show_rows: bool = False) -> Command:
    """Every choice that is not a default is spelt out, each `auto` as what it became."""
    result = analysis_of(result)
    shown = [*_layout_flag(layout), *["--show-rows"] * show_rows]
    if result.source.sha256 is None and result.source.name.startswith("demo"):
        return Command(tuple(map(_quoted, ["ggm", "demo", *shown])))
    settings, advice = _settings(result), []
    data = result.source.name
    if data not in {Path(path).name for path in result.source.paths}:
        data = "data.csv"
        advice.append("The data did not come from a file: first save them as data.csv.")
    if not isinstance(settings.get("groups"), str | None):
        settings["groups"] = "groups.csv"
        advice.append("Save the groups as groups.csv, with the columns variable and group.")
    if isinstance(layout, Mapping):
        advice.append("Save the positions from this report as layout.json.")
    pair = [str(getattr(result, end)) for end in "xy"] if result.command == "pair" else []
    flags = [*_flags(result.command, settings), *shown]
    arguments = [data, *pair]
    dashed = any(word.startswith("-") for word in arguments)
    words = [*flags, "--", *arguments] if dashed else [*arguments, *flags]
    return Command(tuple(map(_quoted, ["ggm", result.command, *words])), tuple(advice))


def _settings(result: Any) -> dict[str, Any]:
    settings = public_settings(result)
    if stability := getattr(result, "stability", None):
        settings["bootstrap"] = stability.n_draws
    # Where parts of a result used different tests, each must have chosen its own.
    parts = (getattr(result, "cca", None), getattr(result, "link", None))
    if any(part and part.settings.test != settings["test"] for part in parts):
        settings["test"] = "auto"
    return settings


def _flags(command: str, settings: Mapping[str, Any]) -> Iterator[str]:
    for name in COMMAND_OPTIONS[command]:
        value = settings.get(name)
        if name in _WORKERS or value is None:
            continue
        if takes_list(name):
            yield from (f"{flag(name)}={item}" for item in _list_items(value))
        elif value != default_for(command, name):
            yield f"{flag(name)}={_number_or_text(value)}"


def _list_items(value: Any) -> list[str]:
    """One comma-separated value, or one for each item where a comma or a space would be lost."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [_number_or_text(value)]
    items = [_number_or_text(item) for item in value]
    plain = all("," not in item and item == item.strip() for item in items)
    return [",".join(items)] if plain else items


def _number_or_text(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return str(int(value) if whole or isinstance(value, Integral) else value)


def _layout_flag(layout: Any) -> list[str]:
    if layout is None:
        return []
    if isinstance(layout, str | PathLike):
        return [f"--layout={layout if layout in LAYOUTS else Path(layout).name}"]
    return ["--layout=layout.json"]


def _quoted(word: str) -> str:
    """Quote a flag's value alone, which reads better than quoting the whole word."""
    name, equals, value = word.partition("=")
    if equals and shlex.quote(name) == name and name.startswith("--"):
        return f"{name}={shlex.quote(value)}"
    return shlex.quote(word)
