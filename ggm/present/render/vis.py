"""The pyvis network that a report explores, and the copy of vis-network that pyvis ships."""

import json
import re
import sys
from importlib import import_module
from importlib.resources import files
from types import ModuleType
from typing import Any

from ggm.present.scene.placement import Scene

# vis-network rounds positions and zooms in at most tenfold, so its unit is a tenth of a pixel.
UNITS_PER_PIXEL = 10


def vis_network(scene: Scene) -> dict[str, Any]:
    """The nodes and options of a pyvis `Network`, with physics off and positions given.

    Edges are painted on the same canvas by `picture.js`: as vis-network's own objects, thousands
    of them cannot follow a slider.
    """
    pyvis = _pyvis()
    network = pyvis.network.Network()
    points = (scene.placement.points * UNITS_PER_PIXEL).tolist()
    looks = zip(points, scene.diagram.labels, scene.style.fills, strict=True)
    # `add_node` searches all earlier nodes on each call.
    for node, (point, label, fill) in enumerate(looks):
        place = {"x": round(point.real), "y": round(point.imag)}
        network.nodes.append(pyvis.node.Node(node, "custom", label, color=fill, **place).options)
    network.toggle_physics(False)
    network.toggle_drag_nodes(True)
    nodes, *_, options = network.get_network_data()
    return {"nodes": nodes, "options": json.loads(options), "unitsPerPixel": UNITS_PER_PIXEL}


def vis_script() -> str:
    """The library, without the comment that would send a debugger to the network."""
    script = files(_pyvis()).joinpath("lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    return re.sub(r"//# sourceMappingURL=.*", "", script)


def _pyvis() -> Any:
    """Import pyvis, and put off its imports of IPython and networkx, which no report needs."""
    display: Any = ModuleType("IPython.display")
    display.IFrame = lambda *args, **named: import_module("IPython.display").IFrame(*args, **named)
    networkx: Any = ModuleType("networkx")
    networkx.__getattr__ = lambda name: getattr(import_module("networkx"), name)
    stand_ins = {m.__name__: m for m in (display, networkx) if m.__name__ not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        return import_module("pyvis")
    finally:
        for name in stand_ins:
            del sys.modules[name]
