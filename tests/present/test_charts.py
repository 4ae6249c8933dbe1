"""What the marks of a chart say, against the result that it draws."""

import numpy as np
import pytest

import ggm
from ggm.present.charts.centrality import centrality_chart
from ggm.present.report.pages import main_figure
from ggm.present.scene.drawing import Disc, Line, Text
from ggm.present.scene.palette import RING


def marks(drawing, kind):
    return [mark for mark in drawing.marks if isinstance(mark, kind)]


def test_centrality_dots_lie_at_their_measures(network):
    drawing = centrality_chart(network.nodes, {}, {}, unstable=["betweenness"])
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


def test_a_control_path_ends_once_at_the_estimate(frame):
    pair = ggm.partial_correlation(frame, "a1", "a2", given="a3")
    dots = marks(main_figure(pair), Disc)
    assert len(dots) == 2 and dots[1].centre[0] < dots[0].centre[0]
