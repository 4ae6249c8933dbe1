"""Phrases that messages about the data share."""

import re
from collections.abc import Iterable, Sequence

from ggm.errors import name_list

_PLAIN = re.compile(r"[\w+=:,./-]+")
# What a POSIX shell acts on even between double quotes.
_ACTIVE = re.compile(r"""(["`]|\$(?![ )]|\Z)|!(?! )|\\(?=["`$!\\\n]|\Z))""")


def row_list(numbers: Iterable[int], most: int = 5) -> str:
    """row 5; rows 5, 31 and 78."""
    numbers = list(numbers)
    return ("row " if len(numbers) == 1 else "rows ") + name_list(numbers, most).replace("'", "")


def option(flag: str, items: Iterable[str]) -> str:
    """An option that can be pasted into a shell."""
    value = ",".join(items)
    return f"{flag}{'=' if value.startswith('-') else ' '}{quoted(value)}"


def quoted(word: str) -> str:
    """One argument for any shell, in double quotes, the only kind that cmd.exe knows.

    The few characters that those do not tame are escaped outside them, as POSIX shells need.
    """
    if _PLAIN.fullmatch(word):
        return word
    pieces = enumerate(_ACTIVE.split(word))
    return (
        "".join(f"\\{piece}" if at % 2 else f'"{piece}"' for at, piece in pieces if piece) or '""'
    )


def some(phrases: Sequence[str], most: int = 8) -> str:
    """The first few of many findings."""
    more = [f"and {len(phrases) - most:,} more"] if len(phrases) > most else []
    return "; ".join([*phrases[:most], *more])
