"""Positions that the user supplies: a file saved from a report, or a mapping."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ggm.core.errors import InputError
from ggm.core.wording import name_list
from ggm.present.scene.layout.force import Points
from ggm.present.scene.layout.spacing import WIDTH, canvas, scaled_to

_FORM = 'Positions are JSON like {"A1": [0, 0], "A2": [120, 40]}, as a report saves them.'


def read_positions(path: Path) -> Mapping[str, Any]:
    """The mapping in a layout file, checked."""
    try:
        positions = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the layout '{path.name}'. {_FORM}") from error
    if not isinstance(positions, dict):
        raise InputError(f"The layout '{path.name}' holds no positions. {_FORM}")
    return positions


def saved_points(positions: Mapping[Any, Any], names: Sequence[str]) -> Points:
    """Points from x and y by variable, with y upwards. Units other than pixels are rescaled."""
    by_name = {str(name): place for name, place in positions.items()}
    if missing := [name for name in names if name not in by_name]:
        raise InputError(
            f"The layout has no position for {name_list(missing)}. "
            "Add them, or save the positions again from a report of these variables."
        )
    places = [_point(by_name[name]) for name in names]
    if unusable := [n for n, place in zip(names, places, strict=True) if not abs(place) < 1e12]:
        raise InputError(f"The position of {name_list(unusable)} is not two numbers. {_FORM}")
    points = np.array(places)
    extent = max(np.ptp(points.real), np.ptp(points.imag))
    return points if WIDTH / 8 < extent < 4 * WIDTH else scaled_to(points, *canvas(len(names)))


def _point(place: Any) -> complex:
    try:
        x, y = place
        return complex(x, -y)
    except (TypeError, ValueError, OverflowError):
        return complex(np.nan)
