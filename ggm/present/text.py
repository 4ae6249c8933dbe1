"""Measure, wrap and format text without a font library."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import cache

# The start of text that a spreadsheet would run.
FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A piece ends after a space or a separator. Chinese and Japanese may break anywhere.
_PIECES = re.compile(r"[\u2e80-\ud7ff]|[^\s_/\-\u2e80-\ud7ff]+[\s_/\-]*|[\s_/\-]+")
# Widths in ems, a little above those of DejaVu Sans, the widest font that a figure falls back on.
_WIDTHS = {
    **dict.fromkeys("iljI.,:;'!|/ ", 0.32),
    **dict.fromkeys("tfr()[]-", 0.4),
    **dict.fromkeys("mwMW@%", 0.97),
}


def printable(text: str) -> str:
    """`text` with a replacement mark for each character that XML forbids."""
    return _UNPRINTABLE.sub("\ufffd", text)


def text_width(text: str, size: float) -> float:
    """About how wide one line is at font `size`."""
    return size * sum(map(_letter_width, text))


def wrap(text: str, size: float, width: float) -> list[str]:
    """Break `text` into lines of about `width`. Nothing is cut, and no word is split."""
    lines = [""]
    for piece in _PIECES.findall(re.sub(r"\s", " ", text)):
        if lines[-1] and text_width(lines[-1] + piece.rstrip(), size) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def decimal(value: float, digits: int = 2) -> str:
    """A number with a true minus sign, and no minus on a zero."""
    return f"{value:z.{digits}f}".replace("-", "−")


def named(name: str, labels: Mapping[str, str]) -> str:
    """A variable by its label and its column's name, as `dom.js` shows it too."""
    return name if labels.get(name, name) == name else f"{labels[name]} ({name})"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def heading(name: str) -> str:
    """A field's name as a title: Expected influence."""
    return name[:1].upper() + name[1:].replace("_", " ")


def p_text(value: float) -> str:
    """A p-value as a paper prints it, with its relation: p = 0.031, p < 0.001."""
    if math.isnan(value):
        return "not tested"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


@cache
def _letter_width(letter: str) -> float:
    if letter in _WIDTHS:
        return _WIDTHS[letter]
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.02
    return 0.73 if letter.isupper() else 0.63
