"""What was dropped, guessed or found doubtful on the way to a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ggm.core.wording import Phrase, spelt


@dataclass(frozen=True, init=False)
class Note(Phrase):
    """One remark on the data or the fit, as a code of the catalogue in `wording` and its facts.

    Messages go into reports that get sent on, so they hold no data value and no local path.
    A `serious` note can change what the reader should conclude, and is shown first.
    """

    serious: bool

    def __init__(
        self, code: str, columns: Iterable[str] = (), *, serious: bool = False, **facts: Any
    ) -> None:
        super().__init__(code, columns=tuple(columns), **facts)
        vars(self)["serious"] = bool(serious)

    @property
    def kind(self) -> str:
        """The part of the code before any slash."""
        return str(self["note"].kind if self.code == "in_group" else self.code.partition("/")[0])

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self["columns"])

    @property
    def message(self) -> str:
        return spelt(str(self))


def note_lines(notes: Iterable[Note]) -> list[str]:
    """A line for each note, the serious ones first."""
    ordered = sorted(notes, key=lambda note: not note.serious)
    return [f"{'Warning' if note.serious else 'Note'}: {note.message}" for note in ordered]
