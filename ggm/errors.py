"""Refusals, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data or the options cannot give a sound result. The message names cause and remedy."""


class ConvergenceError(InputError):
    """An iterative fit did not reach its tolerance, so it has no result."""


class BlanksError(InputError):
    """Blanks, above all in `columns`, stand in the way. The analysis adds the remedies."""

    def __init__(self, finding: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(finding)
        self.columns = columns


def name_list(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message: 'a', 'b' and 'c'."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def count(number: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun: 1 row, 2,436 rows."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known word; or nothing."""
    folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), folded, n=1)
    return f" Did you mean '{folded[close[0]]}'?" if close else ""
