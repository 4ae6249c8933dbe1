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
from ggm.present.report.pages import as_shown, every_figure, main_figure
from ggm.present.scene.drawing import Drawing
from ggm.present.scope import scope_of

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
    scope = f"All pairs, edges or not. {scope_of(network)}"
    return write_file(path, csv_of(network.pairs, scope), inputs_of(network, None))


def write_export(result: Result, path: Location, *, layout: Any = None) -> list[Path]:
    """Write `result` in the format that the extension of `path` names. The first file is `path`."""
    extension = check_format(path, analysis_of(result).command)
    inputs = inputs_of(result, layout)
    place = check_destination(path, inputs)
    if extension in _GRAPHS:
        return _write_graphs(as_shown(result), place, extension, inputs)
    if extension in _TABLES:
        return [write_file(path, _TABLES[extension](result), inputs)]
    return [write_file(path, _figure_file(main_figure(result, layout), extension), inputs)]


def write_figures(
    result: Result, path: Location, *, layout: Any = None, show_rows: bool = False
) -> list[Path]:
    """Write each figure of the report, with its name added to that of `path`."""
    extension, inputs = check_figure_format(path), inputs_of(result, layout)
    pattern, written = check_destination(path), []
    figures = every_figure(result, layout, show_rows)
    with stage("Drawing the figures", len(figures)) as advance:
        for name, drawing in figures.items():
            content = _figure_file(drawing, extension)
            written.append(write_file(_named(pattern, name), content, inputs))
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


def _write_graphs(
    result: Any, path: Path, extension: str, inputs: tuple[Location, ...]
) -> list[Path]:
    """Networks over time get a file each, as few programs read a graph of both arrows and lines."""
    from ggm.present.export.graphs import graph_file

    (_, first), *rest = getattr(result, "networks", {"": result}).items()
    networks = {path: first} | {_named(path, name): network for name, network in rest}
    return [write_file(to, graph_file(part, extension), inputs) for to, part in networks.items()]


def _named(path: Path, name: str) -> Path:
    return path.with_stem(f"{path.stem}-{name}")


def _figure_file(drawing: Drawing, extension: str) -> bytes:
    if extension == "svg":
        return to_svg(drawing).encode()
    from ggm.present.render.painter import painted_file

    return painted_file(drawing, extension)
