"""Which options each command takes, and when one does not apply."""

from collections.abc import Callable, Mapping
from typing import Any

from ggm.core.errors import InputError
from ggm.core.settings import (
    CCA_METHODS,
    NETWORK_METHODS,
    OPTIONS,
    ORDINAL_KINDS,
    Settings,
    checked,
)
from ggm.core.wording import name_list, option, suggestion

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


def words_for(command: str, name: str) -> tuple[str, ...]:
    """The words that option `name` accepts in `command`; the first is its default there."""
    if name == "method":
        return CCA_METHODS if command == "cca" else NETWORK_METHODS
    if name == "penalty" and command == "cca":
        return ("cv",)
    if name == "correlation" and command == "dynamics":
        return ("auto", "pearson", "student", "spearman", "npn", "latent")
    words = OPTIONS[name].words
    if name == "test" and command in ("cca", "pair"):
        return tuple(word for word in words if word != "neighbours")
    return words


def meaning_for(command: str, name: str) -> str:
    """What option `name` does in `command`."""
    return _MEANINGS.get(command, {}).get(name, OPTIONS[name].meaning)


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
            chosen[name] = checked(name, value, words_for(command, name))
    settings = Settings(**chosen)
    for name, applies, reason in _CONDITIONS.get(command, ()):
        value, default = settings[name], default_for(command, name)
        given = value is not None if default is None else value != default
        if given and not applies(settings):
            raise InputError(f"{option(name)} does not apply: {reason}. Leave it out.")
    return settings
