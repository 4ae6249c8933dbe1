"""Blanks that leave too little: the refusals, and where their advice leads."""

import re

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import simulate as sim


def chain(seed, n_rows, size, *changes, rows=sim.gaussian):
    generator = np.random.default_rng(seed)
    values = rows(generator, sim.correlation_of(sim.chain(size)), n_rows)
    for change in changes:
        values = change(generator, values)
    return pd.DataFrame(values).add_prefix("v")


def remedies(analyse, data, **options):
    """The options that a refusal advises, each as keywords."""
    with pytest.raises(ggm.InputError) as refusal:
        analyse(data, **options)
    advice = re.findall(r'(exclude|missing)="([\w,]+)"', str(refusal.value))
    assert advice
    return [options | {name: value} for name, value in advice]


def false_edges(network):
    """Edges between variables that are no neighbours among those left of the chain."""
    place = {name: index for index, name in enumerate(network.variables)}
    gaps = network.edges["target"].map(place) - network.edges["source"].map(place)
    return int((gaps != 1).sum())


def skipped_unless_yes(generator, rows):
    rows[:, 2] = rows[:, 2] > 0
    rows[rows[:, 2] == 0, -1] = np.nan
    return rows


HOPELESS = {
    "two forms": (chain(0, 400, 12, sim.two_modules(0)), {}),
    "an overlap of four": (chain(0, 3000, 12, sim.two_modules(4)), {}),
    "a nearly empty column": (chain(0, 3000, 12, sim.known_in_first(9)), {}),
    "a column with two values": (chain(0, 300, 6, sim.known_in_first(2)), {}),
    "a follow-up question": (chain(0, 500, 6, skipped_unless_yes), {}),
    "scattered, listwise": (
        chain(0, 400, 20, sim.blank_completely_at_random(0.3)),
        {"missing": "listwise"},
    ),
    "scattered, pairwise": (
        chain(0, 250, 25, sim.blank_completely_at_random(0.5)),
        {"missing": "pairwise"},
    ),
}


@pytest.mark.parametrize("name", HOPELESS)
def test_every_remedy_leads_to_a_right_network(name):
    data, options = HOPELESS[name]
    advice = remedies(ggm.fit_network, data, **options)
    assert advice == remedies(ggm.check, data, **options)
    for remedy in advice:
        network = ggm.fit_network(data, correction="holm", **remedy)
        assert false_edges(network) == 0
        # With blanks all over a small table, no remedy leaves enough to show an edge.
        assert len(network.edges) > 0 or name == "scattered, pairwise"


@pytest.mark.parametrize(
    ("analyse", "options"),
    [
        (ggm.fit_cca, {"x": "v0..v5", "y": "v6..v11"}),
        (ggm.partial_correlation, {"x": "v0", "y": "v1"}),
        (ggm.compare_networks, {"by": "half", "permutations": 0}),
    ],
)
def test_the_other_analyses_give_remedies_that_work_too(analyse, options):
    data = HOPELESS["two forms"][0]
    data = data.assign(half=data.index // 200) if "by" in options else data
    for remedy in remedies(analyse, data, **options):
        assert analyse(data, **remedy).n_samples == 400


def test_a_refusal_blames_only_columns_with_blanks():
    with pytest.raises(ggm.InputError) as refusal:
        ggm.fit_network(HOPELESS["a nearly empty column"][0])
    assert set(re.findall(r"v\d+", str(refusal.value))) == {"v11"}


def test_a_column_that_few_rows_have_adds_no_false_edges():
    sets = [chain(seed, 300, 10, sim.known_in_first(22)) for seed in range(25)]
    networks = [ggm.fit_network(data, correction="holm") for data in sets]
    assert sum(false_edges(network) > 0 for network in networks) <= 3
    assert "scarce" in {note.kind for note in networks[0].notes}


@pytest.mark.parametrize("missing", ["em", "pairwise"])
def test_a_column_that_few_clusters_have_is_refused(missing):
    data = chain(0, 1500, 8, sim.known_in_first(200), rows=sim.clustered(50))
    with pytest.raises(ggm.InputError, match="Only 4 of 30 clusters have 'v7'"):
        ggm.fit_network(data.assign(study=data.index // 50), cluster="study", missing=missing)


def test_a_coin_known_in_one_study(shared):
    path = shared / "field-inputs" / "covariate-in-one-cluster.csv"
    (remedy,) = remedies(ggm.fit_network, path, correction="holm")
    network = ggm.fit_network(path, **remedy)
    assert (remedy["exclude"], len(network.edges), false_edges(network)) == ("coin", 14, 0)


@pytest.mark.parametrize("analyse", [ggm.fit_network, ggm.check])
def test_two_forms_are_named(shared, analyse):
    sets = "'v3', 'v4' and 'v5' on one side and 'v6', 'v7' and 'v8' on the other share no row"
    with pytest.raises(ggm.InputError, match=sets):
        analyse(shared / "field-inputs" / "two-forms.csv")


def test_two_modules_with_an_overlap_give_a_network(shared):
    path = shared / "field-inputs" / "two-modules-overlap.csv"
    network = ggm.fit_network(path, correction="holm")
    assert (len(network.edges) > 3, false_edges(network)) == (True, 0)


def test_check_lists_a_mostly_blank_column_first(shared):
    summary = ggm.check(shared / "field-inputs" / "mostly-blank-column.csv").summary()
    assert summary.splitlines()[2].split()[0] == "statistics"


def test_check_refuses_exactly_what_network_refuses(shared):
    def refusal(analyse, path):
        try:
            analyse(path)
        except ggm.InputError as error:
            return str(error)

    for folder in ("hard-inputs", "field-inputs"):
        for path in sorted((shared / folder).glob("*.csv")):
            assert refusal(ggm.check, path) == refusal(ggm.fit_network, path), path.name
