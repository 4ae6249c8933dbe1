"""The command line that gives a result again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ggm.analysis.result import Result
from ggm.core.commands import COMMAND_OPTIONS, default_for
from ggm.core.settings import ORDINAL_KINDS, flag
from ggm.core.wording import joined, quoted
from ggm.data.request import Request
from ggm.present.text import printable

# These change how fast a result comes, not what it is.
_WORKERS = ("jobs", "scheduler")
# These are settled, or can be changed, after the table is read.
_SETTLED = (
    *("correlation", "method", "missing", "subject", "time"),
    *("permutations", "bootstrap", "seed"),
)
_FILES = {
    "groups": "Save the groups as groups.csv, with the columns variable and group.",
    "samples": "Save the sample sheet as samples.csv.",
}


@dataclass(frozen=True)
class Command:
    """A quoted shell command, and what must be in place for it to run."""

    words: tuple[str, ...]
    advice: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        return " ".join(self.words)


def reproduce(result: Result, layout: Any = None, show_rows: bool = False) -> Command:
    """The command that gave `result`, or the larger result that it is a part of."""
    request = result.source
    assert isinstance(request, Request)
    shown = [*_layout_flag(layout), *["--show-rows"] * show_rows]
    if request.sha256 is None and request.name.startswith("demo"):
        return Command(("ggm", "demo", *shown))
    settings, advice = _settings(result, request), []
    data = () if settings["variables"] else request.files or (request.name,)
    if not {Path(name).name for name in data} <= {Path(path).name for path in request.paths}:
        data = request.files or ("data.csv",)
        advice.append(f"The data did not come from a file: first save them as {joined(data)}.")
    for name, saving in _FILES.items():
        if isinstance(settings[name], str | PathLike):
            settings[name] = Path(settings[name]).name
        elif settings[name] is not None:
            settings[name] = f"{name}.csv"
            advice.append(saving)
    if isinstance(layout, Mapping):
        advice.append("Save the positions from this report as layout.json.")
    pair = [getattr(result, end) for end in "xy"] if request.command == "pair" else []
    flags = [*_flags(request.command, settings), *shown]
    arguments = [quoted(word) for word in (*data, *pair)]
    dashed = any(word.startswith("-") for word in (*data, *pair))
    words = [*flags, "--", *arguments] if dashed else [*arguments, *flags]
    return Command(("ggm", request.command, *map(printable, words)), tuple(advice))


def _settings(result: Any, request: Request) -> dict[str, Any]:
    """What was asked for, with each `auto` as what it became wherever that says the same."""
    settings = request.settings.as_dict()
    if result.command == request.command:
        # Groups, blocks and canonical tests each have a say in the test, so no one word repeats it.
        one_plan = request.command == "pair" or (
            settings["x"] is None and request.command != "compare"
        )
        settled = (*_SETTLED, "test", "cluster") if one_plan else _SETTLED
        settings |= {name: result.settings[name] for name in settled}
        if result.settings["test"] == "neighbours" != settings["test"]:
            settings["method"] = request.settings.method  # naming the inverse would change the test
    if settings["correlation"] not in ORDINAL_KINDS:
        settings["ordinal"] = None
    if settings["between"] is not None and result.command == "compare":
        settings["between"] = result.groups
    return settings


def _flags(command: str, settings: Mapping[str, Any]) -> Iterator[str]:
    for name in COMMAND_OPTIONS[command]:
        value = settings[name]
        if name in _WORKERS or value is None:
            continue
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, bool):
                yield flag(name if item else f"no_{name}")
            elif item != default_for(command, name):
                text = str(item).removesuffix(".0") if isinstance(item, float) else str(item)
                yield f"{flag(name)}={quoted(text)}"


def _layout_flag(layout: Any) -> list[str]:
    if layout is None:
        return []
    if isinstance(layout, str | PathLike):
        return [f"--layout={quoted(Path(layout).name)}"]
    return ["--layout=layout.json"]
