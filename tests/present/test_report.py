"""What a report holds and leaves out, read without a browser."""

import html
import json
import re
import subprocess
import sys

import numpy as np
import pytest

import ggm
from ggm.present.charts.density import density_chart
from ggm.present.document import json_pieces
from ggm.present.report.html import report_html
from ggm.present.report.page import Options
from ggm.present.report.references import REFERENCES
from ggm.present.scene.drawing import Area, Disc
from tests.present.driving import inflated


def methods_of(result):
    text = re.search(r'id="methods-text">(.*?)</div>', report_html(result, Options()), re.S)[1]
    return html.unescape(text)


def test_scripts_and_data_are_stored_small(results):
    for kind in ("network", "compare"):
        report = report_html(results[kind], Options())
        assert len(report) < 0.6 * sum(map(len, inflated(report).values()))


def test_a_report_is_the_same_on_every_run(frame):
    first, second = (report_html(ggm.fit_network(frame), Options()) for _ in range(2))
    assert first == second


def test_no_output_holds_a_local_path_or_address(frame, tmp_path):
    folder = tmp_path / "private-folder"
    folder.mkdir()
    frame.to_csv(folder / "data.csv", index=False)
    (folder / "groups.csv").write_text("variable,group\na1,A\nb1,B\n")
    (folder / "places.json").write_text(json.dumps({n: [i, i % 3] for i, n in enumerate(frame)}))
    network = ggm.fit_network(
        folder / "data.csv", groups=folder / "groups.csv", scheduler="private-cluster"
    )
    report = network.report(tmp_path / "out.html", layout=folder / "places.json").read_text("utf-8")
    parts = [report.encode(), *inflated(report).values(), *json_pieces(network)]
    assert b"private-" not in b"".join(parts) and b'"a1"' in inflated(report)["data"]
    assert network.source.sha256 in report and "--layout=places.json" in report


def test_rows_appear_only_when_asked_for(results):
    for kind in ("cca", "pair"):
        reports = (report_html(results[kind], Options(show_rows=s)) for s in (False, True))
        hidden, shown = (report + inflated(report)["data"].decode() for report in reports)
        assert (
            hidden.count("<circle") < 250 and shown.count("<circle") > hidden.count("<circle") + 400
        )


def test_a_lone_row_leaves_no_mark_in_a_density():
    x, y = np.random.default_rng(0).uniform(-1, 1, size=(2, 30))
    x[0], y[0] = 2.4, -2.4
    marks = density_chart(x, y, ("x", "y"), show_rows=True).marks
    lone = max(mark.centre for mark in marks if isinstance(mark, Disc))
    cells = [m for m in density_chart(x, y, ("x", "y"), False).marks if isinstance(m, Area)]
    assert cells and min(np.hypot(*np.subtract(c.points, lone).T).min() for c in cells) > 25


def test_the_methods_follow_the_settings(frame, results):
    plain = methods_of(results["network"])
    assert "Benjamini, Y., & Hochberg, Y. (1995)" in plain and "lasso" not in plain
    assert "missing" not in plain.lower()
    options = {"correlation": "npn", "correction": "holm", "level": 0.01, "missing": "listwise"}
    other = methods_of(ggm.fit_network(frame.mask(frame > 4), method="glasso", **options))
    for words in ("Wasserman, L. (2009)", "Friedman et al., 2008", "Holm, S.", "1%", "left out"):
        assert words in other
    assert "Hochberg" not in other
    for result in results.values():
        citations = re.findall(r"[(;] ?([^(;]+, \d{4})(?=[;)])", methods_of(result))
        assert set(citations) <= set(REFERENCES)


def test_the_methods_give_each_group_its_own_test(frame):
    groups = frame.assign(arm=np.where(np.arange(400) % 4, "large", "small"))
    text = methods_of(ggm.compare_networks(groups, "arm", test="t", permutations=0))
    assert re.search("Group large: [^.]* 288 degrees", text)
    assert re.search("Group small: [^.]* 88 degrees", text)
    assert text.count("was held at 5%") == 1


@pytest.mark.parametrize(("transform", "words"), [("clr", "log-ratios"), ("log", "as logs")])
def test_the_methods_name_the_transform(frame, transform, words):
    amounts, options = np.exp(frame / 2), {"transform": transform}
    results = (
        ggm.fit_network(amounts, **options),
        ggm.fit_dynamics(amounts, **options),
        ggm.partial_correlation(amounts, "a1", "a2", **options),
        ggm.compare_networks(amounts.assign(arm=frame.index % 2), "arm", permutations=0, **options),
    )
    assert all(words in methods_of(result) for result in results)
    assert words not in methods_of(ggm.fit_network(amounts))


def test_the_methods_say_when_only_the_most_variable_columns_were_kept(frame):
    assert "Only the 5 most variable" in methods_of(ggm.fit_network(frame, most_variable=5))
    assert "most variable" not in methods_of(ggm.fit_network(frame, most_variable=50))


def test_a_comparison_says_what_it_adjusted_for(frame):
    groups = frame.assign(arm=frame.index % 2)
    comparison = ggm.compare_networks(groups, "arm", given="c1", permutations=0)
    (step,) = map(str, comparison.networks["0"].network.steps)
    assert "'c1'" in step
    assert methods_of(comparison).count(step) == comparison.summary().count(step) == 1


def test_a_network_of_groups_claims_no_estimator_of_its_own(other_models):
    result = other_models["blocks"]
    assert "precision" not in result.summary() and "unpenalised" not in methods_of(result)
    assert "empirical Bayes" in methods_of(result)


def test_a_summary_of_lagged_effects_lists_arrows_before_loops():
    series = np.random.default_rng(0).standard_normal((600, 6))
    for now in range(1, 600):
        series[now] += 0.5 * series[now - 1]
        series[now, 1] += 0.25 * series[now - 1, 0]
    summary = ggm.fit_dynamics(series, correction="holm").temporal.summary()
    assert re.findall(r"(V\d) -> (V\d)", summary) == [("V1", "V2")]


def test_a_pair_with_a_category_draws_only_the_rows_that_have_both(frame):
    data = frame[["a1", "a2"]].assign(site=np.resize(["x", "y", "z", "w"], len(frame)))
    data.loc[:59, "a1"] = np.nan
    pair = ggm.partial_correlation(data, "site", "a1", nominal="site", missing="em")
    assert "Only the 340 rows with both" in report_html(pair, Options())


def test_each_reference_matches_its_short_form():
    for short, entry in REFERENCES.items():
        authors, year = entry.split("). ")[0].split(" (")
        first, *others = re.findall(r"(?:^|, (?:& )?)([^,.&]+),", authors)
        rest = " et al." if len(others) > 1 else "".join(f" & {name}" for name in others)
        assert f"{first}{rest}, {year}" == short


def test_a_comparison_opens_with_the_difference_that_it_found():
    generator, chain = np.random.default_rng(0), np.eye(14, k=1) + np.eye(14, k=-1)
    covariances = (np.linalg.inv(np.eye(14) - weight * chain) for weight in (0.35, 0.26))
    rows = np.vstack([generator.multivariate_normal(np.zeros(14), c, 300) for c in covariances])
    data = np.column_stack([rows, np.repeat([0, 1], 300)])
    comparison = ggm.compare_networks(data, by="V15", permutations=200)
    assert comparison.strength_p_value < 0.05 < comparison.structure_p_value
    lede = re.search('id="lede">(.*)', report_html(comparison, Options()))[1]
    for opening in (lede, comparison.summary().splitlines()[0]):
        assert re.search("global strength the networks differ.*structure.*told apart", opening)


def test_the_default_report_loads_no_heavy_library(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    script = (
        "import sys, ggm; ggm.fit_network('data.csv').report('out.html'); "
        "print(*sys.modules); import pyvis, IPython.display, networkx; "
        "pyvis.network.Network().from_nx(networkx.path_graph(2)); "
        "assert type(pyvis.network.IFrame('a', 1, 1)) is IPython.display.IFrame"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr
    loaded = set(run.stdout.decode().split())
    assert "pyvis.network" in loaded
    assert not loaded & {"matplotlib", "networkx", "numba", "scipy.stats", "IPython.display"}
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "out.html"}


@pytest.mark.parametrize("kind", ["network", "bootstrap", "cca", "pair", "compare", "check"])
def test_a_notebook_shows_the_summary_and_a_figure(results, kind):
    view = results[kind]._repr_html_()
    assert results[kind].summary() in html.unescape(view)
    assert "<svg" in view and "<script" not in view
