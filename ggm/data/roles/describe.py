"""What every column was taken for, why, and the option that undoes it."""

from collections.abc import Collection, Mapping

from ggm.core.wording import Phrase, option
from ggm.data.choose import Choice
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
    choice: Choice,
    types: Mapping[str, str],
    guesses: Mapping[str, tuple[str, Phrase]],
    unused: Mapping[str, Phrase],
    texts: Collection[str] = (),
) -> tuple[Column, ...]:
    """`types` has the type of each variable, and the kind of each column that was left out.

    The `unused` were set aside before that. No option makes numbers of `texts`.
    """
    roles = choice.roles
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
            undo: str | None = _undo(name, guessed, name in texts, choice)
            return Column(name, role if guessed == "nominal" else guessed, kind, reason, undo)
        if name in used:
            if name in roles.nominal or (name in given and choice.settings.given is not None):
                flag = option("nominal" if name in roles.nominal else "given")
                return Column(name, role, kind, Phrase("why/declared", option=flag))
            return Column(name, role, kind, plain["text" if kind == "nominal" else "numbers"])
        if kind is None:
            unchosen = plain["samples" if name in roles.beside else "unchosen"]
            return Column(name, role, kind, unused.get(name, unchosen))
        is_number = kind not in _UNUSABLE and name not in texts
        undo = keeping_a_number(name, role, choice) if is_number else None
        return Column(name, role, kind, Phrase(f"why/left_out/{kind}"), undo)

    return tuple(map(describe, choice.finder.names))


def _undo(name: str, role: str, is_text: bool, choice: Choice) -> str:
    if role in ("subject", "time"):
        return option(role, ["none"])
    if is_text:
        return option("exclude", [*_items(choice.settings.exclude), name])
    return keeping_a_number(name, role, choice)


def keeping_a_number(name: str, role: str, choice: Choice) -> str:
    """The option that names the column one by one, with all that it held before."""
    flag = choice.roles.asked_by.get(name, "columns")
    if role == "nominal" and flag == "given":
        return option("ordinal", [*_items(choice.settings.ordinal), name])
    return option(flag, [*(_items(choice.settings[flag]) or ["*"]), name])


def _items(spelt: object) -> list[str]:
    return spelt if isinstance(spelt, list) else [str(spelt)] if spelt else []
