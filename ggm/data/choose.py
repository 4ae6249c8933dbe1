"""Which columns a command uses, and in what role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ggm.data.finder import ColumnFinder
from ggm.errors import InputError, name_list
from ggm.settings import Settings, flag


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


def choose_columns(finder: ColumnFinder, settings: Settings, command: str) -> Choice:
    """Give each column its role in `command`."""
    keys = {
        role: finder.one(settings[role], flag(role))
        for role in ("by", "cluster")
        if getattr(settings, role) is not None and not declines(finder, settings, role)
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


def declines(finder: ColumnFinder, settings: Settings, role: str) -> bool:
    """Whether `role` was set to none, so that no column may be guessed to have it."""
    is_none = isinstance(settings[role], str) and settings[role] == "none"
    return is_none and role != "by" and "none" not in finder.position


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
