"""The public functions. Each checks its options, prepares the table and runs the stages."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ggm.analysis.blocks import BlockAnalysis, link_groups
from ggm.analysis.cca import CCAResult, fit_blocks
from ggm.analysis.check import CheckResult, describe_table
from ggm.analysis.combined import GaussianAnalysis
from ggm.analysis.comparison import ComparisonResult, compare_groups
from ggm.analysis.dynamics import DynamicsResult, fit_over_time
from ggm.analysis.network import NetworkResult
from ggm.analysis.pair import PairResult, fit_pair
from ggm.analysis.plan import PlanResult, pilot_of, plan_for
from ggm.analysis.remedies import suggesting_remedies
from ggm.core.commands import COMMAND_OPTIONS, default_for, make_settings, meaning_for
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import spelt
from ggm.data.apart import prepare_groups
from ggm.data.choose import Needs
from ggm.data.prepare import prepare_table
from ggm.data.table import Table
from ggm.models.canonical.fit import pose
from ggm.models.gaussian import GaussianModel, try_network

Function = TypeVar("Function", bound=Callable[..., Any])


def _with_options_of(command: str) -> Callable[[Function], Function]:
    """Spell `**options` out in the signature and the docstring, for help() and completion."""

    def describe(function: Any) -> Any:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        names = [name for name in COMMAND_OPTIONS[command] if name not in signature.parameters]
        keyword = inspect.Parameter.KEYWORD_ONLY
        named += [inspect.Parameter(n, keyword, default=default_for(command, n)) for n in names]
        function.__signature__ = signature.replace(parameters=named)
        meanings = (f"{name}\n    {spelt(meaning_for(command, name))}" for name in names)
        opening, _, rest = (inspect.getdoc(function) or "").partition("\n\nReturns")
        function.__doc__ = "\n".join([opening, *meanings, f"\nReturns{rest}"])
        return function

    return describe


def read_table(command: str, data: Any, settings: Settings) -> Table:
    """The checked table, with what `command` needs of it."""
    needs = {
        "cca": Needs("unused", collinear_blocks=settings.method in ("ridge", "sparse")),
        "pair": Needs("covariate", single_ends=True),
        "check": Needs(ordinal=True),
        "dynamics": Needs(ordinal=True, occasions=True),
        "plan": Needs(ordinal=True),
    }
    return prepare_table(data, settings, command, needs.get(command, Needs()))


@_with_options_of("network")
def fit_network(data: Any, **options: Any) -> GaussianAnalysis | BlockAnalysis:
    """Estimate and test a network of partial correlations.

    Parameters
    ----------
    data
        A DataFrame, an array of shape (rows, variables), or the path of a file.

    Returns
    -------
    The `edges`, `nodes` and `graph`, with the matrices behind them and a `report()`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> rows = load_diabetes(as_frame=True).data.drop(columns=["s1", "s4"])
    >>> fit_network(rows, correction="holm").graph.has_edge("bmi", "bp")
    True
    """
    settings = make_settings("network", options)
    if (settings.x is None) != (settings.y is None):
        raise InputError("Linking two blocks needs both `--x` and `--y`. Give both, or neither.")
    table = read_table("network", data, settings)
    with suggesting_remedies(table, settings, try_network):
        if settings.nodes == "groups":
            return link_groups(table, settings)
        result = GaussianAnalysis.of(table, GaussianModel(settings).fit(table))
    if result.fitted.table.subject:
        result = result.with_between(table, settings)
    if table.subject and table.time:
        result = result.noting(Note("over_time"))
    if table.x:
        result = result.with_link(settings)
    return (
        result.with_stability(result.bootstrap(settings.bootstrap))
        if settings.bootstrap
        else result
    )


@_with_options_of("dynamics")
def fit_dynamics(data: Any, **options: Any) -> DynamicsResult:
    """The temporal, contemporaneous and between-subjects networks of repeated measures.

    Parameters
    ----------
    data
        A DataFrame, an array of shape (occasions, variables), or the path of a file.

    Returns
    -------
    The networks `temporal`, `contemporaneous` and `between`, with one `report()`.

    Examples
    --------
    >>> import numpy as np
    >>> series = np.random.default_rng(0).standard_normal((300, 3))
    >>> series[1:, 1] += 0.6 * series[:-1, 0]
    >>> list(fit_dynamics(series, correction="holm").temporal.graph.edges)
    [('V1', 'V2')]
    """
    settings = make_settings("dynamics", options)
    result = fit_over_time(read_table("dynamics", data, settings), settings)
    return result.bootstrap(settings.bootstrap) if settings.bootstrap else result


@_with_options_of("cca")
def fit_cca(data: Any, x: Any = None, y: Any = None, **options: Any) -> CCAResult:
    """Canonical correlations between two blocks of columns.

    Parameters
    ----------
    data
        A DataFrame, an array of shape (rows, variables), or the path of a file.
    x, y
        The blocks: names, ranges, globs or groups.

    Returns
    -------
    The `components`, with each block's weights, loadings and scores.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> rows = load_diabetes(as_frame=True).data.drop(columns=["s1", "s4"])
    >>> fit_cca(rows, "bmi,bp", "s2..s6", given="age").correlations.shape
    (2,)
    """
    settings = make_settings("cca", {"x": x, "y": y, **options})
    if x is None or y is None:
        raise InputError("CCA needs two blocks of columns. Name them with `--x` and `--y`.")
    table = read_table("cca", data, settings)
    with suggesting_remedies(table, settings, pose):
        return fit_blocks(table, settings)


@_with_options_of("pair")
def partial_correlation(data: Any, x: Any, y: Any, **options: Any) -> PairResult:
    """The correlation of two columns under controls: by default, every other column.

    Parameters
    ----------
    data
        A DataFrame, an array of shape (rows, variables), or the path of a file.
    x, y
        The two columns.

    Returns
    -------
    The `estimate` with its interval and test, and the `path` from the marginal correlation to it.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> rows = load_diabetes(as_frame=True).data.drop(columns=["s1", "s4"])
    >>> pair = partial_correlation(rows, "age", "bmi", given="bp")
    >>> pair.estimate < pair.marginal
    True
    """
    settings = replace(make_settings("pair", options), x=[x], y=[y])
    table = read_table("pair", data, settings)
    with suggesting_remedies(table, settings, fit_pair):
        return fit_pair(table, settings)


@_with_options_of("compare")
def compare_networks(data: Any, by: Any = None, **options: Any) -> ComparisonResult:
    """Test whether groups of rows have the same network.

    Parameters
    ----------
    data
        A DataFrame, an array of shape (rows, variables), or the path of a file. For separate
        groups, a list of paths or a dict of such inputs; with `n`, they are matrices.
    by
        The column that says which group a row is in.

    Returns
    -------
    Each group's network, the `tests` of structure and strength, and one for each of `edges`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> rows = load_diabetes(as_frame=True).data.drop(columns=["s1", "s4"])
    >>> len(compare_networks(rows, "sex", permutations=100).networks)
    2
    """
    sizes = options.pop("n", None)
    settings = make_settings("compare", {"by": by, **options})
    table, matrices = prepare_groups(data, settings, sizes)
    with suggesting_remedies(table, replace(settings, permutations=0), compare_groups):
        return compare_groups(table, settings, matrices)


@_with_options_of("plan")
def plan_study(data: Any = None, **options: Any) -> PlanResult:
    """Find how many rows a study needs, by simulating its analysis.

    Parameters
    ----------
    data
        A pilot: a table, a matrix with its `n`, or a fitted network, whose options then stand
        unless they are given again. With none, give `variables`, `edges` and `weight`.

    Returns
    -------
    The `n_samples` needed, the `curve` of power and recovery by size, and a `preregistration`.

    Examples
    --------
    >>> plan = plan_study(variables=6, edges=5, weight=0.3, power=0.8, simulations=10)
    >>> 70 < plan.n_samples < 160
    True
    """
    if isinstance(data, NetworkResult):
        return plan_for(*pilot_of(data, options))
    settings = make_settings("plan", options)
    if data is None:
        return plan_for(None, settings)
    return plan_for(read_table("plan", data, settings), settings)


@_with_options_of("check")
def check(data: Any, **options: Any) -> CheckResult:
    """Read and check a table. It is refused exactly when its network would be.

    Parameters
    ----------
    data
        A DataFrame, an array of shape (rows, variables), or the path of a file.

    Returns
    -------
    What was read: `columns` describes each variable.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> rows = load_diabetes(as_frame=True).data.drop(columns=["s1", "s4"])
    >>> check(rows).n_complete
    442
    """
    settings = make_settings("check", options)
    table = read_table("check", data, settings)
    with suggesting_remedies(table, settings, try_network):
        try_network(table, settings)
    return describe_table(table, settings)
