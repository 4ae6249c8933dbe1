"""Exports, chosen by the file's extension."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ggm.errors import InputError
from ggm.present.document import analysis_of, json_document
from ggm.present.files import Location, check_destination, inputs_of, write_file
from ggm.present.spreadsheets import csv_file, workbook_file
from ggm.result import Result
from ggm.settings import COMMAND_OPTIONS

__all__ = ["FORMATS", "check_format", "json_document", "write_export"]


@dataclass(frozen=True)
class _Request:
    result: Result
    extension: str
    layout: Any


def _graph(request: _Request) -> bytes:
    from ggm.present.graphs import graph_file

    result: Any = request.result
    return graph_file(getattr(result, "network", result), request.extension)


def _figure(request: _Request) -> bytes:
    from ggm.present.figures import figure_file

    return figure_file(request.result, request.extension, request.layout)


_EVERY = tuple(COMMAND_OPTIONS)

# Each extension's writer, and the commands whose results have that form.
FORMATS: dict[str, tuple[Callable[[_Request], bytes], tuple[str, ...]]] = {
    "csv": (lambda request: csv_file(request.result), _EVERY),
    "xlsx": (lambda request: workbook_file(request.result), _EVERY),
    "json": (lambda request: f"{json_document(request.result)}\n".encode(), _EVERY),
    "graphml": (_graph, ("network",)),
    "gexf": (_graph, ("network",)),
    "svg": (_figure, _EVERY),
    "png": (_figure, _EVERY),
    "pdf": (_figure, _EVERY),
}


def check_format(path: Location, command: str) -> str:
    """The extension of `path`, or a refusal if a result of `command` has no such export."""
    extension = Path(path).suffix.lower().removeprefix(".")
    offered = [name for name, (_, commands) in FORMATS.items() if command in commands]
    if extension in offered:
        return extension
    cause = (
        f"a result of {command} is not one graph"
        if extension in FORMATS
        else "its extension names no format"
    )
    choices = ", ".join(f".{name}" for name in offered[:-1])
    raise InputError(
        f"Cannot export to '{Path(path).name}': {cause}. Use {choices} or .{offered[-1]}."
    )


def write_export(
    result: Result, path: Location, *, layout: Any = None, show_rows: bool = False
) -> Path:
    """Write `result` in the format that the extension of `path` names.

    No export holds a row of the data, so `show_rows` changes none.
    """
    extension = check_format(path, analysis_of(result).command)
    inputs = inputs_of(result, layout)
    check_destination(path, inputs)
    write, _ = FORMATS[extension]
    return write_file(path, write(_Request(result, extension, layout)), inputs)
