"""Everything that the interactive network needs, as data for its scripts."""

import base64
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.combined import NetworkAnalysis
from ggm.core.network import STATUSES
from ggm.inference.corrections import CORRECTIONS
from ggm.present.charts.legend import UNTESTED, candidate_line, legend, line_samples
from ggm.present.render.svg import BASELINE, FONT_FAMILY, element, to_svg
from ggm.present.render.vis import vis_network
from ggm.present.report import pairs
from ggm.present.report.page import Listing
from ggm.present.scene.drawing import DASH, LINE_HEIGHT
from ggm.present.scene.palette import ON_NODE, THEME
from ggm.present.scene.placement import MOST_DRAWN, Placement, Scene


def explorer_data(result: NetworkAnalysis, scene: Scene) -> dict[str, Any]:
    """The scene, the analysis as run, and the packed numbers of the pairs."""
    settings, network, diagram = result.settings, result.network, scene.diagram
    positions, grid = pairs.listed_positions(result, diagram), pairs.grid_nodes(diagram)
    arrays = pairs.listed_arrays(result, diagram, positions)
    adjusted, levels = pairs.corrected(result, positions)
    measures = {name: _measure(result, scene, name, arrays) for name in ("partial", "marginal")}
    arrays |= adjusted | _stability_arrays(result, positions)
    arrays |= pairs.path_arrays(result, diagram, positions)
    arrays |= pairs.grid_arrays(result, diagram, grid)
    return {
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
        "candidates": list(
            zip(
                diagram.first[diagram.doubtful].tolist(),
                diagram.second[diagram.doubtful].tolist(),
                result.candidate_pairs[1].tolist(),
                strict=False,
            )
        ),
        "statuses": STATUSES,
        "mostDrawn": MOST_DRAWN,
        "pathShape": np.shape(arrays.get("pathControls", [])),
        "edgeTable": _edge_table().data(),
        "gridRuns": pairs.grid_runs(diagram, grid),
        "gridNodes": grid,
        "measures": measures,
        "layouts": {name: _layout(placement) for name, placement in scene.placements().items()},
        "vis": vis_network(scene),
        **_nodes(scene),
        **_packed(arrays),
    }


def _measure(
    result: NetworkAnalysis, scene: Scene, name: str, arrays: pairs.Arrays
) -> dict[str, Any]:
    """The line scale of one kind of correlation. Each listed pair's grade joins `arrays`."""
    marginal = name == "marginal"
    # An empty network still needs a scale, for the edges that a looser level brings in.
    as_run = scene.diagram.weight
    strokes = scene.strokes(arrays[name] if marginal or not len(as_run) else as_run)
    arrays[f"{name}Grade"] = strokes.grades(arrays[name]).astype(np.uint8)
    # Candidates belong to the partial correlations.
    shown = replace(scene.diagram, doubtful=scene.diagram.doubtful & (not marginal))
    title = f"{name.capitalize()} correlation"
    samples = line_samples(strokes, shown)
    remark = "" if marginal or result.network.tests else UNTESTED
    return {
        **asdict(strokes),
        **{shape: getattr(strokes, shape).round(3).view(float) for shape in ("links", "loops")},
        "title": title,
        "samples": [[(text, element(line)) for text, line in lines] for lines in samples],
        "legend": to_svg(legend(replace(scene, diagram=shown), strokes, title, remark)),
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
            "font": FONT_FAMILY,
            "lineHeight": LINE_HEIGHT,
            "baseline": BASELINE,
            "dash": DASH,
            "candidate": {"width": candidate.width, "dashes": candidate.dashes},
            "lightColours": {name: light for name, (light, _) in THEME.items()},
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
        "box": np.round(placement.box, 1),
    }


def _stability_arrays(result: NetworkAnalysis, positions: np.ndarray) -> pairs.Arrays:
    if result.stability is None:
        return {}
    rows = result.stability.edges_at(positions)
    names = ("ci_low", "ci_high", "inclusion")
    return {f"bootstrap_{name}": rows[name].to_numpy(float) for name in names}


def _packed(arrays: pairs.Arrays) -> dict[str, Any]:
    """All arrays as one deflated run of bytes, and the type and length of each."""
    parts = [array.astype(array.dtype.newbyteorder("<")).tobytes() for array in arrays.values()]
    index = [(name, array.dtype.name, array.nbytes) for name, array in arrays.items()]
    return {"index": index, "packed": base64.b64encode(zlib.compress(b"".join(parts), 1)).decode()}
