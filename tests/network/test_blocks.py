"""The network whose nodes are groups of variables."""

import re

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import blocks, simulate
from benchmarks.calibration.cells import measure
from ggm.present.report.command import reproduce


def sample(n_rows, widths=(2, 4, 3), seed=0, rows=simulate.gaussian):
    """A chain of the groups A, B, C, and the option that names them."""
    matrix, block = blocks.population(blocks.Design("", n_rows, widths))
    groups = {f"{'abcd'[own]}{at}": "ABCD"[own] for at, own in enumerate(block)}
    values = rows(np.random.default_rng(seed), matrix, n_rows)
    return pd.DataFrame(values, columns=list(groups)), {"groups": groups, "nodes": "groups"}


@pytest.fixture(scope="module")
def chain():
    frame, options = sample(1500)
    return frame, options, ggm.fit_network(frame.assign(b2=-frame.b2), **options)


def test_groups_are_joined_only_where_the_others_do_not_explain_it(chain):
    *_, result = chain
    assert sorted(map(sorted, result.graph.edges)) == [["A", "B"], ["B", "C"]]
    np.testing.assert_allclose(result.edges.partial_correlation, 0.35, atol=0.06)
    assert result.network.marginal[0, 2] > 0.08
    assert "--nodes=groups" in reproduce(result).words


def test_loadings_and_item_edges_say_what_carries_an_edge(chain):
    frame, options, result = chain
    cca = ggm.fit_cca(frame.assign(b2=-frame.b2), "A", "B", given="C", groups=options["groups"])
    own = result.loadings.query("source == 'A'").set_index("variable")
    assert own.canonical_correlation.iloc[0] == pytest.approx(cca.correlations[0])
    expected = pd.concat([cca.x_loadings, cca.y_loadings]).iloc[:, 0]
    np.testing.assert_allclose(own.loading[expected.index], expected, atol=1e-8)
    assert own.loading["b2"] < 0 < own.loading["b3"]
    carried = result.item_edges
    assert len(carried) and (carried.source != carried.target).all()
    assert (carried.source_variable.str[0].str.upper() == carried.source).all()


@pytest.mark.parametrize("rows", [simulate.gaussian, simulate.multivariate_t])
def test_two_groups_agree_with_cca(rows):
    frame, options = sample(200, (3, 5), rows=rows)
    result = ggm.fit_network(frame, **options)
    cca = ggm.fit_cca(frame, "A", "B", groups=options["groups"])
    assert result.pairs.p_value[0] == pytest.approx(cca.components.p_value.iloc[0])
    assert result.loadings.canonical_correlation[0] == pytest.approx(cca.correlations[0])
    assert result.pairs.partial_correlation[0] < cca.correlations[0]


def test_a_matrix_gives_the_textbook_result_of_its_rows(chain):
    frame, options, _ = chain
    of_rows = ggm.fit_network(frame, test="t", **options).pairs
    pd.testing.assert_frame_equal(ggm.fit_network(frame.corr(), n=1500, **options).pairs, of_rows)


def test_variables_without_a_group_are_nodes_and_keep_their_sign(chain):
    frame, options, _ = chain
    noise = np.random.default_rng(1).standard_normal((2, len(frame)))
    frame = frame.assign(u=noise[0], v=noise[1] - noise[0], kind=np.where(noise[1] > 0, "p", "q"))
    result = ggm.fit_network(frame, nominal="kind", **options)
    assert result.variables == ["A", "B", "C", "u", "v", "kind"]
    own = result.items.graph.edges["u", "v"]["weight"]
    assert result.graph.edges["u", "v"]["weight"] == own < 0


def test_wide_heavy_tailed_blocks_keep_the_level_and_lose_the_bias():
    design = blocks.Design("Test", 400, (3, 12, 20, 6), rows=simulate.multivariate_t)
    found = measure(blocks.cell(design), 12).value
    assert found["level"] <= 0.15 < 0.5 < found["power"]
    assert abs(found["bias"]) < 0.03 < found["bias, uncorrected"]


def test_unweighted_heavy_tails_are_warned_of():
    frame, options = sample(300, rows=simulate.multivariate_t)
    for correlation, warned in (("pearson", True), ("auto", False)):
        notes = ggm.fit_network(frame, correlation=correlation, **options).notes
        assert any(note.code == "test/blocks_tails" for note in notes) == warned


def test_both_remedies_for_wide_groups_work():
    frame, options = sample(60, widths=(40, 5, 30))
    with pytest.raises(ggm.InputError, match='x="A", y="C" and method="ridge"') as refusal:
        ggm.fit_network(frame, **options)
    linked = ggm.fit_cca(frame, groups=options["groups"], x="A", y="C", method="ridge")
    assert linked.tests["p_value"].notna().any()
    most = int(re.search(r"at most (\d+)", str(refusal.value))[1])
    chosen = list(frame.columns[15 : 15 + most])
    assert ggm.fit_network(frame, columns=chosen, **options).variables == ["A", "B", "C"]


def test_the_report_and_exports_hold_the_loadings(chain, tmp_path):
    *_, result = chain
    assert "What carries the edges" in result.report(tmp_path / "a.html").read_text()
    assert '"loadings"' in result.export(tmp_path / "a.json").read_text()


@pytest.mark.parametrize(
    ("n_rows", "changes", "words"),
    [
        (100, {"groups": None}, "groups="),
        (100, {"groups": {"a0": "a1", "b2": "a1"}}, "'a1' is the name of both"),
        (100, {"bootstrap": 10}, "bootstrap="),
        (100, {"keep": "selected"}, "keep="),
        (12, {}, "12 rows for 9 variables"),
    ],
)
def test_refusals_name_the_cause(n_rows, changes, words):
    frame, options = sample(n_rows)
    with pytest.raises(ggm.InputError, match=words):
        ggm.fit_network(frame, **options | changes)
