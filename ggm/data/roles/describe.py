"""What every column was taken for, why, and the option that undoes it."""

from collections.abc import Collection, Iterator, Mapping

from ggm.core.settings import Settings
from ggm.core.wording import Phrase, option
from ggm.data.choose import Roles
from ggm.data.finder import ColumnFinder
from ggm.data.table import Column

# The role that each option gives, the one that says most about a column last.
_DECLARED = {
    "cluster": "cluster",
    "by": "group",
    "weights": "weight",
    "day": "time",
    "time": "time",
    "subject": "subject",
}
# Columns that no option can make variables.
_UNUSABLE = ("empty", "constant")


def describe_columns(
    finder: ColumnFinder,
    roles: Roles,
    settings: Settings,
    types: Mapping[str, str],
    guesses: Mapping[str, tuple[str, Phrase]],
    texts: Collection[str] = (),
) -> tuple[Column, ...]:
    """`types` has the type of each variable, and the kind of each column that was left out.

    No option makes numbers of `texts`.
    """
    declared = {name: flag for flag in _DECLARED for name in roles.columns_of(flag)}
    used, given = set(roles.variables), set(roles.given)
    plain = {code: Phrase(f"why/{code}") for code in ("numbers", "text", "unchosen", "samples")}

    def describe(name: str) -> Column:
        kind = types.get(name)
        role = "covariate" if name in given else "node" if name in used else "unused"
        if name in declared:
            asked = Phrase("why/declared", option=option(declared[name]))
            return Column(name, _DECLARED[declared[name]], kind, asked)
        if name in guesses:
            guessed, reason = guesses[name]
            undo: str | None = _undo(name, guessed, name in texts, roles, settings)
            return Column(name, role if guessed == "nominal" else guessed, kind, reason, undo)
        if name in used:
            if name in roles.nominal or (name in given and settings.given is not None):
                flag = option("nominal" if name in roles.nominal else "given")
                return Column(name, role, kind, Phrase("why/declared", option=flag))
            return Column(name, role, kind, plain["text" if kind == "nominal" else "numbers"])
        if kind is None:
            return Column(
                name, role, kind, plain["samples" if name in roles.beside else "unchosen"]
            )
        is_number = kind not in _UNUSABLE and name not in texts
        undo = keeping_a_number(name, role, roles, settings) if is_number else None
        return Column(name, role, kind, Phrase(f"why/left_out/{kind}"), undo)

    return tuple(map(describe, finder.names))


def _undo(name: str, role: str, is_text: bool, roles: Roles, settings: Settings) -> str:
    if role in ("subject", "time"):
        return option(role, ["none"])
    if is_text:
        return option("exclude", [*_items(settings.exclude), name])
    return keeping_a_number(name, role, roles, settings)


def keeping_a_number(name: str, role: str, roles: Roles, settings: Settings) -> str:
    """The option that names the column one by one, with all that it held before."""
    flag = roles.asked_by.get(name, "columns")
    if role == "nominal" and flag == "given":
        return option("ordinal", [*_items(settings.ordinal), name])
    return option(flag, [*(list(_items(settings[flag])) or ["*"]), name])


def _items(spelt: object) -> Iterator[str]:
    yield from spelt if isinstance(spelt, list) else [str(spelt)] if spelt else []
