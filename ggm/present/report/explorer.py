"""Everything that the interactive network needs, as data for its scripts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.blocks import BlockAnalysis
from ggm.analysis.combined import NetworkAnalysis
from ggm.core.network import STATUSES, Pairs
from ggm.inference.corrections import CORRECTIONS
from ggm.present.charts.legend import candidate_line, legend, line_samples
from ggm.present.render.svg import BASELINE, mark_svg, to_svg
from ggm.present.render.vis import vis_network
from ggm.present.report import pairs
from ggm.present.report.page import Listing
from ggm.present.scene.diagram import MOST_CANDIDATES, Diagram
from ggm.present.scene.drawing import DASH, LINE_HEIGHT
from ggm.present.scene.edges import Strokes
from ggm.present.scene.palette import ON_NODE
from ggm.present.scene.placement import MOST_DRAWN, Placement, Scene
from ggm.present.scope import UNTESTED, error_rate

_MARGINAL = "Marginal correlations control for nothing, and are not tested here."


@dataclass(frozen=True, eq=False)
class Layer:
    """One set of lines that the reader can switch to, by its `name`.

    It has `count` of them, each called a `noun`. Unless the page's controls test them, `remark`
    says what chose them. `lines` has any candidates, and `meaning` stands in the legend.
    """

    name: str
    title: str
    noun: str
    remark: str
    count: int
    lines: Diagram
    strokes: Strokes
    meaning: str = ""


def weight_title(result: NetworkAnalysis) -> str:
    return (
        "Partial canonical correlation"
        if isinstance(result, BlockAnalysis)
        else "Partial correlation"
    )


def explorer_data(result: NetworkAnalysis, scene: Scene) -> dict[str, Any]:
    """The scene, the analysis as run, and the packed numbers of the pairs."""
    settings, network, diagram = result.settings, result.network, scene.diagram
    positions = pairs.listed_positions(result, diagram)
    grid = pairs.grid_nodes(diagram, pairs.MOST_IN_GRID)
    arrays = pairs.listed_arrays(result, diagram, positions)
    adjusted, levels = pairs.corrected(result, positions)
    arrays |= adjusted | _stability_arrays(result, positions)
    arrays |= pairs.path_arrays(result, diagram, positions)
    arrays |= pairs.grid_arrays(result, diagram, grid)
    # An empty network still needs a scale, for the edges that a looser level brings in.
    as_run = scene.strokes(diagram.weight if len(diagram.weight) else arrays["partial"])
    plain = replace(diagram, doubtful=diagram.doubtful[:0])
    marginal = scene.strokes(arrays["marginal"])
    selected, total = int(np.count_nonzero(network.estimate)), len(network.pairs)
    layers = {
        "partial": Layer(
            "Partial", weight_title(result), "edge", UNTESTED, selected, diagram, as_run
        ),
        "marginal": Layer(
            "Marginal", "Marginal correlation", "correlation", _MARGINAL, total, plain, marginal
        ),
    }
    return {
        **_scene_data(scene, layers, arrays),
        "run": {
            "tested": network.tests is not None,
            "level": settings.level,
            "correction": settings.correction,
            "minimum": settings.min_weight,
            "negligible": settings.negligible,
            "edges": network.n_edges,
            "pairs": len(network.kept),
            **levels,
        },
        "corrections": {name: rule.name for name, rule in CORRECTIONS.items()},
        "errorRates": {name: error_rate(name, "{level}") for name in CORRECTIONS},
        "falseShares": result.candidate_pairs[1][:MOST_CANDIDATES],
        "statuses": STATUSES,
        "pathShape": np.shape(arrays.get("pathControls", [])),
        "edgeTable": _edge_table().data(),
        "gridRuns": pairs.grid_runs(diagram, grid),
        "gridNodes": grid,
    }


def several_data(
    scene: Scene, layers: Mapping[str, Layer], tables: Mapping[str, str]
) -> dict[str, Any]:
    """An explorer of several networks as run, which opens on the first that has an edge.

    A pair's details are its rows in the page's `tables`, each with its layer, if it has one.
    """
    layers = dict(sorted(layers.items(), key=lambda item: not item[1].count))
    order = Pairs(len(scene.diagram), directed=True)
    places = [order.positions(layer.lines.first, layer.lines.second) for layer in layers.values()]
    listed = np.unique(np.concatenate(places))
    first, second = (ends.astype(np.int32) for ends in order.ends(listed))
    arrays: pairs.Arrays = {"first": first, "second": second}
    for (name, layer), place in zip(layers.items(), places, strict=True):
        arrays[name] = np.zeros(len(listed))
        arrays[name][np.searchsorted(listed, place)] = layer.lines.weight * ~layer.lines.doubtful
    run = {"tested": False, "minimum": 0, "pairs": len(scene.diagram.pairs)}
    return {**_scene_data(scene, layers, arrays), "run": run, "pairTables": tables}


def _scene_data(scene: Scene, layers: Mapping[str, Layer], arrays: pairs.Arrays) -> dict[str, Any]:
    """What any explorer needs. `arrays` has the listed pairs' `first` and `second` nodes, and their
    values under the name of each layer."""
    grades = {
        f"{name}Grade": layer.strokes.grades(arrays[name]).astype(np.uint8)
        for name, layer in layers.items()
    }
    return {
        "mostDrawn": MOST_DRAWN,
        "gridNodes": [],
        "layers": {name: _layer(scene, layer) for name, layer in layers.items()},
        "layouts": {name: _layout(placement) for name, placement in scene.placements().items()},
        "vis": vis_network(scene),
        **_nodes(scene),
        **_packed(arrays | grades),
    }


def _layer(scene: Scene, layer: Layer) -> dict[str, Any]:
    strokes, lines = layer.strokes, layer.lines
    words = ("name", "title", "noun", "remark", "count", "meaning")
    samples, doubtful = line_samples(strokes, lines), np.flatnonzero(lines.doubtful)
    return {
        **{name: getattr(layer, name) for name in words},
        "directed": lines.directed,
        **asdict(strokes),
        **{shape: getattr(strokes, shape).round(3).view(float) for shape in ("links", "loops")},
        "candidates": np.column_stack([lines.first[doubtful], lines.second[doubtful]]),
        "samples": [[(text, mark_svg(line)) for text, line in row] for row in samples],
        "legend": to_svg(legend(replace(scene, diagram=lines), strokes, layer.title)),
    }


def _edge_table() -> Listing:
    """With no rows: the page takes them from the view, and leaves out the columns that it lacks."""
    names = ["source", "target", "partial_correlation", "ci_low", "ci_high", "regularised"]
    names += ["marginal", "p_value", "p_adjusted", "inclusion", "status"]
    own = {"inclusion": ("Kept in resamples", "percent"), "status": ("Status as run", "text")}
    table = pd.DataFrame(columns=names, dtype=float)
    return Listing("edges", table, ("source", "target"), ("partial_correlation",), columns=own)


def _nodes(scene: Scene) -> dict[str, Any]:
    diagram, style, candidate = scene.diagram, scene.style, candidate_line([])
    return {
        "names": diagram.names,
        "lines": style.lines,
        "halfSizes": np.ceil(style.half_sizes).astype(int),
        "group": diagram.group,
        "directed": diagram.directed,
        "signed": diagram.signed,
        "unsigned": [diagram.names[node] for node in diagram.unsigned],
        "rings": [np.round([arc.real, arc.imag], 2).T for arc in style.ring_arcs] or None,
        "grouping": diagram.grouping,
        "groups": list(zip(diagram.group_names, style.group_colours, strict=True)),
        "style": {
            "radius": style.radius,
            "ringWidth": style.ring_width,
            "fontSize": style.font_size,
            "inside": style.inside,
            "onNode": ON_NODE,
            "lineHeight": LINE_HEIGHT,
            "baseline": BASELINE,
            "dash": DASH,
            "candidate": {"width": candidate.width, "dashes": candidate.dashes},
        },
    }


def _layout(placement: Placement) -> dict[str, Any]:
    points, offsets = placement.points.round(1), placement.label_offsets.round(1)
    return {
        "x": points.real,
        "y": points.imag,
        "labelX": offsets.real,
        "labelY": offsets.imag,
        "labelZoom": np.ceil(placement.label_zooms * 100) / 100,
        "loopAngle": placement.loop_angles.round(3),
        "curved": placement.curved,
        "box": np.round(placement.box, 1),
    }


def _stability_arrays(result: NetworkAnalysis, positions: np.ndarray) -> pairs.Arrays:
    if result.stability is None:
        return {}
    rows = result.stability.edges_at(positions)
    names = ("ci_low", "ci_high", "inclusion")
    return {f"bootstrap_{name}": rows[name].to_numpy(float) for name in names}


def _packed(arrays: pairs.Arrays) -> dict[str, Any]:
    """All arrays as one run of bytes, and the type and length of each."""
    parts = [array.astype(array.dtype.newbyteorder("<")).tobytes() for array in arrays.values()]
    index = [(name, array.dtype.name, array.nbytes) for name, array in arrays.items()]
    return {"index": index, "arrays": b"".join(parts)}
