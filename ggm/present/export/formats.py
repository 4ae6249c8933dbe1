"""Exports, chosen by the file's extension."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ggm.analysis.result import Result
from ggm.core.errors import InputError
from ggm.core.progress import stage
from ggm.present.document import analysis_of, json_pieces
from ggm.present.export.spreadsheets import csv_file, csv_of, workbook_file
from ggm.present.files import Content, Location, check_destination, inputs_of, write_file
from ggm.present.render.svg import to_svg
from ggm.present.report.pages import every_figure, main_figure, whole
from ggm.present.scene.drawing import Drawing

_TABLES: dict[str, Callable[[Result], Content]] = {
    "csv": csv_file,
    "xlsx": workbook_file,
    "json": json_pieces,
}
_GRAPHS = ("graphml", "gexf")
_FIGURES = ("svg", "png", "pdf")
FORMATS = (*_TABLES, *_GRAPHS, *_FIGURES)


def check_format(path: Location, command: str) -> str:
    """The extension of `path`, or a refusal if a result of `command` has no such export."""
    offered = FORMATS if command in ("network", "dynamics") else (*_TABLES, *_FIGURES)
    return _extension(path, offered, f"a result of {command} is not one graph")


def check_figure_format(path: Location) -> str:
    return _extension(path, _FIGURES, "that is no format for figures")


def check_pairs_format(path: Location, command: str) -> None:
    if command != "network" or Path(path).suffix.lower() != ".csv":
        raise InputError("`--export-pairs` writes a .csv file, and only for a network.")


def write_pairs(network: Any, path: Location) -> Path:
    return write_file(path, csv_of(network.pairs), inputs_of(network, None))


def write_export(result: Result, path: Location, *, layout: Any = None) -> Path:
    """Write `result` in the format that the extension of `path` names."""
    extension = check_format(path, analysis_of(result).command)
    inputs = inputs_of(result, layout)
    check_destination(path, inputs)
    return write_file(path, _content(result, extension, layout), inputs)


def write_figures(
    result: Result, path: Location, *, layout: Any = None, show_rows: bool = False
) -> list[Path]:
    """Write each figure of the report, with its name added to that of `path`."""
    extension, inputs = check_figure_format(path), inputs_of(result, layout)
    pattern, written = check_destination(path), []
    figures = every_figure(result, layout, show_rows)
    with stage("Drawing the figures", len(figures)) as advance:
        for name, drawing in figures.items():
            place = pattern.with_stem(f"{pattern.stem}-{name}")
            written.append(write_file(place, _figure_file(drawing, extension), inputs))
            advance(1)
    return written


def _extension(path: Location, offered: tuple[str, ...], unsuited: str) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension in offered:
        return extension
    cause = unsuited if extension in FORMATS else "its extension names no format"
    choices = ", ".join(f".{name}" for name in offered[:-1])
    raise InputError(
        f"Cannot export to '{Path(path).name}': {cause}. Use {choices} or .{offered[-1]}."
    )


def _content(result: Any, extension: str, layout: Any) -> Content:
    if extension in _TABLES:
        return _TABLES[extension](result)
    if extension in _GRAPHS:
        from ggm.present.export.graphs import graph_file

        return graph_file(whole(result), extension)
    return _figure_file(main_figure(result, layout), extension)


def _figure_file(drawing: Drawing, extension: str) -> bytes:
    if extension == "svg":
        return to_svg(drawing).encode()
    from ggm.present.render.painter import painted_file

    return painted_file(drawing, extension)
