"""The public functions. Each checks its options, prepares the table and runs the stages."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from ggm.data.prepare import prepare_table
from ggm.errors import InputError
from ggm.network.fit import fit_table
from ggm.network.remedies import suggesting_remedies, try_network
from ggm.network.result import NetworkResult
from ggm.settings import COMMAND_OPTIONS, default_for, make_settings, meaning_for

if TYPE_CHECKING:
    from ggm.canonical.result import CCAResult
    from ggm.data.overview import CheckResult
    from ggm.network.pair import PairResult
    from ggm.resample.comparison import ComparisonResult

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
        meanings = (f"{name}: {meaning_for(command, name)}" for name in names)
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *meanings])
        return function

    return describe


@_with_options_of("network")
def fit_network(data: Any, **options: Any) -> NetworkResult:
    """Estimate and test the partial-correlation network of a DataFrame, an array or a file."""
    settings = make_settings("network", options)
    if (settings.x is None) != (settings.y is None):
        raise InputError("Linking two blocks needs both --x and --y. Give both, or neither.")
    table = prepare_table(data, settings, "network")
    with suggesting_remedies(table, settings, try_network):
        network = NetworkResult.of(table, fit_table(table, settings))
    if table.x:
        from ggm.canonical.link import link_blocks

        network = link_blocks(network, settings)
    if settings.bootstrap:
        stability = network.bootstrap(settings.bootstrap)
        notes = tuple(dict.fromkeys(network.notes + stability.notes))
        network = replace(network, stability=stability, notes=notes)
    return network


@_with_options_of("cca")
def fit_cca(data: Any, x: Any = None, y: Any = None, **options: Any) -> "CCAResult":
    """Canonical correlations between the blocks of columns `x` and `y`."""
    from ggm.canonical.fit import fit_blocks

    settings = make_settings("cca", {"x": x, "y": y, **options})
    if x is None or y is None:
        raise InputError("CCA needs two blocks of columns. Name them with --x and --y.")
    table = prepare_table(data, settings, "cca")
    with suggesting_remedies(table, settings, fit_blocks):
        return fit_blocks(table, settings)


@_with_options_of("pair")
def partial_correlation(data: Any, x: Any, y: Any, **options: Any) -> "PairResult":
    """The correlation of columns `x` and `y` under controls: by default, every other column."""
    from ggm.network.pair import fit_pair

    settings = replace(make_settings("pair", options), x=[x], y=[y])
    table = prepare_table(data, settings, "pair")
    with suggesting_remedies(table, settings, fit_pair):
        return fit_pair(table, settings)


@_with_options_of("compare")
def compare_networks(data: Any, by: Any = None, **options: Any) -> "ComparisonResult":
    """Test whether the groups of rows marked by the column `by` have the same network."""
    from ggm.resample.comparison import compare_groups

    settings = make_settings("compare", {"by": by, **options})
    if by is None:
        raise InputError("Name the column that says which group a row is in, with --by.")
    table = prepare_table(data, settings, "compare")
    with suggesting_remedies(table, replace(settings, permutations=0), compare_groups):
        return compare_groups(table, settings)


@_with_options_of("check")
def check(data: Any, **options: Any) -> "CheckResult":
    """Read and check a table. It is refused exactly when its network would be."""
    from ggm.data.overview import describe_table

    settings = make_settings("check", options)
    table = prepare_table(data, settings, "check")
    with suggesting_remedies(table, settings, try_network):
        try_network(table, settings)
    return describe_table(table, settings)
