"""Every option, defined once for the command line and for Python."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from ggm.core.errors import InputError
from ggm.core.wording import option

# Names, ranges, globs or groups: one comma-separated string, or a sequence of them.
ColumnList = str | Iterable[Any] | None

NETWORK_METHODS = ("auto", "inverse", "glasso", "shrinkage", "stepwise")
CCA_METHODS = ("classical", "ridge", "sparse")
# The values of `correlation` that tell ordinal columns from others.
ORDINAL_KINDS = ("auto", "polychoric", "items", "latent")


@dataclass(frozen=True)
class Number:
    """The numbers that an option accepts."""

    wording: str
    accepts: Callable[[float], bool]
    whole: bool = False


@dataclass(frozen=True)
class Option:
    """What an option means and takes. Help shows its `words`, unless it has a `placeholder`."""

    default: Any
    meaning: str
    kind: Literal["value", "switch", "column", "columns", "codes", "values"] = "value"
    words: tuple[str, ...] = ()
    number: Number | None = None
    placeholder: str = ""

    @property
    def is_repeatable(self) -> bool:
        return self.kind in ("columns", "codes", "values")


_SHARE = Number("a number between 0 and 1", lambda value: 0 < value < 1)
_NOT_NEGATIVE = Number("a number of at least 0", lambda value: value >= 0)
_DRAWS = Number("a whole number from 0 to 1,000,000", lambda value: 0 <= value <= 1e6, whole=True)


def _upto(least: int, most: int) -> Number:
    return Number(f"a whole number from {least} to {most:,}", lambda v: least <= v <= most, True)


def _option(default: Any, meaning: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(default, meaning, **details)})


def _one_of(meaning: str, *words: str, number: Number | None = None) -> Any:
    return _option(words[0], meaning, words=words, number=number)


def _columns(meaning: str) -> Any:
    return _option(None, meaning, kind="columns", placeholder="COLS")


def _column(meaning: str) -> Any:
    return _option(None, meaning, kind="column", placeholder="COLUMN")


def _codes(meaning: str) -> Any:
    return _option(None, meaning, kind="codes", placeholder="CODES")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices behind an analysis. On a result, each `auto` is replaced by what was used."""

    columns: ColumnList = _columns("Columns to use: names, A1..O5 ranges, globs or group names.")
    exclude: ColumnList = _columns("Columns to leave out.")
    groups: Any = _option(
        None, "A table of variable, group and optional label.", placeholder="FILE"
    )
    n: float | None = _option(
        None,
        "The data are a correlation or covariance matrix from this many rows.",
        number=Number("a number of at least 3", lambda value: value >= 3),
    )
    na_values: Any = _codes("Codes that mean missing: -99,999 or, for some columns, q1..q6:9.")
    real_values: Any = _codes("Values that look like missing codes but are real.")
    encoding: str | None = _option(
        None, "Text encoding, in place of the guess.", placeholder="NAME"
    )
    decimal: str | None = _option(None, "Decimal mark, in place of the guess.", words=(".", ","))
    sheet: str | int | None = _option(None, "Excel sheet to read.", placeholder="NAME")
    transpose: bool | None = _option(
        None, "The variables are in rows; or are not, whatever it looks like.", kind="switch"
    )
    transform: str | None = _option(
        None,
        "Logs of the nodes; clr is for compositions, and the default for counts with unequal "
        "totals.",
        words=("none", "log", "log-cpm", "clr"),
    )
    most_variable: int | None = _option(
        None,
        "Keep this many nodes, those that vary most after any transform.",
        number=Number("a whole number of at least 2", lambda value: value >= 2, whole=True),
    )
    answers: Any = _option(
        None,
        "The order of answers in words: 'Never<Rarely<Often'. Repeatable.",
        kind="values",
        placeholder="A<B<C",
    )

    nodes: str = _one_of("With groups, each of `--groups` is one node.", "variables", "groups")
    x: ColumnList = _columns("First block of variables for CCA.")
    y: ColumnList = _columns("Second block of variables for CCA.")
    given: ColumnList = _columns("Covariates to control for, numeric or categorical.")
    samples: Any = _option(
        None,
        "A sample sheet, whose columns can have any role but that of a node.",
        placeholder="FILE",
    )
    nominal: ColumnList = _columns("Unordered categories. Each is one node.")
    subject: str | None = _column("Repeated measures: the column that marks each subject, or none.")
    time: str | None = _column(
        "The column that orders the rows; rows for their own order; or none."
    )
    day: str | None = _column("The column of days, within which time runs, or none.")
    weights: str | None = _column("The column of sampling weights.")
    by: str | None = _column("The column that says which group a row is in.")
    between: Any = _option(
        None,
        "Two values of `--by` to compare (default: all pairs).",
        kind="values",
        placeholder="A,B",
    )

    correlation: str = _one_of(
        "Kind of correlation: auto is Pearson's unless tails, skew or coarse items call for more.",
        *(
            "auto",
            "pearson",
            "spearman",
            "npn",
            "polychoric",
            "student",
            "copula",
            "items",
            "latent",
        ),
    )
    ordinal: ColumnList = _columns(
        "Ordinal columns (default: whole numbers with at most 7 values)."
    )
    missing: str = _one_of(
        "Blanks: auto is listwise while that loses at most 5% of rows, else EM.",
        *("auto", "listwise", "pairwise", "em"),
    )
    method: str = _one_of(
        "Estimator: auto inverts when rows are ample, and uses the lasso otherwise.",
        *NETWORK_METHODS,
        *CCA_METHODS,
    )
    penalty: str | float = _one_of(
        "Penalty on the correlation scale, or the rule that picks it.",
        *("ebic", "cv"),
        number=_NOT_NEGATIVE,
    )
    gamma: float = _option(0.5, "How strongly EBIC prefers few edges.", number=_NOT_NEGATIVE)
    solver: str = _one_of("Graphical lasso solver.", "native", "sklearn")

    test: str | None = _one_of(
        "t is the textbook test; auto picks one that is valid for these data.",
        *("auto", "t", "robust", "neighbours"),
    )
    cluster: str | None = _column("The column that marks rows which belong together, or none.")
    correction: str = _one_of(
        "Correction over all pairs.", "bh", "by", "holm", "bonferroni", "none"
    )
    level: float = _option(0.05, "Error rate; intervals cover 1 - level.", number=_SHARE)
    keep: str = _one_of(
        "selected keeps the estimator's non-zero edges, untested, as qgraph does.",
        *("tested", "selected"),
    )
    min_weight: float = _option(
        0.0,
        "Drop edges smaller than this.",
        number=Number("a number from 0 to 1", lambda value: 0 <= value <= 1),
    )
    negligible: float = _option(0.1, "A pair shown to be below this is absent.", number=_SHARE)
    top: int | None = _option(
        None,
        "Also list this many of the strongest pairs that did not pass, as candidates.",
        number=_DRAWS,
    )

    variables: int | None = _option(
        None, "With no pilot: how many variables.", number=_upto(2, 1000)
    )
    edges: int | None = _option(None, "With no pilot: how many edges.", number=_upto(1, 500_000))
    weight: float | None = _option(None, "With no pilot: the size of each edge.", number=_SHARE)
    power: float | None = _option(
        None, "Target: the share of true edges found (0.8 if no target is set).", number=_SHARE
    )
    weight_recovery: float | None = _option(
        None, "Target: the correlation of the edge weights with the true ones.", number=_SHARE
    )
    strength_recovery: float | None = _option(
        None, "Target: the correlation of the node strengths with the true ones.", number=_SHARE
    )
    likert: int | None = _option(None, "Cut variables into this many levels.", number=_upto(2, 7))
    blanks: float = _option(
        0.0,
        "The share of values that will be missing.",
        number=Number("a number from 0 to 0.5", lambda value: 0 <= value <= 0.5),
    )
    simulations: int = _option(60, "Simulated studies of each size.", number=_upto(5, 100_000))

    bootstrap: int = _option(0, "Resamples for accuracy and stability.", number=_DRAWS)
    permutations: int | None = _option(None, "Permutations for the tests.", number=_DRAWS)
    seed: int = _option(
        0,
        "Seed for everything random.",
        number=Number("a whole number from 0 to 2^32 - 1", lambda v: 0 <= v < 2**32, whole=True),
    )
    jobs: int = _option(
        1,
        "Worker processes for resampling; -1 uses every core.",
        number=Number("-1 or a whole number of at least 1", lambda v: v == -1 or v >= 1, True),
    )
    scheduler: str | None = _option(None, "Resample on this Dask cluster.", placeholder="ADDRESS")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS}


OPTIONS: dict[str, Option] = {entry.name: entry.metadata["option"] for entry in fields(Settings)}


def flag(name: str) -> str:
    """The command-line spelling of a Python keyword."""
    return "--" + name.replace("_", "-")


def checked(name: str, value: Any, words: tuple[str, ...]) -> Any:
    """`value` as option `name` holds it, where it accepts these `words`."""
    number = OPTIONS[name].number
    if OPTIONS[name].kind == "switch" and not isinstance(value, bool):
        raise InputError(f"{option(name)} cannot be {value!r}. Use True or False.")
    if not words and number is None:
        return value
    if isinstance(value, str) and value.lower() in words:
        return value.lower()
    amount = _as_number(value)
    if number and math.isfinite(amount) and number.accepts(amount):
        if not number.whole:
            return amount
        if amount.is_integer():
            return int(amount)
    valid = [repr(word) for word in words] + ([number.wording] if number else [])
    raise InputError(f"{option(name)} cannot be {value!r}. Use {' or '.join(valid)}.")


def _as_number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return math.nan
    try:
        return float(value)
    except ValueError:
        return math.nan
