"""Delimited text: CSV, TSV and columns set apart by spaces."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice

import charset_normalizer

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.data.cells import cells_of_numbers, decimal_mark, is_number, numbers_among
from ggm.data.limits import check_shape
from ggm.data.read.bulk import Body, read_in_bulk
from ggm.data.read.grid import LONGEST_FOOTER, collect_rows, find_footer, fitted, make_sheet
from ggm.data.read.heading import Heading, TextRow, find_heading, first_cells
from ggm.data.read.sheet import Sheet
from ggm.data.read.stream import Stream, copied

# A table has too few words to choose among more.
_ENCODINGS = [
    "ascii",
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "gb18030",
    "shift_jis",
    "cp1252",
]
# From the least to the most likely to occur inside a cell.
_SEPARATORS = "\t;|, "
_NUMBERS_TO_OUTWEIGH = 4
_HEAD_BYTES = 2**22
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**21
_LONGEST_LINE = 2**24
_TAIL_BYTES = 2**20


def read_text(stream: Stream, settings: Settings) -> Sheet:
    encoding = _encoding(stream, settings)
    with ExitStack() as stack:
        if not encoding.startswith("utf-8"):
            with _text(stream, encoding) as text:
                stream = copied(text, stream.source, stack)
        sheet = _read_utf8(stream, settings)
    if not settings.encoding and not encoding.startswith("utf-8"):
        sheet = sheet.noting(Note("encoding", encoding=encoding))
    return replace(sheet, source=replace(stream.source, encoding=encoding))


def _read_utf8(stream: Stream, settings: Settings) -> Sheet:
    with _text(stream) as text:
        written = _sample(text)
        sample = [line.removeprefix("\ufeff") for line in written]
        declared = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\s]*', sample[0] if sample else "", re.I)
        separator = declared[1] if declared else _find_separator(sample)
        reader = _reader(["\n", *sample[1:]] if declared else sample, separator)
        numbered = [(row, reader.line_num) for row in reader]
    # Lines that end in CR CR LF, or are double-spaced, would part the rows of a header.
    if not any(row for row, _ in numbered[1::2]):
        numbered = numbered[::2]
    rows = [row for row, _ in numbered]
    heading = find_heading(rows)
    check_shape(stream.size * len(written) / _bytes(written), len(heading.header))
    skipped = numbered[heading.first_row - 1][1] if heading.first_row else 0
    examples = rows[heading.first_row :]
    has_names = not heading.header[0] and all(heading.header[1:])
    # Where a comma could be the decimal mark, row names such as 1333.1130896 do not rule it out.
    first_voter = int(has_names and separator != ",")
    voters = (row[first_voter:] for row in first_cells(examples[:50]))
    decimal = settings.decimal or decimal_mark(cells_of_numbers(voters))

    start = _bytes(written[:skipped])
    footer, end = _footer(stream, start, separator, heading)
    # As numbers, the labels 1.1 and 1.10 would be one.
    keys = {key for key in (settings.by, settings.cluster) if isinstance(key, str)}
    labels = _label_names(settings)
    for name, cell in zip(heading.header, examples[0] if examples else (), strict=False):
        if "." in cell and (name in labels or (has_names and not name)):
            keys.add(name)
    body = read_in_bulk(
        Body(stream, start, end, separator, decimal), heading.header, examples, keys
    )
    if body is None:
        with _text(stream) as text:
            body, short = collect_rows(_rows(text, separator, skipped, heading), heading)
        sheet = make_sheet(body, heading, rows, short)
    else:
        sheet = make_sheet(body, heading, rows, footer=footer)
    return replace(sheet, separator=separator, decimal=decimal)


def _label_names(settings: Settings) -> set[str]:
    """The columns that options name as subjects, clusters or categories."""
    given = (settings.subject, settings.cluster, settings.nominal)
    items = chain(*(value if isinstance(value, list | tuple) else [value] for value in given))
    return {name for item in items if isinstance(item, str) for name in (item, *item.split(","))}


def _encoding(stream: Stream, settings: Settings) -> str:
    name = settings.encoding
    if name is None:
        # Symbols make a table look garbled, so be lenient, and rank UTF-8 first if it fits.
        fits = charset_normalizer.from_bytes(_head(stream), cp_isolation=_ENCODINGS, threshold=2)
        name = min((fit.encoding for fit in fits), key=lambda name: name != "utf_8", default=None)
    if name is None:
        raise InputError(
            "This file is not a table that ggm can read. Give CSV or other delimited text, Excel, "
            "SPSS, Stata, SAS or Parquet. If it is text, name its encoding with `--encoding`."
        )
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"`--encoding` cannot be {name!r}. Use a name such as utf-8, utf-16, gbk or cp1252."
        ) from None
    return codecs.lookup(name).name.replace("ascii", "utf-8")


def _head(stream: Stream) -> bytes:
    """The start of the file, cut after a separator so that no character is cut in two."""
    head = stream.head(_HEAD_BYTES)
    if len(head) == stream.size:
        return head
    return head[
        : next((end for end in range(len(head), 0, -2) if head[end - 1] in b"\0\t\n ,;|"), None)
    ]


@contextmanager
def _text(stream: Stream, encoding: str = "utf-8") -> Iterator[io.TextIOWrapper]:
    stream.file.seek(0)
    text = io.TextIOWrapper(stream.file, encoding, newline="")
    try:
        yield text
    except UnicodeError as error:
        raise InputError(
            f"The file is not valid {encoding} text. Name its encoding with `--encoding`, such as "
            "cp1252 or gbk, or save it as UTF-8."
        ) from error
    except csv.Error as error:
        raise InputError(
            f"The file cannot be split into cells ({error}). Look for a quote that is never closed."
        ) from error
    finally:
        text.detach()


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    return iter(lambda: text.readline(_LONGEST_LINE), "")


def _sample(text: io.TextIOWrapper) -> list[str]:
    sample, size = [], 0
    for line in islice(_lines(text), _SAMPLE_LINES):
        if len(line) == _LONGEST_LINE:
            raise InputError(
                f"A line is longer than the limit of {_LONGEST_LINE:,} characters. Give a table "
                "with one line for each observation, and only the columns that you need."
            )
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) > 5:
            break
    return sample


def _bytes(lines: Sequence[str]) -> int:
    return len("".join(lines).encode())


def _reader(lines: Iterable[str], separator: str) -> "csv._reader":  # type: ignore[name-defined]
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _footer(
    stream: Stream, start: int, separator: str, heading: Heading
) -> tuple[Sequence[TextRow], int]:
    """The remarks or totals that would stop a bulk read, and the byte at which they begin."""
    stream.file.seek(max(start, stream.size - _TAIL_BYTES))
    lines = stream.file.read().splitlines(keepends=True)[1:][-LONGEST_FOOTER:]
    try:
        rows = [next(_reader([line.decode()], separator)) for line in lines]
        footer = find_footer([fitted(row, len(heading.header), 0) for row in rows], heading)
    except (ValueError, csv.Error):
        footer = []  # Reading row by row will say what is wrong, and where.
    return footer, stream.size - sum(map(len, lines[len(lines) - len(footer) :]))


def _find_separator(sample: Sequence[str]) -> str:
    """The separator that gives the most numbers, in rows of the most even length."""
    lines = [line[:600] for line in sample if line.strip()]
    lines = lines[:: len(lines) // 40 + 1]
    text = "".join(lines).replace("\t", "\t ")  # A tab is also a space.
    present = [separator for separator in _SEPARATORS if separator in text]
    if len(present) == 1 and present != [" "]:
        return present[0]

    rows = {s: _split(lines, s) if s in present else [] for s in _SEPARATORS}
    evenness = {
        separator: max(Counter(map(len, split)).values()) / len(lines) if split else 0
        for separator, split in rows.items()
    }

    def merit(separator: str) -> tuple[float, float]:
        even = evenness[separator]
        cells = [cell.strip() for row in rows[separator] for cell in row]
        found = numbers_among(cells)
        numbers = [cell for cell in cells if cell in found]
        digits = sum(map(str.isdigit, "".join(numbers)))
        # A few numbers may have been cut out of another separator's cells, as in "q1,Scale 1".
        rivals = {other for other in _SEPARATORS.partition(separator)[0] if evenness[other] >= even}
        # The comma of "1,5" is a decimal mark, unless commas split the lines more evenly.
        doubtful = cells if evenness[","] > even else (c for c in cells if c not in found)
        unsplit = sum(not rivals.isdisjoint(cell) for cell in doubtful)
        if separator == " " and "\t" in rivals:
            unsplit += sum(line.strip().count("\t") for line in lines)
        digits *= len(numbers) > _NUMBERS_TO_OUTWEIGH * unsplit
        if separator != " ":
            return digits * (1 + even), even
        # Sentences have spaces and the odd number too, so spaces must win clearly.
        return 0.6 * digits * (1 + even) * (3 * len(numbers) > len(cells)), 0.6 * even

    return max(_SEPARATORS, key=merit)


def _split(lines: Iterable[str], separator: str) -> list[TextRow]:
    """Those of the `lines` that hold more than one cell, each read by itself."""
    return [row for line in lines for row in _reader([line], separator) if len(row) > 1]


def _rows(
    text: io.TextIOWrapper, separator: str, skipped: int, heading: Heading
) -> Iterator[TextRow]:
    lines = islice(_lines(text), skipped, None)
    first = next(lines, "").removeprefix("\ufeff")
    reader = _reader(chain([first], lines), separator)
    line = 0
    for row in reader:
        if reader.line_num > line + 1 and any(_swallows_rows(c, separator, heading) for c in row):
            raise InputError(
                f"A quote that opens on line {skipped + line + 1:,} is not closed, so the rows "
                "after it would be lost. Close or remove it."
            )
        line = reader.line_num
        yield row


def _swallows_rows(cell: str, separator: str, heading: Heading) -> bool:
    rows = (line.split(separator) for line in cell.splitlines()[1:])
    return any(len(row) >= len(heading.header) and sum(map(is_number, row)) > 1 for row in rows)
