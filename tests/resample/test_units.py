"""What is drawn, and how rows are dealt to groups."""

import numpy as np
import pytest

from benchmarks.calibration import simulate
from ggm.inference.units import Clusters, Stretches, Units
from ggm.resample.relabel import Relabelling


@pytest.mark.parametrize("seed", range(10))
def test_clusters_are_drawn_whole_and_copies_get_their_own_code(seed):
    generator = np.random.default_rng(seed)
    codes = generator.permutation(np.repeat(np.arange(12), generator.integers(1, 6, 12)))
    clusters = Clusters(len(codes), codes, "subject")
    samples = {12: clusters.resample(generator), 9: clusters.subsample(generator, 0.25)}
    for expected, (rows, fresh) in samples.items():
        assert set(fresh) == set(range(expected))
        for code in range(expected):
            members = rows[fresh == code]
            assert members.tolist() == np.flatnonzero(codes == codes[members[0]]).tolist()
    assert len(set(samples[9][0])) == len(samples[9][0])


def test_blocks_are_runs_of_consecutive_rows():
    rows, _ = Stretches(103, length=10, reach=0).resample(np.random.default_rng(0))
    assert len(rows) == 103
    assert (np.diff(rows[:100].reshape(10, 10)) % 103 == 1).all()


@pytest.mark.parametrize("units", [Units(200), Stretches(200, length=25, reach=0)])
@pytest.mark.parametrize("dropped", [0.05, 0.75])
def test_subsamples_drop_the_stated_share_and_keep_the_order(units, dropped):
    rows, _ = units.subsample(np.random.default_rng(0), dropped)
    assert len(rows) == round(200 * (1 - dropped))
    assert (np.diff(rows) > 0).all()


def test_folds_keep_clusters_whole_and_stretches_apart():
    rows, generator = np.arange(100), np.random.default_rng(0)
    splits = list(Clusters(100, rows % 17, "subject").splits(rows, 5, generator))
    assert sorted(np.concatenate([held_out for _, held_out in splits])) == list(rows)
    for training, held_out in splits:
        assert not set(training % 17) & set(held_out % 17)
    for training, held_out in Stretches(100, length=9, reach=4).splits(rows, 5, generator):
        assert np.abs(training[:, None] - held_out).min() == 5


def test_blocks_are_longer_for_more_persistent_rows():
    generator = np.random.default_rng(0)
    short, long = (
        Stretches.of(2000, simulate.autoregressive(memory)(generator, np.eye(4), 2000)).length
        for memory in (0.3, 0.9)
    )
    assert 2 <= short < 15 < 50 < long <= 250


@pytest.mark.parametrize("seed", range(10))
def test_relabelling_moves_whole_units_and_keeps_the_sizes_of_shared_ones(seed):
    generator = np.random.default_rng(seed)
    units = generator.permutation(np.repeat(np.arange(30), 4))
    in_first = np.where(units < 20, units < 7, generator.random(120) < 0.6)
    relabelling, before = Relabelling.of(units, 1 * in_first), np.bincount(units, in_first)
    whole = before % 4 == 0
    dealt = np.array([relabelling.draw(generator) for _ in range(20)])
    for labels in dealt:
        after = np.bincount(units, labels)
        assert (after[~whole] == before[~whole]).all()
        assert sorted(after[whole]) == sorted(before[whole])
    assert set(units[(dealt != in_first).any(axis=0)]) == set(range(30))
