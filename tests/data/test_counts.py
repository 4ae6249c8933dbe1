"""Transforms, the most variable nodes, and compositions."""

import numpy as np
import pandas as pd
import pytest

import ggm


def amounts(n_rows, size, link=0.0, seed=0):
    """Log-normal amounts of unequal size and spread, whose logs form a chain."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(n_rows, size))
    for j in range(1, size):
        logs[:, j] = link * logs[:, j - 1] + np.sqrt(1 - link**2) * logs[:, j]
    logs = logs * rng.uniform(0.5, 1.5, size) + rng.normal(0, 1.5, size)
    return pd.DataFrame(np.exp(logs)).add_prefix("t")


def shares_of(table):
    return table.div(table.sum(axis=1), axis=0)


def counted(table, depth=100):
    rng = np.random.default_rng(1)
    totals = depth * table.shape[1] * rng.lognormal(size=(len(table), 1))
    return pd.DataFrame(rng.poisson(shares_of(table) * totals), columns=table.columns)


def steps_apart(network):
    return [abs(int(a[1:]) - int(b[1:])) for a, b in network.graph.edges]


def test_only_nodes_are_transformed_and_ranked(prepare):
    counts = counted(amounts(60, 12))
    others = {"id": range(500, 560), "age": np.arange(60.0) ** 1.5 % 50, "w": [1, 2, 3] * 20}
    data, roles = counts.assign(**others, never=0), {"given": "age", "weights": "w"}
    totals = counts.sum(axis=1)
    for transform, expected in {
        "none": counts,
        "log": np.log(counts + 0.5),
        "log-cpm": np.log2((counts + 0.5).div(totals + 1, axis=0) * 1e6),
    }.items():
        table = prepare(data, transform=transform, most_variable=4, **roles)
        assert set(table.nodes) == set(expected.var().nlargest(4).index)
        np.testing.assert_allclose(table.values[:, :4], expected[list(table.nodes)])
        np.testing.assert_array_equal(table.values[:, 4], data["age"])
        assert sum("--most-variable" in str(column.reason) for column in table.columns) == 9


def test_the_most_variable_are_chosen_before_the_limit(prepare, refusal, monkeypatch):
    monkeypatch.setattr("ggm.data.limits.MOST_VARIABLES", 10)
    assert "--most-variable" in refusal(amounts(40, 30))
    assert len(prepare(amounts(40, 30), most_variable=10).variables) == 10


def test_codes_and_totals_do_not_enter_a_transform(prepare, refusal):
    counts = counted(amounts(60, 8), 5000) + 1
    coded = counts.copy()
    coded.iloc[3, 0], coded.iloc[4, 0], coded.iloc[5, 0] = -99, 0, 1
    assert "'t0' is negative or infinite in row 4" in refusal(coded, transform="log")
    logs = prepare(coded, transform="log", na_values="-99,0").values
    np.testing.assert_allclose(logs[3:6, 0], [np.nan, np.nan, 0], atol=1e-300)
    assert "--exclude all" in refusal(counts.assign(all=counts.sum(axis=1)), transform="clr")
    with_total = pd.concat([counts, counts.sum().to_frame().T], ignore_index=True)
    np.testing.assert_allclose(prepare(with_total).values, prepare(counts).values)
    assert "at least 5" in refusal(counts.iloc[:, :4], transform="clr")
    assert "matrix" in refusal(counts.corr(), n=60, transform="log")


@pytest.mark.parametrize("n_rows", [30, 300])
def test_every_form_of_a_composition_gives_one_network(refusal, n_rows):
    table = amounts(n_rows, 40, 0.5)
    logs = np.log(table)
    ratios = logs.sub(logs.mean(axis=1), axis=0)
    assert "--transform clr" in refusal(shares_of(table))
    first, *others = (
        ggm.fit_network(data, transform=transform, correlation="pearson", method="shrinkage")
        for data, transform in [
            (table, "clr"),
            (100 * shares_of(table), "clr"),
            (shares_of(table).iloc[::-1, ::-1], "clr"),
            (ratios, None),
            (ratios, "clr"),
        ]
    )
    for other in others:
        np.testing.assert_allclose(
            other.correlation.loc[table.columns, table.columns], first.correlation, atol=1e-6
        )


@pytest.mark.parametrize("link", [0.0, 0.5])
def test_many_rows_give_the_partial_correlations_of_the_amounts(prepare, link):
    table = amounts(20_000, 30, link)

    def partials(values):
        inverse = np.linalg.inv(np.corrcoef(values.T))
        return (-inverse / np.sqrt(np.outer(*[inverse.diagonal()] * 2)))[np.triu_indices(30, 1)]

    errors = partials(prepare(shares_of(table), transform="clr").values) - partials(np.log(table))
    # Centring alone is off by about 1 / 29.
    assert np.abs(errors).mean() < 0.003


def test_a_covariate_that_moves_the_parts_leaves_no_edge():
    table, rng = amounts(5000, 30), np.random.default_rng(5)
    batch = rng.integers(2, size=5000)
    data = shares_of(table * np.exp(np.outer(batch, rng.normal(0, 2, 30))))
    data["batch"] = np.array(["a", "b"])[batch]
    assert ggm.fit_network(data, transform="clr", given="batch", correction="holm").edges.empty


def test_counting_noise_does_not_link_the_neighbours_of_a_part():
    steps = np.array(steps_apart(ggm.fit_network(counted(amounts(4000, 30, 0.75), depth=100))))
    assert np.sum(steps == 1) >= 27
    assert np.sum(steps > 1) <= 4


def test_small_counts_do_not_link_the_spokes_of_hubs_with_few_rows():
    rng, parts, is_true = np.random.default_rng(0), np.arange(60), []
    hub = parts // 6 * 6
    for _ in range(8):
        logs = rng.normal(size=(300, 60))
        logs = np.where(hub == parts, logs, 0.75 * logs + 0.66 * logs[:, hub])
        counts = counted(pd.DataFrame(np.exp(logs + rng.normal(0, 1.5, 60))).add_prefix("t"), 10)
        edges = ggm.fit_network(counts, transform="clr", method="shrinkage").graph.edges
        ends = (sorted(int(name[1:]) for name in edge) for edge in edges)
        is_true += [hub[second] == first for first, second in ends]
    assert len(is_true) > 70
    assert np.mean(is_true) > 0.9


def test_a_drift_along_the_samples_leaves_no_edge():
    drift = np.outer(np.linspace(0, 1, 400), np.random.default_rng(0).normal(0, 3, 30))
    network = ggm.fit_network(shares_of(amounts(400, 30) * np.exp(drift)), transform="clr")
    assert (len(network.edges), network.settings.time) == (0, "rows")


@pytest.mark.parametrize(("n_rows", "size"), [(60, 80), (400, 50)])
def test_the_error_rate_holds_on_counts(n_rows, size):
    found = [
        steps_apart(
            ggm.fit_network(counted(amounts(n_rows, size, 0.6, seed), 1000), method="shrinkage")
        )
        for seed in range(4)
    ]
    steps = np.concatenate(found)
    assert np.mean(steps > 1) < 0.1
    assert np.sum(steps == 1) > 4 * size / 3


def test_rare_parts_are_not_linked_by_the_depth_of_their_samples():
    counts = counted(amounts(5000, 40), depth=10)
    assert (counts == 0).mean(axis=None) > 0.25
    assert len(ggm.fit_network(counts).edges) <= 2


def test_counts_are_recognised_by_their_totals(prepare, refusal, items):
    counts, rng = counted(amounts(100, 20)), np.random.default_rng(0)
    assert prepare(counts).log_ratios
    np.testing.assert_array_equal(prepare(counts, transform="none").values, counts)
    with_bmi = counts.assign(bmi=rng.normal(25, 3, 100))
    assert "--given bmi" in refusal(with_bmi)
    assert prepare(with_bmi, given="bmi").log_ratios
    assert "--given age" in refusal(counts.assign(age=rng.integers(20, 70, 100)))
    assert set(prepare(counts.assign(batch=[1, 2] * 50)).values[:, -1]) <= {0, 1, 2}
    sliders = np.clip(20 * rng.normal(size=(200, 1)) ** 2 + rng.normal(0, 9, (200, 10)), 0, 100)
    for plain in (items, sliders.round(), (50 * amounts(200, 20, 0.5)).round()):
        assert not prepare(plain).log_ratios


def test_a_pair_is_transformed_with_its_whole_table(prepare):
    counts = counted(amounts(100, 20)).assign(age=np.arange(100.0) ** 1.5 % 50)
    pair = ggm.partial_correlation(counts, "t1", "t2", given="age", correlation="pearson")
    whole = prepare(counts, given="age").values
    assert pair.marginal == pytest.approx(np.corrcoef(whole[:, 1:3].T)[0, 1])


def test_quantile_normalised_logs_are_no_shares(prepare):
    rng = np.random.default_rng(0)
    levels = np.sort(rng.uniform(4, 14, 150))
    ranks = (levels + rng.normal(size=(30, 150))).argsort().argsort()
    assert len(prepare(levels[ranks].round(4)).variables) == 150


def test_gut_counts_have_edges_and_none_once_shuffled(shared):
    counts = pd.read_csv(shared / "studies" / "amgut.csv")
    shuffled = np.random.default_rng(0).permuted(counts, axis=0)
    real, null = (ggm.fit_network(counts), ggm.fit_network(shuffled, transform="clr"))
    assert len(real.edges) >= 55
    assert len(null.edges) <= 3


@pytest.mark.parametrize("name", ["centred-log-ratios", "counts-numeric-names"])
def test_independent_taxa_from_the_field_have_no_edge(shared, name):
    network = ggm.fit_network(shared / "field-inputs" / f"{name}.csv")
    assert (network.n_samples, len(network.variables), len(network.edges)) == (200, 40, 0)


def test_categories_in_numbers_are_no_amounts(prepare):
    counts, arm = counted(amounts(120, 12)), np.tile([1, 2, 3], 40)
    counts.loc[arm == 2, "t0":"t3"] *= 9
    words = prepare(counts.assign(arm=[f"a{k}" for k in arm]), transform="clr", given="arm")
    named = prepare(counts.assign(arm=arm), transform="clr", given="arm", nominal="arm")
    np.testing.assert_allclose(named.values, words.values, atol=1e-8)
    typed = prepare(counts.assign(arm=pd.Categorical(arm)), transform="log")
    assert typed.categories == {"arm": ("1", "2", "3")}


def test_chance_links_among_many_rare_parts_do_not_add_up():
    counts = np.random.default_rng(0).poisson(3, (300, 500))
    assert ggm.fit_network(counts, transform="clr", method="shrinkage").detectable < 0.4
