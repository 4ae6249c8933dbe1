"""What the marks of a chart say, against the result that it draws."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

import ggm
from ggm.network.flows import FLOWS
from ggm.present.charts.centrality import centrality_chart
from ggm.present.charts.legend import footnoted
from ggm.present.report.pages import every_figure, main_figure
from ggm.present.scene.diagram import network_diagram
from ggm.present.scene.drawing import Disc, Drawing, Line, Text
from ggm.present.scene.palette import RING


def marks(drawing, kind):
    return [mark for mark in drawing.marks if isinstance(mark, kind)]


def test_centrality_dots_lie_at_their_measures(network):
    drawing = centrality_chart(network.nodes, network.network, {}, unstable=["betweenness"])
    places = np.array([dot.centre for dot in marks(drawing, Disc)]).reshape(4, -1, 2)
    nodes = network.nodes.sort_values("strength", ascending=False)
    measures = ["strength", "expected_influence", "closeness", "betweenness"]
    for measure, panel in zip(measures, places, strict=True):
        assert np.corrcoef(panel[:, 0], nodes[measure])[0, 1] == pytest.approx(1)
    texts = [text.text for text in marks(drawing, Text)]
    assert texts[: len(nodes)] == list(nodes.index)
    assert [text for text in texts if "interpret" in text] == ["Betweenness: do not interpret"]


def test_a_comparison_legend_has_the_widths_of_its_edges(make_frame):
    frame = make_frame(n_rows=1000, n_factors=5).assign(half=np.arange(1000) % 2)
    lines = marks(main_figure(ggm.compare_networks(frame, "half", permutations=0)), Line)
    widest_sample = max(line.width for line in lines if line.colour == RING)
    widest_edge = max(line.width for line in lines if line.key)
    assert 0.6 * widest_edge < widest_sample <= widest_edge + 1e-9


def test_no_text_is_cut_off_in_the_widest_font(frame):
    labels = [f"How often? I {'meet good friends and' * (n % 2)} sleep {n}" for n in range(6)]
    groups = pd.DataFrame({"variable": frame.columns[:6], "group": "A", "label": labels})
    result = ggm.fit_network(frame.iloc[:, :6], groups=groups, x="a*", y="b*", bootstrap=10)
    font, measure = FontProperties(family="DejaVu Sans", size=1), TextToPath()
    for name, drawing in every_figure(result, None, False).items():
        for text in marks(drawing, Text):
            width = text.size * measure.get_text_width_height_descent(text.text, font, False)[0]
            place = drawing.height - text.at[1] if text.upright else text.at[0]
            start = place - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
            room = drawing.height if text.upright else drawing.width
            assert 0 <= start <= room - width, (name, text.text)


def test_a_control_path_ends_once_at_the_estimate(frame):
    pair = ggm.partial_correlation(frame, "a1", "a2", given="a3")
    dots = marks(main_figure(pair), Disc)
    assert len(dots) == 2 and dots[1].centre[0] < dots[0].centre[0]


def test_a_node_without_signs_has_no_dot_for_expected_influence(frame):
    groups = {name: name[0] for name in frame.columns[:8]}
    result = ggm.fit_network(frame.iloc[:, :10], groups=groups, nodes="groups")
    figures = every_figure(result, None, False)
    dots = [dot.key[0] for dot in marks(figures["centrality"], Disc)]
    assert {name: dots.count(name) for name in dots} == {"a": 3, "b": 3, "c1": 4, "c2": 4}
    assert "Partial canonical" in " ".join(text.text for text in marks(figures["network"], Text))


def test_a_temporal_network_has_a_chart_of_what_leaves_and_reaches_its_nodes(other_models):
    result = other_models["dynamics"]
    dots = marks(every_figure(result, None, False)["temporal-centrality"], Disc)
    nodes = result.nodes.sort_values("out_strength", ascending=False)
    for measure, panel in zip(FLOWS, np.reshape([d.centre[0] for d in dots], (4, -1)), strict=True):
        assert np.corrcoef(panel, nodes[measure])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("last", "shown"),
    [("Age", "Sleep"), ("How often? - Work", "How true? - Sleep"), ("Sleep", "How true? - Sleep")],
)
def test_a_picture_leaves_out_the_one_question_that_its_items_share(frame, last, shown):
    labels = [*(f"How true? - {item}" for item in ("Sleep", "Calm", "Fit")), last]
    groups = pd.DataFrame({"variable": frame.columns[:4], "group": "A", "label": labels})
    assert network_diagram(ggm.fit_network(frame.iloc[:, :4], groups=groups)).labels[0] == shown


def test_a_footnote_stays_legible_when_a_wide_figure_is_shrunk_to_a_page():
    (note,) = footnoted(Drawing(2400, 100), "Scope.").marks
    assert note.size / 2400 >= 11 / 1210
