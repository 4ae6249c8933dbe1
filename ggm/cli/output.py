"""Run an analysis and deliver it: summary, notes, report and exports, or one plain refusal."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from ggm.errors import InputError
from ggm.progress import stage

if TYPE_CHECKING:
    from ggm.result import Result

_REFUSED, _INTERRUPTED = 2, 130
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Output:
    """The output flags of every command, and the input files that no output may replace."""

    report: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="FILE", help="Where the HTML report goes."),
    ] = None
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report.")] = False
    open: Annotated[bool, typer.Option("--open", help="Open the report in a browser.")] = False
    export: Annotated[
        list[str] | None,
        typer.Option(
            "--export",
            metavar="FILE",
            help="Also write .csv, .xlsx, .json, .graphml, .gexf, .svg, .png or .pdf. Repeatable.",
        ),
    ] = None
    json: Annotated[
        bool, typer.Option("--json", help="Print one JSON document in place of the summary.")
    ] = False
    layout: Annotated[
        str | None,
        typer.Option(
            "--layout",
            metavar="NAME|FILE",
            help="force, circle, groups, blocks or saved positions.",
        ),
    ] = None
    show_rows: Annotated[
        bool, typer.Option("--show-rows", help="Draw single rows as points in the report.")
    ] = False
    inputs: tuple[str, ...] = ()


def report_name(data: str, suffix: str = "") -> Path:
    """reports/<name>.html for a network, and reports/<name>-<suffix>.html for the rest."""
    stem = "stdin" if data == "-" else Path(Path(data).name.removesuffix(".gz")).stem
    return Path("reports") / ("-".join(filter(None, [stem, suffix])) + ".html")


def run(command: str, analyse: Callable[[], "Result"], output: Output, report: Path | None) -> None:
    """`report` is where the report goes unless the flags say otherwise."""
    from ggm.cli.progress import showing_progress

    try:
        report = _report_path(output, report)
        _check_destinations(command, output, report)
        with showing_progress():
            with stage("Analysing"):
                result = analyse()
            written = _write_files(result, output, report)
            text = _json(result) if output.json else _plain(result.summary())
    except InputError as refusal:
        _say(f"Error: {refusal}", sys.stderr)
        raise typer.Exit(_REFUSED) from None
    except MemoryError:
        _say("Error: Out of memory. Choose fewer columns with --columns.", sys.stderr)
        raise typer.Exit(_REFUSED) from None
    except KeyboardInterrupt:
        _say("Stopped.", sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    print(text, flush=True)
    for note in sorted(result.notes, key=lambda note: not note.serious):
        _say(f"{'Warning' if note.serious else 'Note'}: {note.message}", sys.stderr)
    for path in written:
        _say(f"Wrote {path}", sys.stderr if output.json else sys.stdout)
    if output.open and report:
        import webbrowser

        webbrowser.open(report.resolve().as_uri())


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
    from ggm.present.export import FORMATS, check_format
    from ggm.present.files import check_destination
    from ggm.present.layout import check_layout

    check_layout(output.layout)
    paths = [Path(name) for name in output.export or ()]
    for path in paths:
        check_format(path, command)
    inputs = ["/dev/stdin" if name == "-" else name for name in output.inputs]
    for path in filter(None, [report, *paths]):
        check_destination(path, (*inputs, *filter(None, [output.layout])))
    if report and report.suffix.lower().removeprefix(".") in FORMATS:
        raise InputError(f"-o names the HTML report. For '{report}', use --export.")


def _write_files(result: "Result", output: Output, report: Path | None) -> list[Path]:
    writers = [(result.report, report)] if report else []
    writers += [(result.export, Path(name)) for name in output.export or ()]
    for write, path in writers:
        with stage(f"Writing {path.name}"):
            write(path, layout=output.layout, show_rows=output.show_rows)
    return [path for _, path in writers]


def _json(result: "Result") -> str:
    from ggm.present.export import json_document

    with stage("Writing JSON"):
        return json_document(result)


def _plain(text: str) -> str:
    """A name from a file must not be able to steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def _say(text: str, stream: TextIO) -> None:
    print(_plain(text), file=stream, flush=True)
