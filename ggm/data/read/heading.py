"""Where the header and the data are among the first rows of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, pairwise, zip_longest
from statistics import median

from ggm.core.errors import InputError
from ggm.data.cells import NO_VALUE, is_number, labelled_number, numbers_among
from ggm.data.read.sheet import numbered_names

TextRow = Sequence[str]
# The kind of a row shows in its first cells, however wide the table is.
CELLS_SEEN = 100
_FEWEST_BELOW = 10
# What SurveyMonkey writes under a question that has no items.
_NO_ITEM = {"Response", "Open-Ended Response"}
_PLAIN = re.compile(r"-?[0-9]+([.,][0-9]+)?")


@dataclass(frozen=True)
class Heading:
    """The rows above the data. Positions count from 0.

    `header_row` is None if the file has no header.
    """

    header: tuple[str, ...]
    header_row: int | None
    first_row: int
    labels: TextRow = ()
    # Whether the row above `header_row` is part of the names.
    stacked: bool = False


def filled_length(row: TextRow) -> int:
    """The length of `row` without the empty cells at its end."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def first_cells(rows: Sequence[TextRow]) -> list[list[str]]:
    return [list(map(str.strip, row[:CELLS_SEEN])) for row in rows]


def find_heading(rows: Sequence[TextRow]) -> Heading:
    """The header is the fullest row of words above the first typical row of numbers."""
    cells = first_cells(rows)
    if not any(map(any, cells)):
        raise InputError("The file is empty. Give a table with one column for each variable.")
    sizes = [len(row) - row.count("") for row in cells]
    filled = [index for index, size in enumerate(sizes) if size]
    # Qualtrics writes a row each of names, questions and codes of its own.
    for names, questions, codes in zip(filled, filled[1:], filled[2:], strict=False):
        if "ImportId" in cells[codes][0] and 2 * sizes[names] > sizes[codes]:
            return replace(_with_header(rows, names, codes + 1), labels=rows[questions])
    numbers = numbers_among(chain(*cells))
    # At the very top, or under a title and details of the export.
    for top in sorted({next((i for i, n in enumerate(sizes) if n > few), 0) for few in (0, 2)}):
        if stacked := _two_header_rows(rows[top:], cells[top:], numbers):
            return Heading(stacked, top + 1, top + 2, stacked=True)
    numeric = _numeric_columns(cells, numbers)
    is_numeric = [position in numeric for position in range(CELLS_SEEN)]
    kinds = [_kind(set(compress(row, is_numeric)) - NO_VALUE, numbers) for row in cells]
    data = [index for index, kind in enumerate(kinds) if kind == "numbers"]
    if not data:
        fullest = sizes.index(max(sizes))
        return _with_header(rows, fullest, fullest + 1)

    typical = median(sizes[index] for index in data)
    start = next(index for index in data if sizes[index] >= typical)
    header = _header_above(cells[:start], kinds, [cells[index] for index in data])
    if header is not None:
        first = header + 1
        # Units or questions may stand under the names.
        while kinds[first] == "words" and len(numeric) > 1 and not _are_answers(cells, first):
            first += 1
        return _with_header(rows, header, first)
    # A header may lack the cell above an index.
    top = next(index for index in data if sizes[index] >= typical - 1)
    if _numbers_are_names(cells[top], [cells[i] for i in data if i > top], numeric):
        return _with_header(rows, top, top + 1)
    first = max((index + 1 for index in range(start) if kinds[index] == "words"), default=0)
    first = next(index for index in range(first, start + 1) if sizes[index])
    return Heading(numbered_names(max(filled_length(rows[i]) for i in data)), None, first)


def _two_header_rows(
    rows: Sequence[TextRow], cells: Sequence[TextRow], numbers: set[str]
) -> tuple[str, ...]:
    """The names, if questions span several columns and have their items in the next row."""
    if len(rows) < 3 or not numbers.isdisjoint([*cells[0], *cells[1]]):
        return ()
    for item, *below in zip_longest(*cells[1:], fillvalue=""):
        # Under a checkbox, every cell repeats the item.
        if item and item in below and len(set(below) - {""}) > 1:
            return ()
    width = max(map(filled_length, rows[:2]))
    upper, lower = ([*map(str.strip, row[:width]), *[""] * (width - len(row))] for row in rows[:2])
    questions = upper[:1]
    for cell in upper[1:]:
        questions.append(cell or questions[-1])
    spans, repeats = Counter(questions), Counter(item for item in lower if item)
    shared = [item for q, item in zip(questions, lower, strict=True) if q and spans[q] > 1]
    # Otherwise the upper row is a title, or the lower one has units.
    needs_both = len(repeats) < width and len(set(shared)) > 1 and all(shared)
    if not (needs_both or _NO_ITEM & repeats.keys()) or sum(map(bool, upper)) < 2:
        return ()
    names = []
    for question, item in zip(questions, lower, strict=True):
        if question and spans[question] == 1:
            names.append(question)
        else:
            names.append(item if repeats[item] == 1 else " - ".join(filter(None, [question, item])))
    return tuple(names)


def _are_answers(cells: Sequence[TextRow], index: int) -> bool:
    """Whether a row of words is data among numbers, as the ends of a scale can be."""
    words = set(cells[index]) - NO_VALUE
    recurring = words.intersection(chain(*cells[index + 1 :]))
    return 2 * len(recurring) > len(words) or all(map(labelled_number, words))


def _numeric_columns(cells: Sequence[TextRow], numbers: set[str]) -> set[int]:
    """The columns that hold mostly numbers in the lower half of the rows."""
    filled = [row for row in cells if not numbers.isdisjoint(row)]
    columns = zip_longest(*filled[len(filled) // 2 :][-30:], fillvalue="")
    return {
        position
        for position, column in enumerate(columns)
        if sum(1 if cell in numbers else -1 for cell in column if cell not in NO_VALUE) > 0
    }


def _kind(found: set[str], numbers: set[str]) -> str:
    """What a row has in the numeric columns: numbers, words, both or nothing."""
    if not found:
        return "nothing"
    return "numbers" if found <= numbers else "words" if found.isdisjoint(numbers) else "both"


def _header_above(
    cells: Sequence[TextRow], kinds: Sequence[str], data: Sequence[TextRow]
) -> int | None:
    """The best header among the rows above the data, or None if they are only a title."""
    width, span = max(len(row) - row.count("") for row in data), max(map(len, data))
    ranks = {}
    gaps = 0
    for index in reversed(range(len(cells))):
        row = cells[index]
        gaps += not any(row)
        names = [cell for cell in row if cell]
        if kinds[index] in ("words", "both") and len(names) >= max(min(2, width), width / 2):
            words = sum(not is_number(name) for name in names)
            # Of rows equally full, the upper has the names and the lower units or questions.
            fit = kinds[index] == "words" or 2 * words > len(names), min(len(names), width)
            spare = max(0, len(names) - span)
            ranks[index] = (*fit, -gaps, not row[0].startswith("#"), -spare, -index)
    return max(ranks, key=ranks.__getitem__, default=None)


def _numbers_are_names(row: TextRow, below: Sequence[TextRow], numeric: set[int]) -> bool:
    """Whether a first row of numbers is a header, such as years or pandas' 0, 1, 2."""
    columns = [j for j in sorted(numeric) if j < len(row) and row[j]]
    names = [row[j].rstrip(".") for j in columns]
    if not below or len(set(names)) < max(2, len(names)):
        return False
    # The corner above row labels is often empty.
    if not row[0] and 0 not in numeric and all(other[0] for other in below):
        return True
    if len(row) > 2 and _lacks_only_a_corner(row, below):
        return True
    seen = [[other[j] for other in below if j < len(other) and other[j]] for j in columns]
    # The first row of a covariance matrix may stand out too.
    is_matrix = len(columns) < len(numeric) or row[columns[1]] in seen[0][:1]
    if not is_matrix and _stand_out(names, seen):
        return True
    if not all(map(str.isdecimal, names)):
        return False
    numbers = [float(name) for name in names]
    whole = [[float(cell) for cell in column if cell.isdecimal()] for column in seen]
    steps = {second - first for first, second in pairwise(numbers)}
    counting = steps == {1}
    if sum(map(len, whole)) < 0.2 * sum(map(len, seen)):
        return counting or len(names) > 2
    outside = sum(not (w and min(w) <= n <= max(w)) for n, w in zip(numbers, whole, strict=True))
    unusual = min(steps) > 0 and 2 * outside > len(names) and len(below) >= _FEWEST_BELOW
    return unusual or (counting and (len(names) > 5 or numbers[0] == 0 or not row[0]))


def _lacks_only_a_corner(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether numbers stand above row names, as R writes both, with or without a corner."""
    labels = {other[0] for other in below} - {""}
    is_short = all(len(other) == len(row) + 1 and other[-1] for other in below)
    # A matrix may have a blank diagonal.
    has_corner = (not row[0] and row[1] != below[0][0]) or is_short
    if not has_corner or len(labels) < len(below):
        return False
    # Otherwise a row of measurements may just lack its first cell.
    are_names = all(label.isdecimal() or label.startswith("00") for label in labels)
    return are_names or "".join(row).isdecimal()


def _stand_out(names: TextRow, seen: Sequence[TextRow]) -> bool:
    """Whether `names`, such as wavelengths, rise in equal steps or lie far from their columns."""
    numbers, *columns = (
        [float(cell.replace(",", ".")) for cell in cells if _PLAIN.fullmatch(cell)]
        for cells in (names, *seen)
    )
    if len(numbers) < max(3, len(names)) or min(map(len, columns)) < _FEWEST_BELOW:
        return False
    far = sum(
        max(number - max(column), min(column) - number) > (max(column) - min(column)) / 2
        for number, column in zip(numbers, columns, strict=True)
    )
    first, second = (
        len({round(b - a, 9) for a, b in pairwise(row)}) == 1
        for row in (numbers, [column[0] for column in columns])
    )
    has_fractions = any(number % 1 for number in numbers)
    return far >= 0.8 * len(names) or (first and not second and has_fractions and len(names) > 4)


def _with_header(rows: Sequence[TextRow], header_row: int, first_row: int) -> Heading:
    written = [cell.strip() for cell in rows[header_row]]
    lengths = list(map(filled_length, rows[first_row:]))
    body, longest = list(compress(rows[first_row:], lengths)), max(lengths, default=0)
    if written[0] == "#" and len(written) == longest + 1:
        del written[0]
    written[0] = written[0].removeprefix("# ")
    # Empty names at the end are stray separators, unless their columns hold something.
    header = written[: max(filled_length(written), longest)]
    if longest == len(header) + 1 and _start_with_row_names(body, header):
        header.insert(0, "")
    return Heading(tuple(header), header_row, first_row)


def _start_with_row_names(body: Sequence[TextRow], header: TextRow) -> bool:
    """R writes row names without a header cell above them."""
    names = [row[0].strip() for row in body]
    if set(header) <= set(names):
        return True
    all_longer = all(len(row) > len(header) for row in body)
    are_labels = all(name.isdecimal() or not is_number(name) for name in names)
    are_labels |= "".join(header).isdecimal()
    return all_longer and are_labels and len(set(names)) == len(names)
