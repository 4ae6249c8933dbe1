"""`--correlation auto`: what it chooses, and that the choice finds the true edges."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ggm
from benchmarks.calibration import simulate as sim
from ggm.core.arrays import to_pairs
from ggm.estimate.correlation.few_rows import _regress
from ggm.estimate.tails import plainly_skewed, tame
from ggm.present.report.command import reproduce


def draw(graph, n_rows, size, *changes, rows=sim.gaussian, seed=0):
    generator = np.random.default_rng(seed)
    values = rows(generator, sim.correlation_of(graph(size)), n_rows)
    for change in changes:
        values = change(generator, values)
    return pd.DataFrame(values).add_prefix("v")


def true_and_false(network, graph):
    is_edge, kept = to_pairs(graph(len(network.variables))) != 0, network.network.kept
    return int(kept[is_edge].sum()), int(kept[~is_edge].sum())


BLANKS, TAILS = sim.blank_completely_at_random(0.04), sim.heavy_tails(3)
SHAPES = {
    "pearson": (2000,),
    "student": (3000, sim.scaled_cells(0.01)),
    "copula": (3000, TAILS, sim.mixed_margins),
    "items": (300, sim.cut_into(4)),
    "latent": (3000, sim.cut_into(4)),
}


def shaped(kind, *more):
    n_rows, *changes = SHAPES[kind]
    return draw(sim.hub, n_rows, 10, *changes, *more)


@pytest.mark.parametrize("blanks", [(), (BLANKS,)], ids=["complete", "blanks"])
@pytest.mark.parametrize("kind", SHAPES)
def test_the_choice_finds_the_hub_and_its_word_repeats_it(kind, blanks):
    frame = shaped(kind, *blanks)
    network = ggm.fit_network(frame, correction="holm")
    true, false = true_and_false(network, sim.hub)
    assert (network.settings.correlation, false) == (kind, 0)
    assert true >= (5 if kind == "items" else 9)
    assert ("chosen because" in network.summary()) == (kind != "pearson")
    again = ggm.fit_network(frame, correction="holm", correlation=kind)
    pd.testing.assert_frame_equal(network.pairs, again.pairs)
    pd.testing.assert_frame_equal(network.precision, again.precision)


@pytest.mark.parametrize("kind", ["student", "copula", "latent"])
def test_the_textbook_options_keep_pearsons_which_is_wrong_here(kind):
    frame = shaped(kind)
    textbook = ggm.fit_network(frame, test="t")
    assert textbook.settings.correlation == "pearson"
    assert true_and_false(textbook, sim.hub)[1] > 2
    assert (
        ggm.fit_network(frame, keep="selected", method="inverse").settings.correlation == "pearson"
    )


@pytest.mark.parametrize("kind", SHAPES)
def test_precision_is_in_the_datas_units(kind):
    frame = shaped(kind)
    units = np.append(np.ones(9), 100.0)
    plain, scaled = (ggm.fit_network(rows, correlation=kind) for rows in (frame, frame * units))
    assert_allclose(scaled.precision * np.outer(units, units), plain.precision, rtol=0.1, atol=0.05)


@pytest.mark.parametrize("rows", [sim.ising, sim.skewed_causes])
def test_relations_that_are_linear_as_given_keep_pearsons(rows):
    network = ggm.fit_network(draw(sim.hub, 20_000, 10, rows=rows), correction="holm")
    assert network.settings.correlation == "pearson"
    true, false = true_and_false(network, sim.hub)
    assert true == 9
    assert false <= 1


def test_items_that_are_all_skewed_alike_are_still_read_as_latent():
    network = ggm.fit_network(draw(sim.hub, 5000, 10, sim.skewed_ordinal), correction="holm")
    assert network.settings.correlation == "latent"
    assert true_and_false(network, sim.hub) == (9, 0)


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_yes_no_items_with_like_thresholds_are_not_linked_along_a_tight_chain(n_rows):
    frames = (draw(sim.tight_chain, n_rows, 10, sim.cut_into(2), seed=seed) for seed in range(8))
    true, false = np.sum([true_and_false(ggm.fit_network(f), sim.tight_chain) for f in frames], 0)
    assert true >= 10 and false <= 0.1 * true


@pytest.mark.parametrize(
    ("graph", "n_rows", "size", "change"),
    [
        (sim.hub, 3000, 10, sim.floor(0.7)),
        (sim.tight_chain, 3000, 10, sim.zero_to_ten),
        (sim.tight_chain, 400, 100, sim.cut_into(5)),
    ],
    ids=["floor", "0 to 10", "few rows"],
)
def test_ties_make_no_edges(graph, n_rows, size, change):
    frames = [draw(graph, n_rows, size, change, seed=seed) for seed in range(4)]
    (true, false), (_, by_ranks) = (
        np.sum([true_and_false(ggm.fit_network(f, correlation=kind), graph) for f in frames], 0)
        for kind in ("auto", "npn")
    )
    assert true >= 0.8 * 4 * (size - 1) and false <= 0.09 * true < by_ranks


def test_one_slightly_odd_column_does_not_empty_a_network_of_few_rows():
    frame = draw(sim.tight_chain, 24, 60, seed=1)
    usual = true_and_false(ggm.fit_network(frame), sim.tight_chain)[0]
    frame["v0"] = np.sign(frame["v0"] - frame["v0"].median()) + frame["v0"] / 4
    assert ggm.fit_network(frame, correlation="pearson").edges.empty
    assert true_and_false(ggm.fit_network(frame), sim.tight_chain)[0] >= 0.5 * usual > 5


def test_only_a_lopsided_bulk_counts_as_plain_skew():
    assert plainly_skewed(draw(sim.chain, 400, 30, sim.log_normal, BLANKS).to_numpy())
    for change in (TAILS, sim.wild_rows, sim.scaled_cells(0.02)):
        assert not plainly_skewed(draw(sim.chain, 400, 30, change, BLANKS).to_numpy())


def test_neighbours_of_a_blank_column_have_the_slopes_of_least_squares():
    rows, columns = draw(sim.chain, 400, 30).to_numpy(), np.array([0, 7, 20])
    seen = np.random.default_rng(0).random((3, 400)) < 0.8
    slopes, left = _regress(rows, seen, columns, np.zeros(30))
    for column, own, found, variance in zip(columns, seen, slopes.toarray(), left, strict=True):
        near, centred = np.flatnonzero(found), rows[own] - rows[own].mean(axis=0)
        assert set(near) == {abs(column - 1), column + 1}
        expected, squares, *_ = np.linalg.lstsq(centred[:, near], centred[:, column])
        assert_allclose([*found[near], variance], [*expected, squares[0] / own.sum()])


def test_what_ranks_cannot_take_is_left_to_pearsons():
    frame = draw(sim.chain, 300, 4, sim.log_normal).assign(log=lambda rows: np.log(rows["v0"]))
    with pytest.raises(ggm.InputError, match="determine one another"):
        ggm.fit_network(frame, correlation="npn")
    assert len(ggm.fit_network(frame).edges) > 0


def test_lopsided_independent_columns_are_not_linked_by_the_weights():
    frame = draw(sim.empty, 5000, 8, sim.log_normal)
    frame.iloc[:, :5] = (frame.iloc[:, :5] - 2).clip(lower=0)
    assert ggm.fit_network(frame, real_values=0, correction="holm").edges.empty


def test_weights_recover_the_clean_correlations_and_the_tails():
    clean = draw(sim.chain, 2000, 8).to_numpy()
    generator = np.random.default_rng(1)
    assert tame(clean).gain == pytest.approx(1, abs=0.02)
    assert tame(sim.heavy_tails(4)(generator, clean)).degrees in (3, 4, 5)
    spoilt = sim.scaled_cells(0.01)(generator, clean)
    spoilt[7, 3] = 1e9
    assert_allclose(np.corrcoef(tame(spoilt).values.T), np.corrcoef(clean.T), atol=0.03)


def test_a_subset_of_items_can_be_named(tmp_path):
    shaped("latent").to_csv(path := tmp_path / "items.csv", index=False)
    assert ggm.fit_network(path, ordinal="v0..v4").settings.correlation == "latent"
    network = ggm.fit_network(draw(sim.empty, 200, 4).round(), ordinal="v0")
    assert "--ordinal" not in reproduce(network).line


def test_groups_get_one_kind():
    frame = pd.concat([shaped("pearson")[:300].assign(g="a"), shaped("copula")[:300].assign(g="b")])
    result = ggm.compare_networks(frame, "g", permutations=0)
    kinds = {network.settings.correlation for network in result.networks.values()}
    assert kinds == {result.settings.correlation} == {"copula"}


def test_groups_are_permuted_with_their_tails():
    """Weighted rows vary less than real ones, so permuting those would find false differences."""
    fit = ggm.fit_network(draw(sim.chain, 400, 5, TAILS), given="v4").fitted
    pooled = fit.model.for_pooling(fit)
    assert pooled.model.settings.correlation == "student"
    assert np.mean(pooled.rows**4) > 5 * np.mean(fit.rows**4)


def test_canonical_scores_of_weighted_rows_are_linear_in_the_values():
    frame = draw(sim.chain, 400, 6, TAILS)
    result = ggm.fit_cca(frame, x="v0..v2", y="v3..v5")
    assert result.settings.correlation == "student"
    design = np.column_stack([frame.iloc[:, :3], np.ones(400)])
    assert np.linalg.lstsq(design, result.x_scores)[1] == pytest.approx(0, abs=1e-12)
    assert_allclose(result.transform(frame[:5])[0], result.x_scores[:5])


@pytest.mark.parametrize("graph", [sim.chain, sim.tight_chain])
def test_a_wide_table_with_blanks_keeps_its_rows_and_most_edges(graph):
    whole = ggm.fit_network(draw(graph, 80, 90), method="shrinkage")
    network = ggm.fit_network(draw(graph, 80, 90, BLANKS), method="shrinkage")
    assert (network.n_samples, len(network.variables)) == (80, 90)
    true, false = true_and_false(network, graph)
    assert true >= 0.8 * true_and_false(whole, graph)[0] > 40
    assert false <= 0.08 * true


@pytest.mark.parametrize(("name", "graph"), [("wild-cells", sim.chain), ("likert-hub", sim.hub)])
def test_field_inputs_give_their_nine_edges(shared, name, graph):
    network = ggm.fit_network(shared / "field-inputs" / f"{name}.csv", correction="holm")
    assert true_and_false(network, graph) == (9, 0)


def test_stocks_link_within_their_sectors(shared):
    edges = ggm.fit_network(shared / "data" / "stocks.csv").edges
    sector = pd.read_csv(shared / "data" / "stocks_groups.csv", index_col="variable")["group"]
    within = edges["source"].map(sector) == edges["target"].map(sector)
    assert within.sum() >= 110
    assert within.mean() >= 0.8
