"""Refusals."""

from collections.abc import Iterator
from contextlib import contextmanager

from ggm.core.wording import spelt


class InputError(ValueError):
    """The data or the options cannot give a sound result. The message names cause and remedy."""

    def __str__(self) -> str:
        return spelt(self.args[0])


class ConvergenceError(InputError):
    """An iterative fit did not reach its tolerance, so it has no result."""


class BlanksError(InputError):
    """Blanks, above all in `columns`, stand in the way. The analysis adds the remedies."""

    def __init__(self, finding: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(finding)
        self.columns = columns


@contextmanager
def refusals_about(subject: str) -> Iterator[None]:
    """Begin any refusal inside this block with the file or the option that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error.args[0]}") from error
