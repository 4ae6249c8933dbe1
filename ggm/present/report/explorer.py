"""Everything that the interactive network needs, as data for its scripts."""

import base64
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np

from ggm.inference.corrections import CORRECTIONS
from ggm.inference.edges import STATUSES
from ggm.network.result import NetworkResult
from ggm.present.charts.network import UNTESTED, legend, legend_sizes
from ggm.present.render.svg import BASELINE, FONT_FAMILY, to_svg
from ggm.present.render.vis import vis_network
from ggm.present.report import pairs
from ggm.present.scene.drawing import DASH, DASH_GROWTH, LINE_HEIGHT
from ggm.present.scene.palette import ON_NODE, THEME
from ggm.present.scene.placement import MOST_DRAWN, Placement, Scene


def explorer_data(network: NetworkResult, scene: Scene) -> dict[str, Any]:
    """The scene, the analysis as run, and the packed numbers of the pairs."""
    settings, fit = network.settings, network.fit
    positions, grid = pairs.listed_positions(network), pairs.grid_nodes(scene.diagram)
    arrays = pairs.listed_arrays(network, positions)
    adjusted, levels = pairs.corrected(network, positions)
    measures = {name: _measure(network, scene, name, arrays) for name in ("partial", "marginal")}
    arrays |= adjusted | pairs.path_arrays(network, positions) | pairs.grid_arrays(network, grid)
    arrays |= _stability_arrays(network, positions)
    return {
        "run": {
            "tested": fit.tests is not None,
            "level": settings.level,
            "correction": settings.correction,
            "minimum": settings.min_weight,
            "negligible": settings.negligible,
            "edges": int(np.count_nonzero(fit.kept)),
            "pairs": len(fit.kept),
            **levels,
        },
        "corrections": {name: rule.name for name, rule in CORRECTIONS.items()},
        "statuses": STATUSES,
        "mostDrawn": MOST_DRAWN,
        "pathSteps": arrays["pathControls"].shape[1],
        "pathCount": len(arrays["pathControls"]),
        "gridNodes": grid,
        "measures": measures,
        "layouts": {name: _layout(placement) for name, placement in scene.placements().items()},
        "vis": vis_network(scene),
        **_nodes(network, scene),
        **_packed(arrays),
    }


def _measure(
    network: NetworkResult, scene: Scene, name: str, arrays: pairs.Arrays
) -> dict[str, Any]:
    """The line scale of one kind of correlation. Each listed pair's grade joins `arrays`."""
    marginal = name == "marginal"
    # An empty network still needs a scale, for the edges that a looser level brings in.
    as_run = scene.diagram.weight
    strokes = scene.strokes(arrays[name] if marginal or not len(as_run) else as_run)
    arrays[f"{name}Grade"] = strokes.grades(arrays[name]).astype(np.uint8)
    title, sizes = f"{name.capitalize()} correlation", legend_sizes(strokes)
    remark = "" if marginal or network.fit.tests else UNTESTED
    return {
        **asdict(strokes),
        "title": title,
        "samples": list(zip(sizes, strokes.grades(np.array(sizes)).tolist(), strict=True)),
        "legend": to_svg(legend(scene, strokes, title, remark)),
    }


def _nodes(network: NetworkResult, scene: Scene) -> dict[str, Any]:
    diagram, style = scene.diagram, scene.style
    return {
        "names": diagram.names,
        "lines": style.lines,
        "group": diagram.group,
        "community": network.nodes["community"].to_numpy(),
        "rings": diagram.rings.round(3) if style.ring_width and diagram.rings is not None else None,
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
            "dashGrowth": DASH_GROWTH,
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
        "box": np.round(placement.box, 1),
    }


def _stability_arrays(network: NetworkResult, positions: np.ndarray) -> pairs.Arrays:
    if network.stability is None:
        return {}
    rows = network.stability.edges_at(positions)
    names = ("ci_low", "ci_high", "inclusion")
    return {f"bootstrap_{name}": rows[name].to_numpy(float) for name in names}


def _packed(arrays: pairs.Arrays) -> dict[str, Any]:
    """All arrays as one deflated run of bytes, and the type and length of each."""
    parts = [array.astype(array.dtype.newbyteorder("<")).tobytes() for array in arrays.values()]
    index = [(name, array.dtype.name, array.nbytes) for name, array in arrays.items()]
    return {"index": index, "packed": base64.b64encode(zlib.compress(b"".join(parts), 1)).decode()}
