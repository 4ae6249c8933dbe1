"""A result as plain data, and as strict JSON."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from ggm.analysis.result import Result
from ggm.core.commands import COMMAND_OPTIONS
from ggm.present.scope import scope_of
from ggm.present.text import printable
from ggm.version import VERSION

_OF_NOTES = ("kind", "message", "columns", "serious")


def json_pieces(result: Result) -> Iterator[bytes]:
    """The whole result as one line of UTF-8. A missing number is null, and no path appears."""
    source = result.source
    document = {
        "version": VERSION,
        "command": analysis_of(result).command,
        "source": {
            "name": printable(source.name),
            "sha256": source.sha256,
            "encoding": source.encoding,
        },
        "n_samples": result.n_samples,
        "scope": scope_of(result),
        "settings": public_settings(result),
        "notes": [{name: getattr(note, name) for name in _OF_NOTES} for note in result.notes],
    }
    yield from _pieces(document | result.contents() | {"roles": result.roles})
    yield b"\n"


def analysis_of(result: Any) -> Result:
    """`result`, or for a link between blocks, which has no command of its own, its CCA."""
    analysis: Result = result if result.command in COMMAND_OPTIONS else result.cca
    return analysis


def public_settings(result: Result) -> dict[str, Any]:
    """The settings of the result's command, without anything that locates the user's machine."""
    result = analysis_of(result)
    settings = result.settings.as_dict()
    # The CCA inside a network takes its controls from the network, not from an option.
    if settings["given"] is None and result.command == "cca":
        settings["given"] = getattr(result, "given", None) or None
    for name in ("groups", "samples"):
        if isinstance(settings[name], str | PathLike):
            settings[name] = printable(Path(settings[name]).name)
    if not isinstance(settings["samples"], str | None):
        # A sample sheet holds rows of data, which no export does.
        settings["samples"] = "samples.csv"
    wanted = {*COMMAND_OPTIONS[result.command], *(n for n in "xy" if settings[n] is not None)}
    return {name: value for name, value in settings.items() if name in wanted - {"scheduler"}}


def flat_table(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with a named index as its first column."""
    return table.reset_index() if any(table.index.names) else table


def to_json(value: Any) -> str:
    return _encoded(value).decode()


def _pieces(value: Any) -> Iterator[bytes]:
    """Matrices go row by row: whole, they take gigabytes and freeze the progress bar."""
    if isinstance(value, Result):
        yield from _pieces(_plain(value))
    elif isinstance(value, dict) and value:
        for at, (name, item) in enumerate(value.items()):
            yield (b"," if at else b"{") + _encoded(str(name)) + b":"
            yield from _pieces(item)
        yield b"}"
    elif isinstance(value, np.ndarray) and value.ndim == 2 and len(value):
        yield from ((b"," if at else b"[") + _encoded(row) for at, row in enumerate(value))
        yield b"]"
    else:
        yield _encoded(value)


def _encoded(value: Any) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return orjson.dumps(value, default=_plain, option=options | orjson.OPT_PASSTHROUGH_DATACLASS)


def _plain(value: Any) -> Any:
    if isinstance(value, Result):
        return {"n_samples": value.n_samples, **value.contents()}
    if isinstance(value, pd.DataFrame):
        table = flat_table(value)
        names = [str(name) for name in table.columns]
        columns = (column.tolist() for _, column in table.items())
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(value, np.ndarray):
        # orjson writes numeric arrays itself, but only those laid out row by row.
        return value.tolist() if value.flags.c_contiguous else np.ascontiguousarray(value)
    if isinstance(value, pd.Series | Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, Iterable):
        return list(value)
    return None if value is pd.NA else str(value)
