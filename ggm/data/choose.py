"""Which columns a command uses, and in what role."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.core.wording import name_list, option
from ggm.data.declared import Declared, read_declared
from ggm.data.finder import ColumnFinder
from ggm.data.keys import Cells
from ggm.data.read.sheet import Sheet

_KEYS = ("by", "cluster", "subject", "time", "day", "weights")


@dataclass(frozen=True)
class Needs:
    """What an analysis takes from a table.

    `others` is the role of the columns that no option gives one; as covariates they stand in for
    `given`. With `single_ends`, x and y are one column each. With `collinear_blocks`, the columns
    within either may follow from one another. With `ordinal`, such columns are looked for.
    With `occasions`, the time says which row follows which, and a wide panel is made long.
    """

    others: Literal["node", "covariate", "unused"] = "node"
    single_ends: bool = False
    collinear_blocks: bool = False
    ordinal: bool = False
    occasions: bool = False


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The candidates for variables. Those in `named` were asked for one by one."""

    variables: tuple[str, ...]
    named: frozenset[str]
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    by: str | None = None
    cluster: tuple[str, ...] = ()
    subject: str | None = None
    # A column, or "rows" for their own order.
    time: str | None = None
    day: str | None = None
    weights: str | None = None
    nominal: frozenset[str] = frozenset()
    # Variables that were named in a way that rules out taking their numbers for codes.
    amounts: frozenset[str] = frozenset()
    # The columns of a sample sheet, and the one that joins it.
    beside: frozenset[str] = frozenset()
    # Where `--columns` does not choose the variables, the option that does, for each of them.
    asked_by: Mapping[str, str] = field(default_factory=dict)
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

    def columns_of(self, role: str) -> tuple[str, ...]:
        """The columns that the option `role` names."""
        named = getattr(self, role) or ()
        return (named,) if isinstance(named, str) else named

    @property
    def keys(self) -> dict[str, str]:
        """The columns that say how the rows are arranged, each with its option."""
        return {name: role for role in _KEYS for name in self.columns_of(role)}


@dataclass(frozen=True)
class Choice:
    """The columns that the user chose, and the options that came with them."""

    finder: ColumnFinder
    roles: Roles
    settings: Settings
    needs: Needs

    @cached_property
    def missing(self) -> Declared:
        return read_declared(self.settings.na_values, self.finder, "`--na-values`")

    @cached_property
    def real(self) -> Declared:
        return read_declared(self.settings.real_values, self.finder, "`--real-values`")

    def cells(self, sheet: Sheet) -> Cells:
        return Cells(sheet, self.finder, self.missing, self.settings.decimal or sheet.decimal)

    def typed_categories(self, sheet: Sheet) -> set[str]:
        """The columns whose type says that they have no order, unless asked for as amounts."""
        dtypes = zip(self.finder.names, sheet.dtypes, strict=True)
        typed = {name for name, dtype in dtypes if getattr(dtype, "ordered", None) is False}
        return typed - self.roles.amounts

    def in_text(self, sheet: Sheet) -> dict[str, int]:
        """The positions of the variables that are held as text."""
        positions = ((name, self.finder.position[name]) for name in self.roles.variables)
        return {name: j for name, j in positions if sheet.dtypes[j].kind in "OU"}


def choose_columns(
    finder: ColumnFinder, settings: Settings, needs: Needs, beside: Collection[str] = ()
) -> Roles:
    """Give each column the role that the options give it. Those `beside` the data are no nodes."""
    arranged = Roles(variables=(), named=frozenset(), **_find_keys(finder, settings))
    keys = {name: role for name, role in arranged.keys.items() if name in finder.position}
    excluded = finder.find(settings.exclude, "`--exclude`")
    asked = {
        role: _find_role(finder, settings, needs, role, excluded, keys)
        for role in ("columns", "x", "y", "given")
    }
    for role in ("columns", "x", "y"):
        asked[role] = _without_samples(asked[role], beside, asked["given"])
    x, y, given = asked["x"], asked["y"], asked["given"]
    if needs.single_ends:
        # A glob or a range of controls may well cover the pair itself.
        given = {name: named for name, named in given.items() if named or name not in x | y}
    _refuse_overlap({"x": x, "y": y, "given": given}, needs)

    pool: Iterable[str] = asked["columns"]
    if settings.columns is None:
        taken = {*excluded, *keys, *beside}
        pool = [name for name in finder.names if name not in taken]
    if needs.others == "covariate" and settings.given is None:
        given = dict.fromkeys((name for name in pool if name not in x and name not in y), False)
    nodes = [name for name in pool if name not in given] if needs.others == "node" else []
    variables = dict.fromkeys([*nodes, *x, *y, *given])
    ordinal = finder.find(settings.ordinal, "`--ordinal`")
    named = {role: {name for name in found if found[name]} for role, found in asked.items()}
    blocks = {"x": x, "y": y, "given": given} if needs.others == "unused" else {}
    return replace(
        arranged,
        variables=tuple(variables),
        named=frozenset().union(*named.values()),
        x=tuple(x),
        y=tuple(y),
        given=tuple(given),
        nominal=_find_nominal(finder, settings, variables, ordinal),
        amounts=frozenset(ordinal).union(named["columns"], named["x"], named["y"]),
        beside=frozenset(beside),
        asked_by={name: role for role, found in blocks.items() for name in found},
        free_blocks=(tuple(x), tuple(y)) * needs.collinear_blocks,
    )


def _find_keys(finder: ColumnFinder, settings: Settings) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for role in _KEYS:
        wanted = settings[role]
        if wanted is None or declines(finder, settings, role):
            continue
        if role == "cluster":
            keys[role] = cluster_columns(finder, wanted)
        elif role == "time" and wanted == "rows":
            keys[role] = wanted
        else:
            keys[role] = finder.one(wanted, option(role))
    if "day" in keys and declines(finder, settings, "time"):
        raise InputError("`--day` does not apply: with `--time none` the rows have no order.")
    # A subject may well be a cluster too.
    single = {role: name for role, name in keys.items() if role != "cluster"}
    for first, second in combinations(single, 2):
        if single[first] == single[second]:
            raise InputError(
                f"'{single[first]}' is given to both {option(first)} and {option(second)}. "
                "Give it one role."
            )
    return keys


def cluster_columns(finder: ColumnFinder, wanted: Any) -> tuple[str, ...]:
    """The one column, or the several, whose values together mark a cluster."""
    is_names = isinstance(wanted, list | tuple) and all(str(n) in finder.position for n in wanted)
    if is_names or (isinstance(wanted, str) and "," in wanted):
        return tuple(finder.find(wanted, "`--cluster`"))
    return (finder.one(wanted, "`--cluster`"),)


def _without_samples(
    found: Mapping[str, bool], beside: Collection[str], given: Collection[str]
) -> dict[str, bool]:
    for name in beside:
        if found.get(name) and name not in given:
            raise InputError(
                f"'{name}' belongs to the sheet of `--samples`, so it cannot be a node. Control "
                f"for it with {option('given', [name])}, or move it into the data."
            )
    return {name: named for name, named in found.items() if named or name not in beside}


def _find_nominal(
    finder: ColumnFinder, settings: Settings, variables: Collection[str], ordinal: Collection[str]
) -> frozenset[str]:
    found = finder.find(settings.nominal, "`--nominal`")
    excluded = finder.find(settings.exclude, "`--exclude`")
    for name in found:
        if name in ordinal:
            raise InputError(f"'{name}' cannot be both `--nominal` and `--ordinal`. Choose one.")
        if found[name] and name not in variables and name not in excluded:
            raise InputError(
                f"`--nominal` names '{name}', which is neither a node nor a covariate. Choose it "
                "as one, or leave it out of `--nominal`."
            )
    return frozenset(name for name in found if name in variables)


def declines(finder: ColumnFinder, settings: Settings, role: str) -> bool:
    """Whether `role` was set to none, so that no column may be guessed to have it."""
    is_none = isinstance(settings[role], str) and settings[role] == "none"
    return (
        is_none and role in ("cluster", "subject", "time", "day") and "none" not in finder.position
    )


def _find_role(
    finder: ColumnFinder,
    settings: Settings,
    needs: Needs,
    role: str,
    excluded: Mapping[str, bool],
    keys: Mapping[str, str],
) -> dict[str, bool]:
    wanted = settings[role]
    if needs.single_ends and role in ("x", "y"):
        found = {finder.one(item, "The pair"): True for item in wanted}
    else:
        found = finder.find(wanted, option(role))
    if role != "columns":
        taken = dict.fromkeys(excluded, "`--exclude`") if role != "given" else {}
        taken |= {name: option(key) for name, key in keys.items()}
        for name in found:
            if found[name] and name in taken:
                raise InputError(
                    f"'{name}' is asked for as a variable and also given to {taken[name]}. "
                    "Give it one role."
                )
    found = {
        name: named for name, named in found.items() if name not in excluded and name not in keys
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
        if settings[role] is not None and not getattr(roles, role):
            raise InputError(f"{option(role)} has no usable column. {reasons}".strip())
    covariates = set(roles.given)
    nodes = [name for name in roles.variables if name not in covariates]
    if len(nodes) < 2:
        found = f"only {name_list(nodes)}" if nodes else "none"
        raise InputError(
            f"At least two columns of numbers are needed, and there is {found}. "
            + (reasons or "Give a table with one column for each variable.")
        )
