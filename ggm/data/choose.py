"""Which columns a command uses, and in what role."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from numbers import Integral
from typing import Any

from ggm.errors import InputError, count, name_list, suggestion
from ggm.settings import Columns, Settings, flag


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The candidates for variables. Those in `named` were asked for one by one."""

    variables: tuple[str, ...]
    named: frozenset[str]
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    by: str | None = None
    cluster: str | None = None

    def keeping(self, usable: Iterable[str]) -> "Choice":
        """The same roles for the columns that turned out to be usable."""
        kept = set(usable)
        roles: dict[str, Any] = {
            role: tuple(name for name in getattr(self, role) if name in kept)
            for role in ("variables", "x", "y", "given")
        }
        return replace(self, **roles)


class ColumnFinder:
    """Turns names, positions, ranges, globs and group names into column names."""

    def __init__(self, names: Sequence[str], groups: Mapping[str, str]) -> None:
        self.names = tuple(names)
        self.groups = groups
        self.position = {name: index for index, name in enumerate(names)}

    def find(self, wanted: Columns, option: str) -> dict[str, bool]:
        """The columns in the order asked for, each with whether it was named by itself."""
        found: dict[str, bool] = {}
        for item in self._items(wanted):
            if item in self.position or not isinstance(item, str):
                found[self.one(item, option)] = True
            else:
                for name in self._expand(item, option):
                    found.setdefault(name, False)
        return found

    def one(self, item: Any, option: str) -> str:
        """The single column that a name or a position stands for."""
        if str(item) in self.position:
            return str(item)
        if isinstance(item, Iterable) and not isinstance(item, str):
            raise InputError(
                f"{option} takes the name of one column, not a {type(item).__name__}. Put the "
                "values in the table as a column, and give its name."
            )
        if not isinstance(item, Integral) or isinstance(item, bool):
            raise self._unknown(str(item), option)
        if not -len(self.names) <= int(item) < len(self.names):
            raise InputError(
                f"{option} asks for position {item}, but there are only "
                f"{count(len(self.names), 'column')}. Positions count from 0."
            )
        return self.names[int(item)]

    def _items(self, wanted: Columns) -> Iterator[Any]:
        if wanted is None:
            return
        is_list = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        for item in wanted if is_list else [wanted]:
            if isinstance(item, str):
                yield from self._split(item)
            else:
                yield item if isinstance(item, Integral) else str(item)

    def _split(self, text: str) -> Iterator[str]:
        """Split at commas, except inside a name: the longest run that is a name wins."""
        if text in self.position:
            yield text
            return
        known = {*self.names, *self.groups.values()} if "," in text else set()
        most = max((name.count(",") for name in known), default=0) + 1
        pieces = text.split(",")
        start = 0
        while start < len(pieces):
            runs = (",".join(pieces[start : start + size]).strip() for size in range(most, 1, -1))
            item = next((run for run in runs if run in known), pieces[start].strip())
            start += item.count(",") + 1
            if item:
                yield item

    def _expand(self, item: str, option: str) -> Sequence[str]:
        if members := [name for name in self.names if self.groups.get(name) == item]:
            return members
        if ".." in item:
            return self._range(item, option)
        if not set("*?[") & set(item):
            raise self._unknown(item, option)
        if matches := [name for name in self.names if fnmatchcase(name, item)]:
            return matches
        raise InputError(f"{option}: no column matches '{item}'.{self._listing()}")

    def _range(self, item: str, option: str) -> Sequence[str]:
        # Names made by R often hold dots, so every '..' is tried as the one that joins the ends.
        cuts = [index for index in range(len(item)) if item.startswith("..", index)]
        ends = [(item[:cut].strip(), item[cut + 2 :].strip()) for cut in cuts]
        best = max(ends, key=lambda pair: sum(end in self.position for end in pair))
        first, last = (self.position[self.one(end, option)] for end in best)
        if first > last:
            raise InputError(
                f"{option}: '{best[0]}' comes after '{best[1]}' in the data. "
                f"Write {best[1]}..{best[0]}."
            )
        return self.names[first : last + 1]

    def _unknown(self, name: str, option: str) -> InputError:
        hint = suggestion(name, [*self.names, *self.groups.values()]) or self._listing()
        return InputError(f"{option}: there is no column '{name}'.{hint}")

    def _listing(self) -> str:
        return f" The columns are {name_list(self.names)}."


def choose_columns(finder: ColumnFinder, settings: Settings, command: str) -> Choice:
    """Give each column its role in `command`."""
    keys = {
        role: finder.one(settings[role], flag(role))
        for role in ("by", "cluster")
        if getattr(settings, role) is not None
    }
    excluded = finder.find(settings.exclude, "--exclude")
    asked = {
        role: _find_role(finder, settings, command, role, excluded, keys)
        for role in ("columns", "x", "y", "given")
    }
    x, y, given = asked["x"], asked["y"], asked["given"]
    if command == "pair":
        # A glob or a range of controls may well cover the pair itself.
        given = {name: named for name, named in given.items() if named or name not in x | y}
    _refuse_overlap({"--x": x, "--y": y, "--given": given}, command)

    pool: Iterable[str] = asked["columns"]
    if settings.columns is None:
        pool = [name for name in finder.names if name not in excluded and name not in keys.values()]
    if command == "pair" and settings.given is None:
        given = dict.fromkeys((name for name in pool if name not in x and name not in y), False)
    variables = [*x, *y, *given] if command in ("cca", "pair") else [*pool, *x, *y]
    return Choice(
        variables=tuple(dict.fromkeys(variables)),
        named=frozenset(name for found in asked.values() for name in found if found[name]),
        x=tuple(x),
        y=tuple(y),
        given=tuple(given),
        by=keys.get("by"),
        cluster=keys.get("cluster"),
    )


def _find_role(
    finder: ColumnFinder,
    settings: Settings,
    command: str,
    role: str,
    excluded: Mapping[str, bool],
    keys: Mapping[str, str],
) -> dict[str, bool]:
    wanted = getattr(settings, role)
    if command == "pair" and role in ("x", "y"):
        found = {finder.one(item, "The pair"): True for item in wanted}
    else:
        found = finder.find(wanted, flag(role))
    if role in ("x", "y"):
        taken = dict.fromkeys(excluded, "--exclude") | {keys[key]: flag(key) for key in keys}
        for name in found:
            if found[name] and name in taken:
                raise InputError(
                    f"'{name}' is asked for as a variable and also given to {taken[name]}. "
                    "Give it one role."
                )
    found = {
        name: named
        for name, named in found.items()
        if name not in excluded and name not in keys.values()
    }
    if wanted is not None and not found and role != "given":
        raise InputError(f"{flag(role)} leaves no column to use. Name at least one.")
    return found


def _refuse_overlap(blocks: Mapping[str, Mapping[str, bool]], command: str) -> None:
    for first, second in (("--x", "--y"), ("--x", "--given"), ("--y", "--given")):
        shared = [name for name in blocks[first] if name in blocks[second]]
        if shared and command == "pair":
            raise InputError(
                f"{name_list(shared)} is given twice. Name two different columns as the pair, "
                "and neither of them as a control."
            )
        if shared:
            raise InputError(
                f"{name_list(shared)} cannot be in both {first} and {second}: a variable is "
                "perfectly related to itself. Keep each column in one block."
            )


def require_enough(choice: Choice, settings: Settings, reasons: str = "") -> None:
    """Refuse a choice that has lost too many columns, for the `reasons` given."""
    for role in ("x", "y"):
        if getattr(settings, role) is not None and not getattr(choice, role):
            raise InputError(f"{flag(role)} has no usable column. {reasons}".strip())
    if len(choice.variables) < 2:
        found = f"only {name_list(choice.variables)}" if choice.variables else "none"
        raise InputError(
            f"At least two columns of numbers are needed, and there is {found}. "
            + (reasons or "Give a table with one column for each variable.")
        )


def free_blocks(choice: Choice, settings: Settings, command: str) -> tuple[tuple[str, ...], ...]:
    """The blocks inside which columns may depend on each other, because CCA penalises them."""
    penalised = command == "cca" and settings.method not in ("auto", "classical")
    return (choice.x, choice.y) if penalised else ()
