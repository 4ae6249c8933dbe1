"""Do groups of rows have the same network?"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.combined import GaussianAnalysis
from ggm.analysis.result import (
    EDGES_IN_SUMMARY,
    MOST_EXPORTED_PAIRS,
    Result,
    correction_words,
    p_words,
)
from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import count
from ggm.data.table import Table
from ggm.models.groups import fit_groups
from ggm.resample.comparison import edge_table, omnibus_p_value, omnibus_table, overall_table
from ggm.resample.permutation import permute
from ggm.resample.refit import failure_notes
from ggm.resample.relabel import Compared

_USUAL_PERMUTATIONS = 1000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonResult(Result):
    """The `networks` of the groups in the column `by`, and the tests among them.

    `omnibus_p_value` is against one network in all groups, and `omnibus_edges` has that test for
    each pair of variables.

    `tests` has one row for each two groups, `first_group` and `second_group`. `edges` has every
    pair of variables, in the networks' order, for each row of `tests` in turn. Each difference
    is the first group's value minus the second's. The test of strength is about
    `matched_strength_difference`, which sums both groups over the same pairs: the edges of either.
    `permuted` says what was dealt anew.
    """

    command = "compare"

    by: str
    networks: dict[str, GaussianAnalysis]
    omnibus_p_value: float
    omnibus_edges: pd.DataFrame
    tests: pd.DataFrame
    edges: pd.DataFrame
    n_permutations: int
    n_failed: int
    permuted: str

    @property
    def groups(self) -> list[str]:
        return list(self.networks)

    @property
    def variables(self) -> list[str]:
        return self.networks[self.groups[0]].variables

    @property
    def steps(self) -> list[str]:
        """What was done to the rows of the groups, such as removing covariates."""
        return self.by_group(lambda result: map(str, result.network.steps))

    def by_group(self, describe: Callable[[GaussianAnalysis], Iterable[str]]) -> list[str]:
        """Each network's sentences: once if they hold for all groups, and else with the group."""
        accounts = {name: list(describe(result)) for name, result in self.networks.items()}
        shared = set.intersection(*map(set, accounts.values()))
        sentences = (
            sentence if sentence in shared else f"Group {name}: {sentence}"
            for alike in zip_longest(*accounts.values())
            for name, sentence in zip(accounts, alike, strict=True)
            if sentence
        )
        return list(dict.fromkeys(sentences))

    @property
    def structure_p_value(self) -> float:
        """Against the same edges in all groups; corrected by Holm if there are more than two."""
        return float(self.tests["structure_p_adjusted"].min())

    @property
    def strength_p_value(self) -> float:
        """Against the same global strength in all groups, likewise."""
        return float(self.tests["strength_p_adjusted"].min())

    @property
    def differing(self) -> pd.DataFrame:
        """The rows of `edges` that differ after correction, clearest first."""
        return _differing(self.edges)

    @property
    def test_description(self) -> str:
        """Which tests were used, in words fit for a paper."""
        over = f" over {count(len(self.edges), 'test')}"
        edges = (
            "Each pair's unpenalised partial correlations were compared on Fisher's z scale "
            f"{correction_words(self.settings, over)}."
        )
        many = len(self.tests) > 1
        if many:
            edges += " A pair's test across all groups combined those p-values by Simes's rule."
        draws = (
            f"{count(self.n_permutations, 'permutation')} of {self.permuted}, after removing each "
            "group's means and scales"
        )
        if self.networks[self.groups[0]].table.values is None:
            edges += " The input was matrices, so every test assumes independent, normal rows."
            draws = f"{count(self.n_permutations, 'simulation')} from the groups' pooled matrix"
        if not self.n_permutations:
            return edges
        omnibus = (
            " One omnibus test of all groups, made in the same way, pooled the standardised "
            "differences of every edge."
        )
        holm = ", with Holm's correction over the pairs of groups"
        return (
            f"Structure and global strength were tested with {draws}{holm * many}."
            f"{omnibus * many} {edges}"
        )

    def verdicts(self, p_text: Callable[[float], str]) -> list[str]:
        """A sentence for each test of the whole networks, those that found a difference first.

        With more than two groups, the omnibus test leads.
        """
        tests = {"structure": self.structure_p_value, "global strength": self.strength_p_value}
        differs = {name: p <= self.settings.level for name, p in tests.items() if pd.notna(p)}
        many, omnibus = len(self.tests) > 1, self.omnibus_p_value
        verbs, which = ("cannot be told apart", "differ"), ("no two", "some two")
        sentences = [
            f"In {name}, taken two at a time, {which[differs[name]]} differ "
            f"({p_text(tests[name])})."
            if many
            else f"In {name} the networks {verbs[differs[name]]} ({p_text(tests[name])})."
            for name in sorted(differs, key=lambda name: not differs[name])
        ]
        if many and pd.notna(omnibus):
            verb = verbs[omnibus <= self.settings.level]
            sentences.insert(0, f"Taken together, the networks {verb} (omnibus {p_text(omnibus)}).")
        return sentences

    def summary(self) -> str:
        opening = f"Networks of {len(self.variables):,} variables, compared by '{self.by}'."
        lines = [" ".join([opening, *self.verdicts(p_words)])]
        for name, result in self.networks.items():
            lines.append(
                f"  {name}: {count(result.n_samples, 'row')}, "
                f"{count(result.network.n_edges, 'edge')}, "
                f"global strength {abs(result.network.weights).sum():.2f} over its own edges"
            )
        lines += self._omnibus_lines() if len(self.tests) > 1 else []
        for test in self.tests.itertuples():
            lines += [
                f"{test.first_group} against {test.second_group}:",
                f"  Structure: largest edge difference {test.largest_difference:.3f}, "
                + p_words(test.structure_p_adjusted),
                "  Global strength, with both summed over the edges of either: difference "
                f"{test.matched_strength_difference:+.3f}, " + p_words(test.strength_p_adjusted),
                *self._edge_lines(test.first_group, test.second_group),
            ]
        lines += [f"Based on {self.correlation_words()}.", *self.steps, self.test_description]
        return "\n".join(lines)

    def contents(self) -> dict[str, Any]:
        whole = self.omnibus_edges
        return {
            "by": self.by,
            "groups": self.groups,
            "variables": self.variables,
            "omnibus_p_value": self.omnibus_p_value,
            "structure_p_value": self.structure_p_value,
            "strength_p_value": self.strength_p_value,
            "n_permutations": self.n_permutations,
            "n_failed": self.n_failed,
            "test_description": self.test_description,
            "edges": self.edges if len(self.edges) <= MOST_EXPORTED_PAIRS else self.differing,
            "omnibus_edges": whole if len(whole) <= MOST_EXPORTED_PAIRS else _differing(whole),
            "tests": self.tests,
            "networks": self.networks,
        }

    def _omnibus_lines(self) -> list[str]:
        edges, pairs = _differing(self.omnibus_edges), count(len(self.omnibus_edges), "pair")
        return [f"Edges that differ across all groups: {len(edges):,} of {pairs}"] + [
            f"    {edge.source} - {edge.target}  from {edge.lowest_estimate:+.3f} in "
            f"{edge.lowest_group} to {edge.highest_estimate:+.3f} in {edge.highest_group}, "
            + p_words(edge.p_adjusted)
            for edge in edges.head(EDGES_IN_SUMMARY).itertuples()
        ]

    def _edge_lines(self, first: str, second: str) -> list[str]:
        edges = self.differing
        edges = edges[(edges["first_group"] == first) & (edges["second_group"] == second)]
        pairs = len(self.edges) // len(self.tests)
        return [f"  Edges that differ: {len(edges):,} of {count(pairs, 'pair')}"] + [
            f"    {edge.source} - {edge.target}  {edge.first_estimate:+.3f} against "
            f"{edge.second_estimate:+.3f}, {p_words(edge.p_adjusted)}"
            for edge in edges.head(EDGES_IN_SUMMARY).itertuples()
        ]


def _differing(edges: pd.DataFrame) -> pd.DataFrame:
    return edges[edges["differs"]].sort_values("p_value", kind="stable")


def compare_groups(
    table: Table, settings: Settings, matrices: Mapping[str, Table] | None = None
) -> ComparisonResult:
    """Fit one model to each group of `table.by`, or to its matrix, and test them against each
    other."""
    assert table.by is not None
    groups, plan = fit_groups(table, settings, matrices or {})
    networks = {group.name: GaussianAnalysis.of(group.table, group.fit) for group in groups}
    pairings = [Compared.of(two, table) for two in combinations(groups, 2)]
    sets = pairings + ([Compared.of(groups, table)] if len(groups) > 2 else [])
    permutations = _permutations(settings, len(pairings))
    settings = replace(groups[0].network.settings, permutations=permutations)
    with stage("Comparing edges"):
        edges = edge_table(pairings, settings)
    permuted, failures = permute(sets, settings)
    notes = (
        *table.notes,
        *plan.notes,
        *_notes(table, networks, pairings, settings),
        *failure_notes(failures, permutations * len(sets), "permutations"),
    )
    return ComparisonResult(
        n_samples=sum(group.network.n_samples for group in groups),
        settings=settings,
        notes=notes,
        source=table.source,
        by=table.by.name,
        networks=networks,
        omnibus_p_value=omnibus_p_value(sets[-1], permuted[-1]),
        omnibus_edges=omnibus_table(groups, edges, settings),
        tests=overall_table(pairings, permuted[: len(pairings)]),
        edges=edges,
        n_permutations=permutations,
        n_failed=failures.total(),
        permuted=" or ".join(dict.fromkeys(pairing.permuted for pairing in pairings)),
    )


def _permutations(settings: Settings, n_pairings: int) -> int:
    if settings.permutations is not None:
        return settings.permutations
    # Enough that a corrected, two-sided p-value can fall to half the level.
    return max(_USUAL_PERMUTATIONS, min(math.ceil(4 * n_pairings / settings.level), 10_000))


def _notes(
    table: Table, networks: Mapping[str, Result], pairings: Sequence[Compared], settings: Settings
) -> Iterator[Note]:
    assert table.by is not None
    if blank := int(np.count_nonzero(table.by.codes < 0)):
        yield Note("rows_without_group", [table.by.name], rows=blank)
    for name, result in networks.items():
        for note in result.notes:
            yield Note("in_group", note.columns, serious=note.serious, group=name, note=note)
    if not settings.permutations:
        return
    least = math.ceil(2 * len(pairings) / settings.level)
    if settings.permutations + 1 < least:
        draws, level = settings.permutations, settings.level
        yield Note("few_permutations", serious=True, draws=draws, level=level, least=least)
    for pairing in pairings:
        if pairing.sizes_drift:
            code = "unequal_clusters/" + (
                "tested" if pairing.groups[0].network.tests else "selected"
            )
            yield Note(code, serious=True, groups=list(pairing.names.values()))
