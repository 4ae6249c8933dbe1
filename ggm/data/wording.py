"""Phrases that messages about the data share."""

import shlex
from collections.abc import Iterable, Sequence

from ggm.errors import name_list


def row_list(numbers: Iterable[int], most: int = 5) -> str:
    """row 5; rows 5, 31 and 78."""
    numbers = list(numbers)
    return ("row " if len(numbers) == 1 else "rows ") + name_list(numbers, most).replace("'", "")


def option(flag: str, items: Iterable[str]) -> str:
    """An option that can be pasted into a shell."""
    value = ",".join(items)
    return f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def some(phrases: Sequence[str], most: int = 8) -> str:
    """The first few of many findings."""
    more = [f"and {len(phrases) - most:,} more"] if len(phrases) > most else []
    return "; ".join([*phrases[:most], *more])
