"""The standard streams, which may be closed or full without harm to a run."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

_NOWHERE = Path(os.devnull)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Terminal:
    """`failure` is why standard output lost something, unless its reader had simply left."""

    def __init__(self) -> None:
        self.failure: str | None = None
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:
                setattr(sys, name, _NOWHERE.open("w", errors="replace"))

    def say(self, text: str, aside: bool = False) -> None:
        """Print a line, on standard error if it is an `aside`."""
        # A name from a file must not be able to steer the terminal.
        plain = _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
        with self._writing(sys.stderr if aside else sys.stdout) as stream:
            print(plain, file=stream, flush=True)

    def send(self, pieces: Iterable[bytes]) -> None:
        """Put bytes on standard output, whatever its encoding."""
        with self._writing(sys.stdout):
            for piece in pieces:
                click.echo(piece, nl=False)

    @contextmanager
    def _writing(self, stream: TextIO) -> Iterator[TextIO]:
        try:
            yield stream
        except OSError as error:
            if stream is sys.stdout and not isinstance(error, BrokenPipeError):
                self.failure = error.strerror
            # What is still buffered would fail again when Python exits.
            with _NOWHERE.open("w") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())
