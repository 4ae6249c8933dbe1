"""Layouts: nothing overlaps, clusters stand apart, and bad positions are refused."""

from itertools import combinations

import numpy as np
import pytest

import ggm
from ggm.core.network import Pairs
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.layout import LAYOUTS
from ggm.present.scene.placement import build_scene
from ggm.present.text import wrap

WORDS = ["sleep", "worry", "睡眠质量", "WM", "concentration", "of", "the last two weeks"]


def random_diagram(seed, size, edges_per_node, long_names=False, clusters=4):
    generator = np.random.default_rng(seed)
    cluster = np.arange(size) % clusters
    first = generator.integers(size, size=int(edges_per_node * size))
    inside = generator.integers(size // clusters, size=len(first)) * clusters + cluster[first]
    second = np.where(generator.random(len(first)) < 0.93, inside, first[::-1])
    first, second = first[first != second], second[first != second]
    names = tuple(
        " ".join(generator.choice(WORDS, generator.integers(1, 5))) if long_names else f"V{node}"
        for node in range(size)
    )
    return Diagram(
        names=names,
        labels=names,
        first=first,
        second=second,
        weight=np.sort(generator.uniform(0.05, 0.5, len(first)))[::-1],
        doubtful=np.zeros(len(first), bool),
        community=cluster + 1,
        group=cluster,
        group_names=tuple(map(str, range(clusters))),
        grouping="Groups",
        pairs=Pairs(size),
        blocks=(list(range(3)), list(range(3, size // 2 + 2))),
    )


def overlap(one, other):
    (centre, half), (other_centre, other_half) = one, other
    apart = centre - other_centre
    return abs(apart.real) < half[0] + other_half[0] and abs(apart.imag) < half[1] + other_half[1]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(8))
def test_no_node_or_label_overlaps_in_a_small_network(layout, seed):
    size, density = (25, 25, 8, 50)[seed % 4], (0.3, 4, 1.5)[seed % 3]
    scene = build_scene(random_diagram(seed, size, density, long_names=seed > 1), layout)
    style, placement = scene.style, scene.placement
    points = placement.points
    assert min(abs(a - b) for a, b in combinations(points, 2)) > 2 * style.radius
    assert (placement.label_zooms <= 1).all()
    labels = list(zip(points + placement.label_offsets, style.half_sizes, strict=True))
    assert not any(overlap(*two) for two in combinations(labels, 2))
    for node, label in enumerate(labels):
        others = np.delete(points, node)
        assert not any(overlap(label, (point, [0.7 * style.radius] * 2)) for point in others)


def test_clusters_stand_apart_at_a_thousand_nodes():
    diagram = random_diagram(0, 1000, 3, clusters=10)
    scene = build_scene(diagram)
    points, zooms = scene.placement.points, scene.placement.label_zooms
    distances = np.abs(points[:, None] - points) + np.diag(np.full(1000, np.inf))
    nearest = np.argsort(distances, axis=1)[:, :5]
    assert (diagram.group[nearest] == diagram.group[:, None]).mean() > 0.95
    assert distances.min() > 1.8 * scene.style.radius
    labels = zip((points + scene.placement.label_offsets), scene.style.half_sizes, strict=True)
    shown = [label for label, zoom in zip(labels, zooms, strict=True) if zoom <= 1]
    assert len(shown) > 5 and not any(overlap(*two) for two in combinations(shown, 2))
    np.testing.assert_array_equal(build_scene(diagram).placement.points, points)


def test_positions_in_other_units_keep_their_shape():
    diagram = random_diagram(0, 8, 1)
    given = {name: (node / 8, node % 2 / 4) for node, name in enumerate(diagram.names)}
    points = build_scene(diagram, given).placement.points
    step = points[1] - points[0]
    assert step.real > 50 and step.imag == pytest.approx(-2 * step.real)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("not json", "Cannot read"),
        ("[1, 2]", "no positions"),
        ('{"a1": [0, 0]}', "no position for 'a2'"),
        ('{"a1": [0, 0], "a2": [1, "up"], "a3": [NaN, 1]}', "'a2' and 'a3' is not two numbers"),
    ],
)
def test_a_bad_layout_file_is_refused(frame, tmp_path, content, cause):
    (tmp_path / "layout.json").write_text(content)
    with pytest.raises(ggm.InputError, match=cause):
        ggm.fit_network(frame.iloc[:, :3]).report(
            tmp_path / "a.html", layout=tmp_path / "layout.json"
        )
    assert not (tmp_path / "a.html").exists()


def test_a_layout_that_is_unknown_or_does_not_apply_is_refused(network, tmp_path):
    with pytest.raises(ggm.InputError, match="Did you mean 'circle'"):
        network.report(tmp_path / "a.html", layout="circel")
    with pytest.raises(ggm.InputError, match="x= and y="):
        network.report(tmp_path / "a.html", layout="blocks")


@pytest.mark.parametrize("text", ["a b-c/d_e " * 5, "睡眠质量" * 6, "x" * 60, "-a", " _ "])
def test_wrapping_loses_no_letter(text):
    assert "".join(wrap(text, 12, 60)).replace(" ", "") == text.replace(" ", "")
