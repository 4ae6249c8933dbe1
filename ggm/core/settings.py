"""Every option, defined once for the command line and for Python."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from ggm.core.errors import InputError
from ggm.core.wording import name_list, option, suggestion

# Names, ranges, globs or groups: one comma-separated string, or a sequence of them.
Columns = str | Iterable[Any] | None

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


_SHARE = Number("a number between 0 and 1", lambda value: 0 < value < 1)
_NOT_NEGATIVE = Number("a number of at least 0", lambda value: value >= 0)
_DRAWS = Number("a whole number from 0 to 1,000,000", lambda value: 0 <= value <= 1e6, whole=True)


def _upto(least: int, most: int) -> Number:
    return Number(f"a whole number from {least} to {most:,}", lambda v: least <= v <= most, True)


def _option(
    default: Any,
    meaning: str,
    *,
    words: tuple[str, ...] = (),
    number: Number | None = None,
    shown: str = "",
) -> Any:
    metadata = {"meaning": meaning, "words": words, "number": number, "shown": shown}
    return field(default=default, metadata=metadata)


def _choice(meaning: str, *words: str, number: Number | None = None) -> Any:
    return _option(words[0], meaning, words=words, number=number)


def _columns(meaning: str) -> Any:
    return _option(None, meaning, shown="COLS")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices behind an analysis. On a result, each `auto` is replaced by what was used."""

    columns: Columns = _columns("Columns to use: names, A1..O5 ranges, globs or group names.")
    exclude: Columns = _columns("Columns to leave out.")
    groups: Any = _option(None, "A table of variable, group and optional label.", shown="FILE")
    n: float | None = _option(
        None,
        "The data are a correlation or covariance matrix from this many rows.",
        number=Number("a number of at least 3", lambda value: value >= 3),
    )
    na_values: Any = _option(
        None, "Codes that mean missing: -99,999 or, for some columns, q1..q6:9.", shown="CODES"
    )
    real_values: Any = _option(
        None, "Values that look like missing codes but are real.", shown="CODES"
    )
    encoding: str | None = _option(None, "Text encoding, in place of the guess.", shown="NAME")
    decimal: str | None = _option(None, "Decimal mark, in place of the guess.", words=(".", ","))
    sheet: str | int | None = _option(None, "Excel sheet to read.", shown="NAME")
    transpose: bool | None = _option(
        None, "The variables are in rows; or are not, whatever it looks like.", shown="FLAG"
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
        None, "The order of answers in words: 'Never<Rarely<Often'. Repeatable.", shown="A<B<C"
    )

    nodes: str = _choice("With groups, each of `--groups` is one node.", "variables", "groups")
    x: Columns = _columns("First block of variables for CCA.")
    y: Columns = _columns("Second block of variables for CCA.")
    given: Columns = _columns("Covariates to control for, numeric or categorical.")
    samples: Any = _option(
        None, "A sample sheet, whose columns can have any role but that of a node.", shown="FILE"
    )
    nominal: Columns = _columns("Unordered categories. Each is one node.")
    subject: str | None = _option(
        None, "Repeated measures: the column that marks each subject, or none.", shown="COLUMN"
    )
    time: str | None = _option(
        None, "The column that orders the rows; rows for their own order; or none.", shown="COLUMN"
    )
    day: str | None = _option(None, "The column of days, within which time runs.", shown="COLUMN")
    weights: str | None = _option(None, "The column of sampling weights.", shown="COLUMN")
    by: str | None = _option(None, "The column that says which group a row is in.", shown="COLUMN")
    between: Any = _option(
        None, "Two values of `--by` to compare (default: all pairs).", shown="A,B"
    )

    correlation: str = _choice(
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
    ordinal: Columns = _columns("Ordinal columns (default: whole numbers with at most 7 values).")
    missing: str = _choice(
        "Blanks: auto is listwise while that loses at most 5% of rows, else EM.",
        *("auto", "listwise", "pairwise", "em"),
    )
    method: str = _choice(
        "Estimator: auto inverts when rows are ample, and uses the lasso otherwise.",
        *NETWORK_METHODS,
        *CCA_METHODS,
    )
    penalty: str | float = _choice(
        "Penalty on the correlation scale, or the rule that picks it.",
        *("ebic", "cv"),
        number=_NOT_NEGATIVE,
    )
    gamma: float = _option(0.5, "How strongly EBIC prefers few edges.", number=_NOT_NEGATIVE)
    solver: str = _choice("Graphical lasso solver.", "native", "sklearn")

    test: str | None = _choice(
        "t is the textbook test; auto picks one that is valid for these data.",
        *("auto", "t", "robust", "neighbours"),
    )
    cluster: str | None = _option(
        None, "The column that marks rows which belong together, or none.", shown="COLUMN"
    )
    correction: str = _choice(
        "Correction over all pairs.", "bh", "by", "holm", "bonferroni", "none"
    )
    level: float = _option(0.05, "Error rate; intervals cover 1 - level.", number=_SHARE)
    keep: str = _choice(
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
    scheduler: str | None = _option(None, "Resample on this Dask cluster.", shown="ADDRESS")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS}


OPTIONS = {option.name: option for option in fields(Settings)}

_FILE = (
    "groups",
    "na_values",
    "real_values",
    "encoding",
    "decimal",
    "sheet",
    "transpose",
    "answers",
    "transform",
)
_TABLE = ("columns", "exclude", *_FILE)
_CORRELATION = ("correlation", "ordinal", "missing")
_ESTIMATOR = ("method", "penalty", "gamma", "solver")
_EDGES = ("correction", "keep", "min_weight", "negligible")
_TEST = ("test", "cluster", "level")
_WORKERS = ("seed", "jobs", "scheduler")
_ROLES = ("given", "samples", "nominal", "subject", "time", "day", "weights")
_FIT = (*_TABLE, "most_variable", *_ROLES, *_CORRELATION, *_ESTIMATOR, *_EDGES, *_TEST)
_STUDY = ("power", "weight_recovery", "strength_recovery", "likert", "blanks", "simulations")
# What a plan applies to each simulated study, and what it takes in place of a pilot.
ANALYSIS_OPTIONS = (
    *("correlation", "missing", *_ESTIMATOR, "correction", "keep", "min_weight", "test", "level"),
)
DESCRIPTION_OPTIONS = ("variables", "edges", "weight")
PILOT_OPTIONS = (*_TABLE, "most_variable", *_ROLES, "n", "ordinal", "cluster")

# The headings under which help lists the options.
TOPICS = {
    "The study": (*DESCRIPTION_OPTIONS, *_STUDY),
    "Blocks and groups": ("nodes", "x", "y", "by", "between"),
    "Roles of columns": _ROLES,
    "Data": (*_TABLE, "most_variable", "n"),
    "Model": (*_CORRELATION, *_ESTIMATOR),
    "Tests": (*_TEST, *_EDGES, "top"),
    "Resampling": ("bootstrap", "permutations", *_WORKERS),
}

# The options that each command, and the Python function behind it, takes.
COMMAND_OPTIONS = {
    "network": (*_FIT, "nodes", "top", "n", "x", "y", "bootstrap", *_WORKERS),
    "cca": (
        *("x", "y", *_ROLES, "exclude", *_FILE, "n", *_CORRELATION, "method", "penalty"),
        *(*_TEST, "permutations", "seed"),
    ),
    "pair": (*_ROLES, *_TABLE, "n", *_CORRELATION, *_TEST),
    "compare": ("by", "between", *_FIT, "n", "permutations", *_WORKERS),
    "check": (*_TABLE, "most_variable", *_ROLES, "n", *_CORRELATION, "cluster"),
    "dynamics": (
        *(*_TABLE, "given", "samples", "subject", "time", "day", "correlation"),
        *("correction", "min_weight", "negligible", "level", "top", "bootstrap", *_WORKERS),
    ),
    "plan": (*DESCRIPTION_OPTIONS, *_STUDY, *PILOT_OPTIONS, *ANALYSIS_OPTIONS, *_WORKERS),
}

# An option, when it has an effect, and why it has none otherwise.
_Condition = tuple[str, Callable[[Settings], bool], str]
_LASSO = ("auto", "glasso")
_OF_ITEMS: _Condition = (
    "ordinal",
    # It also keeps a covariate from being taken for codes.
    lambda s: s.correlation in ORDINAL_KINDS or s.given is not None,
    "this kind of correlation treats ordinal columns like any other",
)
_OF_FITS: list[_Condition] = [
    _OF_ITEMS,
    ("penalty", lambda s: s.method != "inverse", "inversion has none, unlike `--method glasso`"),
    ("gamma", lambda s: s.method in _LASSO and s.penalty == "ebic", "it tunes the lasso's EBIC"),
    ("solver", lambda s: s.method in (*_LASSO, "stepwise"), "this method runs no lasso"),
    ("negligible", lambda s: s.keep == "tested", "selected edges are not tested"),
    ("jobs", lambda s: s.scheduler is None, "the cluster of `--scheduler` has its own workers"),
]
_CONDITIONS: dict[str, list[_Condition]] = {
    "network": [
        *_OF_FITS,
        *(
            (name, lambda s: s.keep == "tested", "nothing is tested")
            for name in ("correction", "top")
        ),
        *(
            (name, lambda s: s.nodes == "variables", "`--nodes groups` has no such analysis")
            for name in ("x", "keep", "bootstrap")
        ),
    ],
    "compare": _OF_FITS,
    "plan": [*_OF_FITS[1:], ("correction", lambda s: s.keep == "tested", "nothing is tested")],
    "dynamics": _OF_FITS[-1:],
    "cca": [_OF_ITEMS],
    "pair": [_OF_ITEMS],
}

_MEANINGS = {
    "compare": {"n": "The inputs are matrices, from this many rows each: 526,365."},
    "cca": {
        "method": "ridge and sparse suit blocks that are wide or collinear.",
        "penalty": "Penalty for ridge or sparse CCA, or cv to cross-validate it.",
    },
}


def flag(name: str) -> str:
    """The command-line spelling of a Python keyword."""
    return "--" + name.replace("_", "-")


def takes_list(name: str) -> bool:
    """Whether option `name` holds several items, so that its flag may be repeated."""
    return OPTIONS[name].metadata["shown"] in ("COLS", "CODES", "A,B", "A<B<C")


def words_for(command: str, name: str) -> tuple[str, ...]:
    """The words that option `name` accepts in `command`; the first is its default there."""
    if name == "method":
        return CCA_METHODS if command == "cca" else NETWORK_METHODS
    if name == "penalty" and command == "cca":
        return ("cv",)
    if name == "correlation" and command == "dynamics":
        return ("auto", "pearson", "spearman", "npn", "latent")
    words: tuple[str, ...] = OPTIONS[name].metadata["words"]
    if name == "test" and command in ("cca", "pair"):
        return tuple(word for word in words if word != "neighbours")
    return words


def meaning_for(command: str, name: str) -> str:
    """What option `name` does in `command`."""
    special = _MEANINGS.get(command, {})
    meaning: str = special.get(name, OPTIONS[name].metadata["meaning"])
    return meaning


def default_for(command: str, name: str) -> Any:
    """The value of option `name` when `command` is run without it."""
    return words_for(command, name)[0] if name in ("method", "penalty") else OPTIONS[name].default


def make_settings(command: str, options: Mapping[str, Any]) -> Settings:
    """Check what the user gave to `command`. None stands for the default."""
    allowed = COMMAND_OPTIONS[command]
    for name in options:
        if name not in allowed:
            hint = suggestion(name, allowed) or f" It takes {name_list(allowed, most=40)}."
            raise InputError(f"'{name}' is not an option of {command}.{hint}")
    chosen = {name: default_for(command, name) for name in allowed}
    for name, value in options.items():
        if value is not None:
            chosen[name] = _checked(name, value, words_for(command, name))
    settings = Settings(**chosen)
    for name, applies, reason in _CONDITIONS.get(command, ()):
        value, default = settings[name], default_for(command, name)
        given = value is not None if default is None else value != default
        if given and not applies(settings):
            raise InputError(f"{option(name)} does not apply: {reason}. Leave it out.")
    return settings


def _checked(name: str, value: Any, words: tuple[str, ...]) -> Any:
    number: Number | None = OPTIONS[name].metadata["number"]
    if OPTIONS[name].metadata["shown"] == "FLAG" and not isinstance(value, bool):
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
