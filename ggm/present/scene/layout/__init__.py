"""Where the nodes go. Every layout is the same on every run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ggm.core.errors import InputError
from ggm.core.wording import suggestion
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.layout.arrangements import by_blocks, by_circle, by_force, by_groups
from ggm.present.scene.layout.force import Points
from ggm.present.scene.layout.saved import read_positions
from ggm.present.scene.nodes import NodeStyle


@dataclass(frozen=True)
class Arrangement:
    """A way to place nodes, and what a diagram `needs` for it to apply."""

    place: Callable[[Diagram, NodeStyle], Points]
    labels_outward: bool = True
    applies: Callable[[Diagram], bool] = lambda diagram: True
    needs: str = ""


LAYOUTS = {
    "force": Arrangement(by_force, labels_outward=False),
    "circle": Arrangement(by_circle),
    "groups": Arrangement(
        by_groups,
        applies=lambda diagram: len(set(diagram.group)) > 1,
        needs="at least two groups or communities. Give `--groups`",
    ),
    "blocks": Arrangement(
        by_blocks,
        applies=lambda diagram: diagram.blocks is not None,
        needs="two blocks. Name them with `--x` and `--y`",
    ),
}


def check_layout(layout: Any) -> str | Mapping[Any, Any]:
    """The name of a layout or the positions that `layout` gives. No fit is needed to refuse it."""
    if layout is None:
        return "force"
    if isinstance(layout, Mapping) or (isinstance(layout, str) and layout in LAYOUTS):
        return layout
    if isinstance(layout, str | PathLike) and Path(layout).expanduser().is_file():
        return read_positions(Path(layout).expanduser())
    raise InputError(
        f"`--layout` cannot be '{layout}'. Use {', '.join(LAYOUTS)} or a file of positions saved "
        f"from a report.{suggestion(str(layout), LAYOUTS)}"
    )
