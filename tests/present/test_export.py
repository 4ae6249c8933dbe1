"""Exports, read back with other libraries, and the care taken over where they go."""

import json
import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure

import ggm
from ggm.present.document import json_pieces
from ggm.present.export.formats import check_format, write_pairs
from ggm.present.files import check_destination, write_file
from ggm.present.report.html import report_html
from ggm.present.report.page import Options
from tests.present.driving import words


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_json_is_strict_and_exact(network):
    document = strict(b"".join(json_pieces(network)))
    assert document["n_samples"] == 400 and document["settings"]["method"] == "inverse"
    assert document["edges"] == network.edges.to_dict("records")
    assert document["precision"] == network.precision.to_numpy().tolist()
    assert document["p_values"][0][0] is None
    assert [node["variable"] for node in document["nodes"]] == network.variables


@pytest.mark.parametrize("extension", ["csv", "xlsx", "json", "svg"])
def test_every_kind_of_result_exports(results, tmp_path, extension):
    read = {
        "csv": lambda path: len(pd.read_csv(path).columns),
        "xlsx": lambda path: len(openpyxl.load_workbook(path, read_only=True).sheetnames),
        "json": lambda path: len(strict(path.read_text("utf-8"))),
        "svg": lambda path: len(ElementTree.parse(path).getroot()),
    }[extension]
    for kind, result in results.items():
        assert read(result.export(tmp_path / f"{kind}.{extension}")) > 3, kind


def test_every_export_states_its_threshold(frame, tmp_path):
    result = ggm.fit_network(frame, level=0.01, correction="holm", min_weight=0.2, bootstrap=10)
    kinds = ("csv", "xlsx", "json", "graphml", "gexf", "svg")
    path = {kind: result.export(tmp_path / f"a.{kind}") for kind in kinds}
    stated = [
        *pd.read_csv(path["csv"]).iloc[:, -1],
        *pd.read_csv(write_pairs(result, tmp_path / "pairs.csv"))["scope"],
        dict(openpyxl.load_workbook(path["xlsx"])["about"].values)["scope"],
        strict(path["json"].read_text("utf-8"))["scope"],
        nx.read_graphml(path["graphml"]).graph["scope"],
        ElementTree.parse(path["gexf"]).findtext("{*}meta/{*}description"),
        *map(words, [path["svg"], *result.export_figures(tmp_path / "b.svg")]),
    ]
    assert all(text.count("1%, Holm correction. Minimum size 0.2.") == 1 for text in stated)


def test_other_results_state_what_they_rest_on(results, tmp_path):
    for kind, scope in (
        ("compare", "Differences: "),
        ("cca", "for 'c1'."),
        ("selected", "not tested"),
    ):
        assert scope in pd.read_csv(results[kind].export(tmp_path / "a.csv"))["scope"][0]
        assert scope in words(results[kind].export(tmp_path / "a.svg"))


def test_a_table_of_all_pairs_does_not_pass_for_one_of_edges(results, tmp_path):
    table = pd.read_csv(results["bootstrap"].export(tmp_path / "a.csv"))
    assert table["scope"][0].startswith(f"{len(table)} of 66 pairs, edges or not.")


def test_csv_keeps_names_and_numbers_but_no_formula(awkward, tmp_path):
    table = pd.read_csv(awkward.export(tmp_path / "edges.csv"))
    expected = awkward.edges.replace('=HYPERLINK("x")', '\'=HYPERLINK("x")')
    assert not expected.equals(awkward.edges)
    pd.testing.assert_frame_equal(table.drop(columns="scope"), expected, check_dtype=False)


def test_a_workbook_holds_text_and_no_formula(awkward, tmp_path):
    path = awkward.export(tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    sheets = pd.read_excel(path, sheet_name=None, index_col=0, engine="openpyxl")
    pd.testing.assert_frame_equal(sheets["partial correlations"], awkward.partial_correlations)
    pd.testing.assert_frame_equal(sheets["cca x loadings"], awkward.cca.x_loadings)


@pytest.mark.parametrize(
    ("extension", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)]
)
def test_graph_files_hold_the_graph(awkward, results, tmp_path, extension, read):
    for network in (awkward, results["network"], results["selected"], results["empty"]):
        graph = read(network.export(tmp_path / f"graph.{extension}"))
        assert [graph.nodes[node]["name"] for node in graph] == network.variables
        np.testing.assert_array_equal(nx.to_numpy_array(graph), nx.to_numpy_array(network.graph))
        strengths = [graph.nodes[name]["strength"] for name in graph]
        assert strengths == list(network.nodes["strength"])


def test_graph_files_keep_to_their_schemas(frame, tmp_path):
    names = ["sleep hours", "sleep_hours", "sleep/hours", "größe", "m²", "a1"]
    network = ggm.fit_network(frame.iloc[:, :6].set_axis(names, axis="columns"))
    graph = nx.read_graphml(network.export(tmp_path / "a.graphml"))
    assert list(graph) == ["sleep_hours_", "sleep_hours", "sleep_hours__", "größe", "m_", "a1"]
    assert [label for _, label in graph.nodes(data="label")] == names
    path = network.export(tmp_path / "a.gexf")
    assert set(ElementTree.parse(path).find("{*}graph").attrib) == {"defaultedgetype", "mode"}
    assert list(nx.read_gexf(path)) == names


@pytest.mark.parametrize(
    "groups",
    [
        ("Control group at baseline", "Control group at follow-up"),
        (
            "Patients seen in 2023 at the northern clinic",
            "Patients seen in 2024 at the northern clinic",
        ),
        ("A+", "a-"),
        ("'[x]/y' in the first wave", "'[x]?y' in the first wave"),
    ],
)
def test_each_group_has_telling_sheets(frame, tmp_path, groups):
    comparison = ggm.compare_networks(frame.assign(g=groups * 200), "g", permutations=0)
    sheets = pd.read_excel(
        comparison.export(tmp_path / "a.xlsx"), None, index_col=0, engine="openpyxl"
    )
    about = sheets["about"]["value"]
    titles = {about[key]: key[6:] for key in about.index if key.startswith("sheet ")}
    assert set(sheets) - set(titles.values()) == {
        "edges",
        "omnibus edges",
        "tests",
        "about",
        "settings",
        "notes",
        "roles",
    }
    for group, network in comparison.networks.items():
        title = titles[f"networks {group} partial_correlations"]
        assert "partial correlations" in title
        pd.testing.assert_frame_equal(sheets[title], network.partial_correlations)


def test_a_long_setting_is_whole_in_a_workbook(frame, tmp_path):
    codes = list(range(10_000, 20_000))
    book = openpyxl.load_workbook(ggm.check(frame, na_values=codes).export(tmp_path / "a.xlsx"))
    cells = next(row for row in book["settings"].values if row[0] == "na_values")
    assert json.loads("".join(cells[1:])) == codes


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_keep_names_as_text(awkward, tmp_path):
    drawn = "".join(ElementTree.parse(awkward.export(tmp_path / "a.svg")).getroot().itertext())
    assert all(name.replace(" ", "") in drawn.replace(" ", "") for name in awkward.variables)
    assert awkward.export(tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert b"/FontFile" in awkward.export(tmp_path / "a.pdf").read_bytes()


def test_every_figure_of_a_report_is_exported(results, tmp_path):
    for kind, result in results.items():
        paths = result.export_figures(tmp_path / kind / "fig.svg")
        assert sorted(paths) == sorted((tmp_path / kind).iterdir()) != []
        shown = re.findall(r'<figure data-name="(.*?)"', report_html(result, Options()))
        assert len(set(shown)) == len(shown)
        assert {f"fig-{name}.svg" for name in shown} <= {path.name for path in paths}
    network = results["network"]
    main = network.export(tmp_path / "main.svg").read_bytes()
    assert (tmp_path / "network" / "fig-network.svg").read_bytes() == main
    with pytest.raises(ggm.InputError, match=r"Use \.svg, \.png or \.pdf"):
        network.export_figures(tmp_path / "fig.csv")


def test_plot_draws_on_the_given_axes(results):
    for kind, result in results.items():
        ax = Figure().subplots()
        assert result.plot(ax=ax) is ax and ax.collections, kind
    network, ax = results["network"], Figure().subplots()
    network.plot(ax, layout="circle")
    assert len(ax.collections[0].get_segments()) == len(network.edges)
    assert set(network.variables) <= {text.get_text() for text in ax.texts}


def test_formats_are_refused_by_name():
    assert check_format("NET.GraphML", "network") == "graphml"
    with pytest.raises(ggm.InputError, match=r"names no format.*\.csv"):
        check_format("net.docx", "network")
    with pytest.raises(ggm.InputError, match="not one graph"):
        check_format("link.gexf", "cca")


def test_no_spelling_or_link_overwrites_the_input(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = tmp_path / "data.csv"
    frame.to_csv(data, index=False)
    original, network = data.read_bytes(), ggm.fit_network("data.csv")
    Path("soft.csv").symlink_to(data)
    Path("hard.csv").hardlink_to(data)
    for name in ("data.csv", data, "new/../data.csv", "soft.csv", "hard.csv"):
        for write in (network.export, network.report):
            with pytest.raises(ggm.InputError, match="an input"):
                write(name)
    assert data.read_bytes() == original


def test_impossible_places_are_refused_without_a_trace(tmp_path):
    (tmp_path / "file").touch()
    for path, cause in (
        (tmp_path, "is a folder"),
        (f"{tmp_path}/new/", "is a folder"),
        (tmp_path / "file" / "out.html", "not a folder"),
        (tmp_path / ("x" * 300), "too long"),
    ):
        with pytest.raises(ggm.InputError, match=cause):
            check_destination(path)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_file_is_written_whole_with_ordinary_permissions(network, tmp_path):
    path = network.export(tmp_path / "new" / "folder" / "edges.csv")
    (tmp_path / "ordinary").touch()
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    before = path.read_bytes()

    def fill_the_disk():
        yield b"half"
        raise OSError(28, os.strerror(28))

    with pytest.raises(ggm.InputError, match="No space"):
        write_file(path, fill_the_disk())
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_is_reported(frame, tmp_path):
    data, groups = (tmp_path / os.fsdecode(name) for name in (b"caf\xe9.csv", b"\xe9.csv"))
    frame.to_csv(data, index=False)
    groups.write_text("variable,group\na1,A\nb1,B\n")
    network = ggm.fit_network(data, groups=groups)
    assert "caf\ufffd" in network.report(tmp_path / "a.html").read_text("utf-8")
    assert strict(b"".join(json_pieces(network)))["source"]["name"] == "caf\ufffd.csv"
    assert openpyxl.load_workbook(network.export(tmp_path / "a.xlsx")).sheetnames
