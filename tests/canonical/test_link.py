import numpy as np
import pytest
from numpy.testing import assert_allclose

import ggm

BLOCKS = {"x": "x*", "y": "y*"}


def with_others(frame, number, seed=1):
    noise = np.random.default_rng(seed).normal(size=(number, len(frame)))
    return frame.assign(**{f"z{j}": column for j, column in enumerate(noise)})


@pytest.mark.parametrize("options", [{}, {"method": "glasso", "keep": "selected"}])
def test_both_links_are_those_of_fit_cca(linked, options):
    frame = with_others(linked(), 3)
    network = ggm.fit_network(frame, **BLOCKS, **options)
    for found, given in ((network.cca, None), (network.link.cca, "z*")):
        expected = ggm.fit_cca(frame, **BLOCKS, given=given)
        assert_allclose(found.x_loadings, expected.x_loadings, atol=1e-10)
        assert_allclose(found.tests["p_value"], expected.tests["p_value"])
        assert_allclose(found.cross_validated, expected.cross_validated)


def test_a_link_through_another_node_goes_once_it_is_controlled(linked):
    frame = with_others(linked(500, shared=0), 1)
    frame[["x0", "y0"]] += 2 * frame[["z0"]].to_numpy()
    network = ggm.fit_network(frame, **BLOCKS, correction="holm")
    assert (network.cca.n_significant, network.link.cca.n_significant) == (1, 0)
    assert network.link.edges.empty
    assert "0 edges between the blocks." in network.summary()


def test_edges_run_from_x_to_y_strongest_first(linked):
    frame = linked(1000, shared=0).iloc[:, ::-1].copy()
    frame["y0"] += 0.3 * frame["x1"]
    frame["y2"] -= frame["x3"]
    frame["x0"] += frame["x2"]
    edges = ggm.fit_network(frame, **BLOCKS, correction="holm").link.edges
    assert list(zip(edges["source"], edges["target"], strict=True)) == [("x3", "y2"), ("x1", "y0")]
    assert edges["share"].sum() == pytest.approx(1)


def test_wide_blocks_are_linked_by_ridge(linked):
    network = ggm.fit_network(with_others(linked(50, 40, 20, 6, loading=2), 2), **BLOCKS)
    for cca in (network.cca, network.link.cca):
        assert cca.settings.method == "ridge"
        assert cca.cross_validated[0] > 0.7
    assert any("ridge" in note.message for note in network.notes)


def test_too_many_controls_give_an_untested_link(linked):
    network = ggm.fit_network(with_others(linked(40, loading=3), 50), **BLOCKS, penalty=0.4)
    assert network.cca.n_significant == 1
    assert network.link.cca.correlations[0] > 0.2
    assert network.link.cca.tests["p_value"].isna().all()
    assert any("untested" in note.message for note in network.notes)


@pytest.mark.parametrize("n_rows", [5, 7, 9])
def test_a_handful_of_rows_does_not_sink_the_network(linked, n_rows):
    frame = with_others(linked(n_rows, 6, 6), 1)
    network = ggm.fit_network(frame, **BLOCKS, keep="selected", penalty=0.5)
    assert "between the blocks" in network.summary()
    assert not network.cca.n_significant


def test_nutrimouse(shared):
    data, groups = shared / "data" / "nutrimouse.csv", shared / "data" / "nutrimouse_groups.csv"
    network = ggm.fit_network(data, groups=groups, x="gene", y="lipid")
    assert network.link.cca is network.cca
    assert 0.6 < network.cca.cross_validated[0] < network.cca.correlations[0]
