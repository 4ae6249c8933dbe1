"""A network whose nodes are whole groups of variables, joined by partial canonical correlations."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy import special

from ggm.core.errors import InputError
from ggm.core.network import Network
from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, name_list, option
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.methods import rows_are_ample
from ggm.inference.corrections import CORRECTIONS
from ggm.inference.plan import choose_test
from ggm.models.base import Fit
from ggm.models.canonical.blocks import Blocks
from ggm.models.canonical.fit import with_plan
from ggm.models.canonical.problem import Problem
from ggm.models.canonical.significance import link_p_value
from ggm.models.categories import BlockTests, first_component, with_blocks
from ggm.models.gaussian import GaussianModel, main_network
from ggm.models.kinds import suited_plain

BLOCKS = "blocks"
_POWER = 0.8


@dataclass(frozen=True, eq=False, kw_only=True)
class BlockNetwork(Network):
    """`members` are each node's variables, whose columns are in `correlation`."""

    members: Mapping[str, tuple[str, ...]]
    correlation: Correlation

    def component(self, first: str, second: str) -> tuple[float, dict[str, float]]:
        """Two nodes' uncorrected partial canonical correlation, and each column's loading on it."""
        table = self.correlation.table
        one, two = (table.columns_of(self.members[name]) for name in (first, second))
        own = table.positions(one + two)
        partial = np.linalg.inv(self.correlation.inverse[np.ix_(own, own)])
        size, loadings = first_component(partial, len(one))
        return size, dict(zip(one + two, loadings, strict=True))


class _GroupTests(BlockTests):
    """Wide blocks need CCA's own test, which allows for what their controls cost, and a weight
    without the part that chance adds."""

    def weight(self, size: float, shape: tuple[int, ...], rows: float) -> float:
        """A true square r is seen as (r (1 - a) + a) (r (1 - b) + b) / r, where a and b are the
        blocks' spare columns per row (Bao et al. 2019). What chance alone could give has no such
        r, and gets the real part of the root."""
        a, b = (np.array(shape) - 1) / rows
        slope, middle = (1 - a) * (1 - b), (size**2 - a - b + 2 * a * b) / 2
        return float(np.sqrt(max(middle + np.sqrt(max(middle**2 - slope * a * b, 0)), 0) / slope))

    def _p_value(self, first: list[int], second: list[int], found: float) -> float:
        rest = sorted(set(range(len(self.correlation.matrix))) - {*first, *second})
        settings = replace(self.settings, method="classical", penalty="cv")
        problem = Problem(Blocks(self.correlation, first, second, rest), settings)
        return link_p_value(with_plan(problem, self.plan))


def fit_block_network(table: Table, settings: Settings) -> Fit:
    """The network of the variables and, as `BLOCKS`, that of their groups."""
    _members(table)
    plain = suited_plain(table, settings)
    members, whole = _members(plain.table), plain.of_nodes
    if not rows_are_ample(whole):
        first, second = sorted(members, key=lambda node: -len(members[node]))[:2]
        raise InputError(
            f"Linking groups takes one and a half rows for each variable, and there are "
            f"{count(whole.n_samples, 'row')} for {len(whole.matrix):,} variables. Choose at most "
            f"{int((whole.n_samples - whole.lost_df) / 1.5):,} with `--columns`. Or relate two "
            f"whole groups by CCA, with {option('x', [first])}, {option('y', [second])} and "
            "`--method ridge` in place of `--nodes`."
        )
    # A minimum size is meant for the groups' edges.
    fit = GaussianModel.of(replace(plain, settings=replace(plain.settings, min_weight=0.0)), None)
    items, plan = main_network(fit), choose_test(whole, replace(plain.settings, method="inverse"))
    with stage("Linking the groups"):
        found = with_blocks(items, _GroupTests(whole, plan, plain.settings), members)
    found["kept"] &= np.abs(found["estimate"]) >= settings.min_weight
    test = Phrase("tested/blocks_robust" if plan.robust else "tested/blocks", reasons=plan.reasons)
    found["tests"] = replace(found["tests"], description=test, papers=())
    heavy = any(reason.code == "of/heavy_tails" for reason in plan.reasons)
    unweighed = heavy and whole.unweighted is None and len(members) > 2
    # The variables' own choice of test is not the groups'.
    asked = {name: settings[name] for name in ("method", "test", "min_weight")}
    shared = {field.name: getattr(items, field.name) for field in fields(Network)}
    own: dict[str, Any] = {
        "settings": replace(items.settings, **asked),
        "method": "partial canonical correlations, corrected for their upward bias",
        "papers": ("Bao et al., 2019",),
        "notes": items.notes + (Note("test/blocks_tails", serious=True),) * unweighed,
        "groups": {},
        "labels": {name: label for name, label in table.labels.items() if name in members},
    }
    network = BlockNetwork(**shared | own | found, members=members, correlation=whole)
    return replace(fit, networks={**fit.networks, BLOCKS: _with_detectable(network)})


def _members(table: Table) -> dict[str, tuple[str, ...]]:
    """Each node's variables. One that has no group is a node by itself."""
    members: dict[str, tuple[str, ...]] = {}
    for name in table.nodes:
        node = table.groups.get(name, name)
        members[node] = (*members.get(node, ()), name)
    if clashing := [n for n in table.nodes if n not in table.groups and len(members[n]) > 1]:
        raise InputError(
            f"{name_list(clashing)} is the name of both a group and a variable outside it. Rename "
            "the group, or leave the variable out with `--exclude`."
        )
    if not 1 < len(members) < len(table.nodes):
        raise InputError(
            "`--nodes groups` needs two or more nodes, and a group of several variables among "
            "them. Give each variable's group with `--groups`."
        )
    return members


def _with_detectable(network: BlockNetwork) -> BlockNetwork:
    """The link that a typical pair would show with 80% power, which grows with the blocks."""
    tests, settings, n_pairs = network.tests, network.settings, len(network.pairs)
    assert tests is not None
    widths = [len(network.correlation.table.columns_of(own)) for own in network.members.values()]
    df = network.pairs.from_matrix(np.outer(widths, widths))
    factor = CORRECTIONS[settings.correction].factor(min(network.n_edges + 1, n_pairs), n_pairs)
    shift = special.chndtrinc(special.chdtri(df, settings.level / factor), df, 1 - _POWER)
    rows = ((1 - tests.estimate**2) / tests.standard_error) ** 2
    detectable = float(np.median(np.sqrt(shift / (shift + rows))))
    return replace(network, tests=replace(tests, detectable=detectable))
