"""Which columns a command uses, and in what role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.core.wording import name_list, option
from ggm.data.finder import ColumnFinder
from ggm.data.table import Column


@dataclass(frozen=True)
class Needs:
    """What an analysis takes from a table.

    `others` is the role of the columns that no option gives one; as covariates they stand in for
    `given`. With `single_ends`, x and y are one column each. With `collinear_blocks`, the columns
    within either may follow from one another. With `ordinal`, such columns are looked for.
    """

    others: Literal["node", "covariate", "unused"] = "node"
    single_ends: bool = False
    collinear_blocks: bool = False
    ordinal: bool = False


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The candidates for variables. Those in `named` were asked for one by one."""

    variables: tuple[str, ...]
    named: frozenset[str]
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    by: str | None = None
    cluster: str | None = None
    # Inside each of these, columns may depend on each other.
    free_blocks: tuple[tuple[str, ...], ...] = ()

    def keeping(self, usable: Iterable[str]) -> "Roles":
        """The same roles for the columns that turned out to be usable."""
        kept = set(usable)
        named: dict[str, Any] = {
            role: tuple(name for name in getattr(self, role) if name in kept)
            for role in ("variables", "x", "y", "given")
        }
        return replace(self, **named)

    def describe(
        self, names: Iterable[str], types: Mapping[str, str], left_out: Mapping[str, str]
    ) -> tuple[Column, ...]:
        """Every column of the file with its role. `left_out` has the kinds of unusable ones."""
        named = dict.fromkeys(self.variables, "node") | dict.fromkeys(self.given, "covariate")
        named |= {str(self.by): "group", str(self.cluster): "cluster"}
        kinds = {**types, **left_out}
        return tuple(Column(name, named.get(name, "unused"), kinds.get(name)) for name in names)


def choose_columns(finder: ColumnFinder, settings: Settings, needs: Needs) -> Roles:
    """Give each column its role."""
    keys = {
        role: finder.one(settings[role], option(role))
        for role in ("by", "cluster")
        if getattr(settings, role) is not None and not declines(finder, settings, role)
    }
    excluded = finder.find(settings.exclude, "`--exclude`")
    asked = {
        role: _find_role(finder, settings, needs, role, excluded, keys)
        for role in ("columns", "x", "y", "given")
    }
    x, y, given = asked["x"], asked["y"], asked["given"]
    if needs.single_ends:
        # A glob or a range of controls may well cover the pair itself.
        given = {name: named for name, named in given.items() if named or name not in x | y}
    _refuse_overlap({"x": x, "y": y, "given": given}, needs)

    pool: Iterable[str] = asked["columns"]
    if settings.columns is None:
        pool = [name for name in finder.names if name not in excluded and name not in keys.values()]
    if needs.others == "covariate" and settings.given is None:
        given = dict.fromkeys((name for name in pool if name not in x and name not in y), False)
    variables = [*(pool if needs.others == "node" else ()), *x, *y, *given]
    return Roles(
        variables=tuple(dict.fromkeys(variables)),
        named=frozenset(name for found in asked.values() for name in found if found[name]),
        x=tuple(x),
        y=tuple(y),
        given=tuple(given),
        by=keys.get("by"),
        cluster=keys.get("cluster"),
        free_blocks=(tuple(x), tuple(y)) * needs.collinear_blocks,
    )


def declines(finder: ColumnFinder, settings: Settings, role: str) -> bool:
    """Whether `role` was set to none, so that no column may be guessed to have it."""
    is_none = isinstance(settings[role], str) and settings[role] == "none"
    return is_none and role != "by" and "none" not in finder.position


def _find_role(
    finder: ColumnFinder,
    settings: Settings,
    needs: Needs,
    role: str,
    excluded: Mapping[str, bool],
    keys: Mapping[str, str],
) -> dict[str, bool]:
    wanted = getattr(settings, role)
    if needs.single_ends and role in ("x", "y"):
        found = {finder.one(item, "The pair"): True for item in wanted}
    else:
        found = finder.find(wanted, option(role))
    if role in ("x", "y"):
        taken = dict.fromkeys(excluded, "`--exclude`") | {keys[key]: option(key) for key in keys}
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
        raise InputError(f"{option(role)} leaves no column to use. Name at least one.")
    return found


def _refuse_overlap(blocks: Mapping[str, Mapping[str, bool]], needs: Needs) -> None:
    for first, second in combinations(blocks, 2):
        shared = [name for name in blocks[first] if name in blocks[second]]
        if shared and needs.single_ends:
            raise InputError(
                f"{name_list(shared)} is given twice. Name two different columns as the pair, "
                "and neither of them as a control."
            )
        if shared:
            raise InputError(
                f"{name_list(shared)} cannot be in both {option(first)} and {option(second)}: a "
                "variable is perfectly related to itself. Keep each column in one block."
            )


def require_enough(roles: Roles, settings: Settings, reasons: str = "") -> None:
    """Refuse a choice that has lost too many columns, for the `reasons` given."""
    for role in ("x", "y"):
        if getattr(settings, role) is not None and not getattr(roles, role):
            raise InputError(f"{option(role)} has no usable column. {reasons}".strip())
    if len(roles.variables) < 2:
        found = f"only {name_list(roles.variables)}" if roles.variables else "none"
        raise InputError(
            f"At least two columns of numbers are needed, and there is {found}. "
            + (reasons or "Give a table with one column for each variable.")
        )
