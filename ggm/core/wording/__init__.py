"""Where codes and their facts become words. The words are in the TOML files of this folder.

A template is a format string with a few more formats: `{n:#row}` counts, `{columns:names}` quotes,
`{numbers:rows}` lists rows, `{parts:some}` and `{parts:and}` join, and `{columns:it|they}` agrees
in number. A digit after `names`, `rows` or `some` is the most that are shown.

Any message, a refusal's too, puts an option in backticks as the command line spells it, such as
`--missing em`. A Python caller then reads missing="em".
"""

import json
import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

_on_command_line = ContextVar("on_command_line", default=False)
_OPTION = re.compile(r"`--([a-z][a-z-]*)(?:[ =]((?:\\.|[^`])+))?`")
_SWITCHES = {"transpose": "transpose=True", "no-transpose": "transpose=False"}
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*[1-9])?")
_PLAIN = re.compile(r"[\w+=:,./-]+")
# What a POSIX shell acts on even between double quotes.
_ACTIVE = re.compile(r"""(["`]|\$(?![ )]|\Z)|!(?! )|\\(?=["`$!\\\n]|\Z))""")


@dataclass(frozen=True, init=False)
class Phrase:
    """A `code` of the catalogue, with the `facts` that its words need."""

    code: str
    facts: tuple[tuple[str, Any], ...]

    def __init__(self, code: str, **facts: Any) -> None:
        frozen = ((name, tuple(v) if isinstance(v, list) else v) for name, v in facts.items())
        vars(self).update(code=code, facts=tuple(frozen))

    def __getitem__(self, name: str) -> Any:
        return dict(self.facts)[name]

    def __str__(self) -> str:
        return _Templates().vformat(catalogue()[self.code], (), dict(self.facts))


@cache
def catalogue() -> dict[str, str]:
    """Every template by its code."""
    files = (
        tomllib.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("*.toml")
    )
    return {code: " ".join(text.split()) for file in files for code, text in file.items()}


class _Templates(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return count(value, *format_spec[1:].split("|"))
        if "|" in format_spec:
            number = len(value) if isinstance(value, Sized) else value
            return format_spec.split("|")[int(number != 1)]
        name = format_spec.rstrip("0123456789")
        lists: dict[str, Any] = {"names": name_list, "rows": row_list, "some": some, "and": joined}
        if name in lists:
            return str(lists[name](value, *map(int, filter(None, [format_spec[len(name) :]]))))
        return format(value, format_spec)


def spelt(text: str) -> str:
    """`text` with its options as this caller would write them."""
    return _OPTION.sub(
        lambda found: found[0][1:-1] if _on_command_line.get() else _keyword(found), text
    )


def _keyword(found: re.Match[str]) -> str:
    if found[1] in _SWITCHES:
        return _SWITCHES[found[1]]
    value = " ".join(shlex.split(found[2] or ""))
    if value and not _NUMBER.fullmatch(value):
        value = json.dumps(value, ensure_ascii=False)
    return f"{found[1].replace('-', '_')}={value}"


@contextmanager
def on_command_line() -> Iterator[None]:
    """Inside this block, options are spelt as flags."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(name: str, items: Iterable[str] = ()) -> str:
    """An option for a message, with a value that can be pasted."""
    value, flag = ",".join(items), "--" + name.removeprefix("--").replace("_", "-")
    return (
        f"`{flag}{'=' if value.startswith('-') else ' '}{quoted(value)}`" if value else f"`{flag}`"
    )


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


def joined(parts: Iterable[object], most: int | None = None) -> str:
    """a, b and c."""
    words = list(map(str, parts))
    if most is not None and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def name_list(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message: 'a', 'b' and 'c'."""
    return joined((f"'{name}'" for name in names), most)


def row_list(numbers: Sequence[int], most: int = 5) -> str:
    """row 5; rows 5, 31 and 78."""
    return ("row " if len(numbers) == 1 else "rows ") + joined(numbers, most)


def some(phrases: Sequence[object], most: int = 8) -> str:
    """The first few of many findings."""
    more = [f"and {len(phrases) - most:,} more"] if len(phrases) > most else []
    return "; ".join([*map(str, phrases[:most]), *more])


def count(number: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun: 1 row, 2,436 rows."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known word; or nothing."""
    folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), folded, n=1)
    return f" Did you mean '{folded[close[0]]}'?" if close else ""
