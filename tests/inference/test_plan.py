"""Which test is chosen, and what is refused."""

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import simulate as sim

CHAIN = sim.correlation_of(sim.chain(6, 0.35))


def frame_of(rows=sim.gaussian, n_rows=300, matrix=CHAIN, seed=1):
    return pd.DataFrame(rows(np.random.default_rng(seed), matrix, n_rows)).add_prefix("x")


def kinds(network):
    return {note.kind for note in network.notes}


def test_normal_rows_get_the_t_test_and_no_note():
    network = ggm.fit_network(frame_of())
    assert (network.settings.test, network.notes) == ("t", ())
    assert "t test on 294 degrees of freedom" in network.test_description


def test_heavy_tails_get_the_robust_test_and_the_reason():
    network = ggm.fit_network(frame_of(sim.multivariate_t), correlation="pearson")
    assert network.settings.test == "robust"
    assert "heavy tails" in network.test_description


@pytest.mark.parametrize("rows", [sim.gaussian, sim.multivariate_t, sim.autoregressive(0.6)])
def test_resolved_settings_give_the_same_result(rows):
    first = ggm.fit_network(frame_of(rows))
    settled = {name: first.settings[name] for name in ("correlation", "test", "time")}
    again = ggm.fit_network(frame_of(rows), **settled)
    pd.testing.assert_frame_equal(first.pairs, again.pairs)


@pytest.mark.parametrize(
    "key",
    [
        lambda frame: frame["x2"],
        lambda frame: frame.sum(axis=1),
        lambda frame: frame.sum(axis=1) + np.random.default_rng(0).normal(0, 3, len(frame)),
    ],
    ids=["a column", "a total", "something related"],
)
def test_sorting_costs_no_edge(key):
    frame = frame_of()
    ordered = ggm.fit_network(frame.iloc[np.argsort(key(frame))])
    pd.testing.assert_frame_equal(ordered.edges, ggm.fit_network(frame).edges)


@pytest.mark.parametrize("named", [True, False])
def test_a_file_sorted_into_a_few_groups_is_pooled_with_a_warning(named):
    frame = frame_of()
    site = np.repeat(np.arange(4), 75)
    frame += np.random.default_rng(0).normal(size=(4, 6))[site]
    labelled = frame.assign(site=np.array(list("ABCD"))[site])
    network = ggm.fit_network(labelled if named else frame, columns="x*")
    assert len(network.edges) == len(ggm.fit_network(frame.sample(frac=1, random_state=0)).edges)
    assert "pooled_groups" in kinds(network)
    assert "dependent_rows" not in kinds(network)


def test_shuffled_clusters_are_found_from_a_subject_column():
    frame = frame_of(sim.clustered(10)).assign(subject=[f"S{row // 10}" for row in range(300)])
    frame = frame.sample(frac=1, random_state=0)
    found = ggm.fit_network(frame, subject="none")
    named = ggm.fit_network(frame, cluster="subject")
    assert found.settings.cluster == "subject"
    assert "30 clusters" in found.test_description
    pd.testing.assert_frame_equal(found.pairs, named.pairs)


@pytest.mark.parametrize(("name", "cluster"), [("subject", "subject"), ("region", None)])
def test_a_few_subjects_are_clusters_but_a_few_regions_are_pooled(name, cluster):
    frame = frame_of(sim.clustered(40)).assign(**{name: [f"S{row // 40}" for row in range(300)]})
    assert ggm.fit_network(frame, columns="x*", subject="none").settings.cluster == cluster


def test_a_table_pasted_four_times_gives_no_false_edge():
    stacked = pd.concat([frame_of(n_rows=100, matrix=np.eye(10))] * 4)
    network = ggm.fit_network(stacked)
    assert network.edges.empty
    assert network.settings.cluster is None
    assert len(ggm.fit_network(stacked, test="t").edges) > 3


def test_a_label_that_explains_nothing_makes_no_clusters():
    frame = frame_of().assign(subject=[f"S{row % 30}" for row in range(300)])
    assert ggm.fit_network(frame).settings.test == "t"


def test_copying_rows_within_clusters_adds_no_certainty():
    frame = frame_of(n_rows=200).assign(subject=range(200))
    once = ggm.fit_network(frame, cluster="subject").pairs
    copied = ggm.fit_network(pd.concat([frame] * 5), cluster="subject").pairs
    ratio = (copied.ci_high - copied.ci_low) / (once.ci_high - once.ci_low)
    assert ratio.between(0.85, 1.05).all()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (frame_of().assign(g=np.arange(300) % 3), {"cluster": "g"}, "3 clusters"),
        (frame_of().assign(g=np.arange(300) % 30), {"cluster": "g", "test": "t"}, "Leave out"),
        (frame_of().corr(), {"n": 300, "test": "robust"}, "needs the rows"),
        (frame_of(n_rows=15, matrix=np.eye(30)), {"test": "t"}, "15 rows for 30 variables"),
        (frame_of(n_rows=15, matrix=np.eye(30)), {"method": "inverse"}, 'method="glasso"'),
        (frame_of(n_rows=6, matrix=np.eye(10)), {}, 'keep="selected"'),
    ],
)
def test_a_combination_without_a_valid_test_is_refused(data, options, message):
    with pytest.raises(ggm.InputError, match=message):
        ggm.fit_network(data, **options)


def test_pairwise_deletion_gives_no_false_edge_when_blanks_follow_another_column():
    rows = sim.blank_at_random(np.random.default_rng(0), frame_of(n_rows=100_000).to_numpy())
    network = ggm.fit_network(rows, missing="pairwise")
    assert "selective_blanks" in kinds(network)
    assert len(network.edges) == 5
    assert len(ggm.fit_network(rows, missing="pairwise", test="t").edges) > 5


def test_the_t_test_on_estimated_correlations_carries_a_warning():
    network = ggm.fit_network(frame_of(), correlation="spearman", test="t")
    assert [(note.kind, note.serious) for note in network.notes] == [("test", True)]


@pytest.mark.parametrize(
    ("name", "textbook_edges", "note"),
    [
        ("heavy-tails", 6, "test"),
        ("one-outlier", 1, "outliers"),
        ("autocorrelated-rows", 13, "dependent_rows"),
        ("repeated-measures", 6, "within"),
        ("one-spare-row", 0, "few_rows"),
    ],
)
def test_hard_inputs_give_no_false_edge(shared, name, textbook_edges, note):
    path = shared / "hard-inputs" / f"{name}.csv"
    network = ggm.fit_network(path)
    assert network.edges.empty
    assert note in kinds(network)
    textbook = ggm.fit_network(path, method="inverse", test="t", correction="holm")
    assert len(textbook.edges) == textbook_edges


def test_a_sorted_file_keeps_its_edges(shared):
    assert len(ggm.fit_network(shared / "hard-inputs" / "id-column.csv").edges) == 5
