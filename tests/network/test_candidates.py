"""The pairs that came closest, their stated share of false edges, and the advice beside them."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import nodes as study
from benchmarks.calibration import simulate
from benchmarks.calibration.cells import measure


def rows_of(partial, n_rows, seed=0):
    return simulate.gaussian(np.random.default_rng(seed), simulate.correlation_of(partial), n_rows)


@pytest.mark.parametrize(("size", "top"), [(10, 4), (10, 500), (120, 7000)])
def test_candidates_are_the_next_pairs_and_never_edges(size, top):
    result = ggm.fit_network(rows_of(simulate.chain(size), 400), top=top)
    expected = result.pairs.query("status != 'present'").sort_values("p_value").head(top)
    found = result.candidates
    pd.testing.assert_frame_equal(
        found.drop(columns="false_share"), expected.reset_index(drop=True)
    )
    assert not any(map(result.graph.has_edge, found.source, found.target))
    assert found.false_share.is_monotonic_increasing and found.false_share.between(0.05, 1).all()


def test_only_a_network_with_few_edges_has_candidates_unasked():
    full, noise = rows_of(simulate.chain(10), 400), rows_of(simulate.empty(10), 100)
    assert ggm.fit_network(full).candidates.empty and not ggm.fit_network(full).advice
    assert len(ggm.fit_network(noise).candidates) == 5
    assert "Candidates, which did not pass" in ggm.fit_network(noise).summary()
    assert ggm.fit_network(noise, top=0).candidates.empty
    assert ggm.fit_network(noise, keep="selected").candidates.empty
    with pytest.raises(ggm.InputError, match="nothing is tested"):
        ggm.fit_network(noise, keep="selected", top=3)


def test_candidates_are_exported_apart_from_the_edges(tmp_path):
    result = ggm.fit_network(rows_of(simulate.empty(10), 100), top=3)
    document = json.loads(result.export(tmp_path / "a.json").read_text())
    sheet = pd.read_excel(result.export(tmp_path / "a.xlsx"), "candidates", engine="openpyxl")
    assert document["edges"] == []
    for table in (pd.DataFrame(document["candidates"]), sheet):
        pd.testing.assert_frame_equal(table, result.candidates, check_dtype=False)
    assert "--top=3" in result.report(tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    "partial", [simulate.empty(15), simulate.hub(20), simulate.partners(20, 0.25)]
)
def test_the_stated_false_share_is_near_the_true_one(partial):
    found = measure(study.cell("", lambda: partial, 200), 30).value
    assert -0.15 < found["false share less the stated"] < 0.05


def test_the_advised_rows_find_the_link():
    partial = np.eye(12)
    partial[0, 1] = partial[1, 0] = 0.2
    advice = ggm.fit_network(rows_of(partial, 50)).advice[0]
    n_rows = int(re.search(r"link of 0.2 .* about (\d+) rows", advice)[1])
    power = np.mean([study.fit(rows_of(partial, n_rows, seed)).kept[0] for seed in range(150)])
    assert 0.7 < power < 0.9


def test_advice_names_the_real_cause():
    rows = rows_of(simulate.chain(6), 300)
    assert "emptied the network: 5 pairs" in ggm.fit_network(rows, min_weight=0.9).summary()
    assert "not the cause" in ggm.fit_network(rows_of(simulate.empty(6), 5000, 1)).summary()
    advice = ggm.fit_network(rows[:60], level=1e-6).advice[-1]
    level, found = re.match(r"With level=(\S+), (\d+)", advice).groups()
    assert len(ggm.fit_network(rows[:60], level=level).edges) == int(found)
