"""What is taken for clusters or for a series, and what is not."""

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import simulate as sim

CHAIN = sim.correlation_of(sim.chain(8, 0.35))


def frame_of(seed, rows=sim.gaussian, n_rows=600, matrix=CHAIN):
    return pd.DataFrame(rows(np.random.default_rng(seed), matrix, n_rows)).add_prefix("x")


def classes(values, number):
    return "class " + pd.qcut(values, number, labels=False).astype(str)


CATEGORIES = {
    "bands of a column": lambda frame, noise: classes(frame["x3"], 12),
    "grades of a total": lambda frame, noise: classes(frame.sum(axis=1), 15),
    "a rough rating": lambda frame, noise: classes(frame.sum(axis=1) + 3 * noise, 11),
    "few classes with blanks": lambda frame, noise: classes(frame["x0"], 4).mask(noise > 1),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("category", CATEGORIES.values(), ids=CATEGORIES)
def test_a_category_of_the_nodes_own_values_changes_nothing(category, seed):
    frame = frame_of(seed)
    noise = np.random.default_rng(99).normal(size=len(frame))
    network = ggm.fit_network(frame.assign(kind=category(frame, noise)), columns="x*")
    pd.testing.assert_frame_equal(network.pairs, ggm.fit_network(frame).pairs)
    assert not any(note.serious for note in network.notes)


def test_blanks_are_not_levels():
    frame = frame_of(0, sim.clustered(150))
    site = pd.Series([f"site {row // 150}" for row in range(600)]).mask(frame.index % 20 == 0)
    assert ggm.fit_network(frame.assign(site=site), exclude="site").settings.cluster is None


@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_touch_only_two_columns_are_found(seed):
    frame = frame_of(seed, matrix=np.eye(8))
    school = np.random.default_rng(seed).integers(20, size=600)
    frame[["x1", "x5"]] += np.random.default_rng(seed + 9).normal(size=(20, 2))[school]
    network = ggm.fit_network(frame.assign(place=[f"P{code}" for code in school]), columns="x*")
    assert network.settings.cluster == "place"


def test_a_trait_of_each_cluster_does_not_make_it_a_category():
    frame = frame_of(0, sim.clustered(20)).assign(place=[f"P{row // 20}" for row in range(600)])
    frame["altitude"] = np.random.default_rng(1).normal(size=30).repeat(20)
    assert ggm.fit_network(frame, exclude="place").settings.cluster == "place"


def test_cluster_none_undoes_the_guess():
    frame = frame_of(0, sim.clustered(20)).assign(place=[f"P{row // 20}" for row in range(600)])
    frame = frame.sample(frac=1, random_state=0)
    assert ggm.fit_network(frame, subject="none").settings.cluster == "place"
    network = ggm.fit_network(frame, cluster="none")
    assert network.settings.cluster == "none"
    pd.testing.assert_frame_equal(network.pairs, ggm.fit_network(frame.drop(columns="place")).pairs)


def test_real_tables_have_no_clusters_of_classes(shared):
    assert (
        ggm.fit_network(shared / "studies" / "nhanes.csv", exclude="BMI_WHO,SDMV*").settings.cluster
        is None
    )
    path = shared / "field-inputs" / "text-column-with-blanks.csv"
    alone = ggm.fit_network(pd.read_csv(path).drop(columns="overall"))
    network = ggm.fit_network(path, columns="q*")
    pd.testing.assert_frame_equal(network.pairs, alone.pairs)
    assert network.notes == alone.notes


@pytest.mark.parametrize("seed", range(6))
def test_independent_cells_with_many_zeros_are_no_series(seed):
    generator = np.random.default_rng(seed)
    types = generator.normal(0, 2.5, (6, 700)) * (generator.random((6, 700)) < 0.08)
    levels = generator.normal(-1, 1, 700) + types[generator.integers(6, size=250)]
    cells = np.log1p(generator.poisson(np.exp(levels + generator.normal(0, 0.3, (250, 1)))))
    network = ggm.fit_network(cells, method="shrinkage", real_values=0)
    assert "dependent_rows" not in {note.kind for note in network.notes}


@pytest.mark.parametrize(
    ("members", "share", "n_rows"), [(10, 0.8, 250), (25, 0.3, 250), (40, 0.5, 800)]
)
def test_clusters_in_runs_need_no_label(members, share, n_rows):
    frames = (
        frame_of(seed, sim.clustered(members, share), n_rows, np.eye(12)) for seed in range(15)
    )
    p_values = [ggm.fit_network(frame).network.tests.p_value for frame in frames]
    assert np.mean(np.array(p_values) < 0.05) < 0.068


def test_covariates_do_not_weaken_the_filter_of_a_series():
    frame = frame_of(0, sim.autoregressive(0.8))
    dose = np.random.default_rng(1).normal(size=len(frame))
    dosed = frame.add(2 * dose, axis=0).assign(dose=dose)
    assert (
        ggm.fit_network(dosed, given="dose").detectable < 1.03 * ggm.fit_network(frame).detectable
    )
