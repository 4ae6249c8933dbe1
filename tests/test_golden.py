"""Stored answers over a grid of data and settings, so that no change moves a number unnoticed.

After a change that is meant to, write them anew: `python -m tests.test_golden`.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import simulate as sim

STORED = Path(__file__).with_suffix(".json")


def table(n_rows=240, size=8, rows=sim.gaussian, *changes, graph=sim.chain):
    generator = np.random.default_rng(n_rows + size)
    values = rows(generator, sim.correlation_of(graph(size)), n_rows)
    for change in changes:
        values = change(generator, values)
    return pd.DataFrame(values).add_prefix("v")


G, T, AR = sim.gaussian, sim.multivariate_t, sim.autoregressive(0.6)
BLANKS = sim.blank_completely_at_random(0.12)
SCHOOLS = [f"S{row // 8}" for row in range(240)]
DATA = {
    "normal": table(),
    "hub": table(400, 10, graph=sim.hub),
    "tails": table(240, 8, T),
    "skewed": table(240, 8, G, sim.log_normal),
    "ordinal": table(600, 8, G, sim.skewed_ordinal),
    "mixed": table(600, 8, G, sim.half_ordinal, BLANKS),
    "blanks": table(240, 8, G, BLANKS),
    "many blanks": table(400, 30, G, sim.blank_completely_at_random(0.02)),
    "selective": table(3000, 8, G, sim.blank_at_random),
    "scarce": table(300, 8, G, sim.known_in_first(30)),
    "series": table(240, 8, AR),
    "heavy series": table(240, 8, sim.autoregressive(0.6, innovations=T)),
    "clusters": table(240, 8, sim.clustered(8)).assign(place=SCHOOLS),
    "clusters, blanks": table(240, 8, sim.clustered(8), BLANKS).assign(place=SCHOOLS),
    "wide": table(50, 60),
    "wide tails": table(60, 70, T),
    "wide series": table(80, 70, AR),
    "wide clusters": table(80, 70, sim.clustered(4)).assign(place=np.arange(80) // 4),
    "matrix": table().corr(),
}
BLOCKS = {"x": "v0..v2", "y": "v3..v5"}
PLAIN = ["normal", "hub", "tails", "skewed", "ordinal", "blanks", "many blanks", "scarce"]
PLAIN += ["series", "heavy series", "wide", "wide tails", "wide series"]
CASES = [
    *(("network", name, {}) for name in PLAIN),
    *(("network", name, {"cluster": "place"}) for name in DATA if "clusters" in name),
    *(("network", "skewed", {"correlation": kind}) for kind in ("pearson", "spearman", "npn")),
    *(("network", name, {"correlation": "polychoric"}) for name in ("ordinal", "mixed")),
    *(("network", "selective", {"missing": how}) for how in ("listwise", "pairwise", "em")),
    *(("network", "normal", {"method": name}) for name in ("glasso", "shrinkage", "stepwise")),
    ("network", "normal", {"keep": "selected", "penalty": "cv"}),
    ("network", "normal", {"test": "robust", "correction": "holm", "min_weight": 0.35}),
    ("network", "tails", {"test": "t", "correction": "by", "level": 0.1}),
    ("network", "matrix", {"n": 240}),
    ("network", "normal", BLOCKS),
    ("network", "wide", BLOCKS),
    *(("network", name, {"bootstrap": 20}) for name in ("normal", "series", "blanks", "wide")),
    ("network", "clusters", {"bootstrap": 20, "cluster": "place"}),
    ("network", "normal", {"bootstrap": 20, "keep": "selected"}),
    *(
        ("cca", name, {**BLOCKS, "given": "v6,v7"})
        for name in ("normal", "tails", "blanks", "series")
    ),
    ("cca", "clusters", {**BLOCKS, "cluster": "place", "permutations": 50}),
    ("cca", "matrix", {**BLOCKS, "given": "v6", "n": 240}),
    ("cca", "ordinal", {**BLOCKS, "given": "v6", "correlation": "polychoric"}),
    *(
        ("cca", "wide", {"x": "v0..v29", "y": "v30..v57", "given": "v58", "method": name})
        for name in ("ridge", "sparse")
    ),
    *(("pair", name, {"x": "v0", "y": "v2"}) for name in ("normal", "tails", "blanks")),
    ("pair", "series", {"x": "v0", "y": "v2", "given": "v1"}),
    *(("compare", name, {"permutations": 20}) for name in ("normal", "tails", "series")),
    ("compare", "clusters", {"permutations": 20, "cluster": "place"}),
    ("compare", "normal", {"permutations": 20, "keep": "selected"}),
    ("check", "mixed", {}),
]
ANALYSES = {
    "network": ggm.fit_network,
    "cca": ggm.fit_cca,
    "pair": ggm.partial_correlation,
    "compare": ggm.compare_networks,
    "check": ggm.check,
}


def digest(value, path=""):
    """Every field of a result: words as they are, and numbers as two sums that show any move."""
    if hasattr(value, "contents"):
        kinds = sorted(note.kind for note in value.notes)
        value = {**value.contents(), "n_samples": value.n_samples, "notes": " ".join(kinds)}
    if isinstance(value, dict | pd.DataFrame):
        parts = (digest(part, f"{path}/{name}") for name, part in value.items())
        return {name: found for part in parts for name, found in part.items()}
    if value is None or isinstance(value, str):
        return {path: value}
    cells = np.ravel(value)
    if cells.dtype.kind not in "biuf":
        cells = np.array([sum(str(cell).encode()) for cell in cells])
    cells = np.nan_to_num(cells.astype(float), nan=-1.0)
    sums = np.abs(cells).sum(), cells @ np.cos(np.arange(len(cells)))
    return {path: [float(f"{total:.7g}") for total in sums]}


def answer(command, name, options):
    data = DATA[name]
    if command == "compare":
        data, options = data.assign(half=2 * data.index // len(data)), {**options, "by": "half"}
    return digest(ANALYSES[command](data, **options))


def title(case):
    command, name, options = case
    return " ".join([command, name, *(f"{key}={value}" for key, value in options.items())])


@pytest.fixture(scope="module")
def stored():
    return json.loads(STORED.read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=title)
def test_the_answer_is_the_stored_one(case, stored):
    found = answer(*case)
    for field, expected in stored[title(case)].items():
        if isinstance(expected, list):
            expected = pytest.approx(expected, abs=2e-5 * max(expected[0], 1))
        assert found[field] == expected, field


if __name__ == "__main__":
    lines = (f"{json.dumps(title(case))}: {json.dumps(answer(*case))}" for case in CASES)
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
