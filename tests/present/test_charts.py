"""What the marks of a chart say, against the result that it draws."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

import ggm
from ggm.present.charts.centrality import centrality_chart
from ggm.present.report.pages import every_figure, main_figure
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


def test_no_text_is_cut_off_in_the_widest_font(frame):
    labels = [f"How often? - I {'meet good friends and' * (n % 2)} sleep {n}" for n in range(6)]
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
