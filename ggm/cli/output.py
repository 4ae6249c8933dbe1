"""Run an analysis and deliver it: summary, notes, report and exports, or one plain refusal."""

import glob
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from click import Option

from ggm.cli.progress import showing_progress
from ggm.cli.terminal import Terminal
from ggm.core.errors import InputError
from ggm.core.notes import note_lines
from ggm.core.progress import stage
from ggm.present.files import check_destination, input_mark, stem_of

if TYPE_CHECKING:
    from ggm.analysis.result import Result

_FAILED, _REFUSED, _INTERRUPTED = 1, 2, 130

OUTPUT_FLAGS = (
    Option(["-o", "--output", "report"], metavar="FILE", help="Where the HTML report goes."),
    Option(["--no-report"], is_flag=True, help="Write no report."),
    Option(["--open"], is_flag=True, help="Open the report in a browser."),
    Option(
        ["--export"],
        multiple=True,
        metavar="FILE",
        help="Also write .csv, .xlsx, .json, .graphml, .gexf, .svg, .png or .pdf. Repeatable.",
    ),
    Option(
        ["--export-figures"],
        metavar="FILE",
        help="Write every figure: a.pdf gives a-network.pdf, a-centrality.pdf and so on.",
    ),
    Option(["--export-pairs"], metavar="FILE", help="Write every pair, edge or not, as .csv."),
    Option(["--json"], is_flag=True, help="Print one JSON document in place of the summary."),
    Option(["--layout"], metavar="NAME|FILE", help="force, circle, groups, blocks or positions."),
    Option(["--show-rows"], is_flag=True, help="Draw single rows as points, not as a density."),
)


@dataclass(frozen=True)
class Output:
    """The values of `OUTPUT_FLAGS`, and the input files that no output may replace."""

    report: str | None
    no_report: bool
    open: bool
    export: tuple[str, ...]
    export_figures: str | None
    export_pairs: str | None
    json: bool
    layout: str | None
    show_rows: bool
    inputs: tuple[str, ...]


def run(command: str, analyse: Callable[[], "Result"], output: Output, data: Sequence[str]) -> None:
    terminal = Terminal()
    try:
        with showing_progress(), stage("Analysing"):
            report = _report_path(output, _default_report(command, data))
            _check_destinations("network" if command == "demo" else command, output, report)
            result = analyse()
            summary = None if output.json else result.summary()
        # The findings come before the files, which can be slow or fail.
        if summary:
            terminal.say(summary)
        for line in note_lines(result.notes):
            terminal.say(line, aside=True)
        for line in _write_files(result, output, report):
            terminal.say(line, aside=output.json)
        if output.json:
            terminal.send(_json(result))
    except InputError as refusal:
        _stop(f"Error: {refusal}", _REFUSED)
    except MemoryError:
        _stop("Error: Out of memory. Choose fewer columns with --columns.", _REFUSED)
    except KeyboardInterrupt:
        _stop("Stopped.", _INTERRUPTED)
    if output.open and report:
        import webbrowser

        webbrowser.open(report.resolve().as_uri())
    if terminal.failure:
        _stop(f"Error: Standard output is incomplete: {terminal.failure}.", _FAILED)


def _default_report(command: str, files: Sequence[str]) -> Path | None:
    """reports/<name>.html for a network, and reports/<name>-<command>.html for the rest."""
    if command in ("check", "demo"):
        return None if command == "check" else Path("reports/demo.html")
    stem = "study" if not files else "stdin" if files[0] == "-" else stem_of(files[0])
    stem += f"-and-{len(files) - 1}-more" * (len(files) > 1)
    return Path("reports", f"{stem}.html" if command == "network" else f"{stem}-{command}.html")


def _report_path(output: Output, default: Path | None) -> Path | None:
    if output.no_report and (output.report or output.open):
        raise InputError("--no-report contradicts -o and --open. Give one or the other.")
    if output.report:
        return Path(output.report)
    if output.open and default is None:
        raise InputError("--open needs a report. Say where it goes with -o.")
    return None if output.no_report else default


def _check_destinations(command: str, output: Output, report: Path | None) -> None:
    """Refuse now what would otherwise fail after a long fit."""
    from ggm.present.export.formats import (
        FORMATS,
        check_figure_format,
        check_format,
        check_pairs_format,
    )
    from ggm.present.scene.layout import check_layout

    check_layout(output.layout)
    paths = [Path(name) for name in output.export]
    for path in paths:
        check_format(path, command)
    if output.export_figures:
        check_figure_format(output.export_figures)
        paths.append(Path(output.export_figures))
    if output.export_pairs:
        check_pairs_format(output.export_pairs, command)
        paths.append(Path(output.export_pairs))
    inputs = ["/dev/stdin" if name == "-" else name for name in output.inputs]
    for path in filter(None, [report, *paths]):
        check_destination(path, inputs)
    if report and report.suffix.lower().removeprefix(".") in FORMATS:
        raise InputError(f"-o names the HTML report. For '{report}', use --export.")


def _write_files(result: "Result", output: Output, report: Path | None) -> Iterator[str]:
    """Write each file, and say what became of it and of any that was in its place."""
    from ggm.present.export.formats import write_export, write_pairs

    layout, rows = output.layout, output.show_rows
    if report:
        # The user did not choose a default name, so it must not cost them another input's report.
        room = nullcontext() if output.report else _setting_aside(report, input_mark(result))
        with room as aside:
            lines = _write(report, lambda to: [result.report(to, layout=layout, show_rows=rows)])
        if aside:
            yield f"Moved the earlier report, of another input, to {aside}"
        yield from lines
    for name in output.export:
        yield from _write(Path(name), partial(write_export, result, layout=layout))
    if output.export_pairs:
        yield from _write(Path(output.export_pairs), lambda to: [write_pairs(result, to)])
    if output.export_figures:
        pattern = Path(output.export_figures)
        yield from _write(pattern, partial(result.export_figures, layout=layout, show_rows=rows))


def _write(path: Path, write: Callable[[Path], list[Path]]) -> list[str]:
    """`write` makes `path`, or files whose names begin like it."""
    path = path.expanduser()
    earlier = set(path.parent.glob(f"{glob.escape(path.stem)}*"))
    with showing_progress(), stage(f"Writing {path.name}"):
        return [f"{'Replaced' if file in earlier else 'Wrote'} {file}" for file in write(path)]


@contextmanager
def _setting_aside(path: Path, mark: str) -> Iterator[Path | None]:
    """Give a file that lacks `mark` a numbered name, unless nothing comes to take its place."""
    aside = None
    try:
        if path.is_file() and mark.encode() not in path.read_bytes():
            names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
            aside = path.rename(next(name for name in names if not os.path.lexists(name)))
    except OSError as error:
        raise InputError(
            f"Cannot move the earlier '{path}' aside: {error.strerror}. Name another with -o."
        ) from error
    try:
        yield aside
    finally:
        if aside and not path.exists():
            aside.rename(path)


def _json(result: "Result") -> list[bytes]:
    from ggm.present.document import json_pieces

    with showing_progress(), stage("Writing JSON"):
        return list(json_pieces(result))


def _stop(message: str, status: int) -> NoReturn:
    Terminal().say(message, aside=True)
    sys.exit(status)
