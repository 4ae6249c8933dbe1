"""The user's grouping of variables, with optional labels."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ggm.core.errors import InputError, refusals_about
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import name_list, suggestion
from ggm.data.cells import as_text
from ggm.data.read import read_sheet

_HEADINGS = (
    ("variable", "variables", "name", "node", "item", "column"),
    ("group", "groups", "scale", "block", "community"),
    ("label", "labels", "description"),
)


@dataclass(frozen=True)
class Grouping:
    groups: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()


def read_groups(given: Any, names: Collection[str]) -> Grouping:
    """Read a table of variable, group and label, or a mapping in either direction."""
    if given is None:
        return Grouping()
    known, paths = set(names), ()
    if isinstance(given, Mapping) or getattr(given, "ndim", None) == 1:
        entries = list(_from_mapping(given))
    else:
        entries, paths = _from_table(given, known)
    groups: dict[str, str] = {}
    for name, written, _ in entries:
        group = " ".join(written.split())
        if group and groups.setdefault(name, group) != group:
            raise InputError(
                f"`--groups` puts '{name}' in both '{groups[name]}' and '{group}'. "
                "Give each variable one group."
            )
    unknown = [name for name, _, _ in entries if name not in known]
    if entries and len(unknown) == len(entries):
        raise InputError(
            f"`--groups` names no column of the data: it lists {name_list(unknown, most=4)}."
            f"{suggestion(unknown[0], names)} Its columns must be variable, group and, if you "
            "like, label."
        )
    notes = (Note("groups", unknown=unknown),) if unknown else ()
    return Grouping(groups, {name: label for name, _, label in entries if label}, paths, notes)


def _from_mapping(given: Any) -> Iterator[tuple[str, str, str]]:
    for key, value in given.items():
        if isinstance(value, Collection) and not isinstance(value, str):
            yield from ((str(name), str(key), "") for name in value)
        elif value is not None:
            yield str(key), str(value), ""


def _from_table(given: Any, known: set[str]) -> tuple[list[Any], Any]:
    with refusals_about("`--groups`"):
        sheet = read_sheet(given, Settings())
    if len(sheet.header) < 2:
        raise InputError("`--groups` needs a table with the columns variable and group.")
    columns = [as_text(sheet.column(j), blanks=("",)) for j in range(len(sheet.header))]
    rows: list[Sequence[str]] = list(
        zip(*(column.fill_null("").to_pylist() for column in columns), strict=True)
    )
    is_entry = sheet.header[0] in known and sheet.header[1].lower() not in _HEADINGS[1]
    if is_entry and not sheet.headless:
        rows.insert(0, sheet.header)
    positions = _positions([name.lower() for name in sheet.header])
    entries = [tuple("" if j is None else row[j] for j in positions) for row in rows]
    if not any(name and (group or label) for name, group, label in entries):
        raise InputError("`--groups` gives no variable a group. Add a row for each variable.")
    return [entry for entry in entries if entry[0]], sheet.source.paths


def _positions(header: Sequence[str]) -> list[int | None]:
    """Where variable, group and label are: under their headings, or else in that order."""
    found = [next((header.index(w) for w in words if w in header), None) for words in _HEADINGS]
    others = (j for j in range(len(header)) if j not in found and header[j])
    return [next(others, None) if position is None else position for position in found]
