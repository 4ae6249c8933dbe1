"""How the calibration study judges and keeps its figures."""

import numpy as np
import pytest

from benchmarks.calibration import results
from benchmarks.calibration.__main__ import OF_R, STUDIES, cells_of, run
from benchmarks.calibration.cells import ERROR_RATE, Cell, Promise, failures, measure
from ggm import InputError

PAGE = results.CSV.with_suffix(".md").read_text("utf-8")


def coin(name, rate):
    return Cell(name, lambda rng: {"FWER": rng.random() < rate}, 200, {"FWER": ERROR_RATE})


def raising(error):
    def one_set(_):
        raise error

    return one_set


def test_a_rate_at_the_level_seldom_fails_and_twice_the_level_mostly_does():
    def failed(rate):
        return np.mean([bool(failures(measure(coin(str(n), rate), 200))) for n in range(25)])

    assert failed(0.05) <= 0.04 and failed(0.1) > 0.7


def test_a_target_gets_no_allowance_and_binds_only_beside_a_valid_rival():
    def judged(rival_rate):
        def one_set(rng):
            return {"ratio": (0.87 + rng.normal(0, 0.1), 1.0), "rival": rival_rate}

        return measure(Cell("", one_set, 30, {"ratio": Promise(0.9, rival="rival")}), 30)

    assert failures(judged(0.04)) == ["ratio"] and judged(0.04).sets["ratio"] == 90
    assert failures(judged(0.2)) == []


def test_a_run_replaces_only_its_own_cells_and_records_what_went_wrong(tmp_path):
    path, hard = tmp_path / "cells.csv", [Cell("c", raising(KeyError()), 2)]
    hard += [
        Cell("d", raising(InputError("no")), 2),
        Cell("e", lambda _: {}, 2, {"FDR": ERROR_RATE}),
    ]
    run({"one": [coin("a", 0), coin("b", 0), coin("gone", 0)], "two": hard}, path)
    run({"one": [coin("a", 1), Cell("b", raising(FileNotFoundError()), 2)]}, path, scale=0.1)
    rows = results.read(path)
    assert rows[["cell", "sets", "measure", "holds"]].to_numpy().tolist() == [
        ["a", 20, "FWER", "no"],
        ["b", 200, "FWER", "yes"],
        ["c", 1, "crash: KeyError", "no"],
        ["d", 2, "refused", "no"],
        ["e", 1, "crash: KeyError", "no"],
    ]
    page = results.with_tables(PAGE, rows)
    assert (
        "| `one` | 2 | 1 | 0.500 |" in page and "| `two` | refused | at most 0.01 | 1 | d |" in page
    )


def test_the_manual_shows_the_saved_figures():
    assert results.with_tables(PAGE, results.read()) == PAGE


@pytest.mark.parametrize("study", STUDIES + OF_R)
def test_cells_have_names_of_their_own(study):
    names = [cell.name for cell in cells_of(study)]
    assert len(set(names)) == len(names) > 0
