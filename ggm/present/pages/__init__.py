"""One module for each command's results, with its `page` and its main `figure`."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from ggm.result import Result

_MODULES = {
    "network": "network",
    "cca": "canonical",
    "link": "link",
    "pair": "pair",
    "compare": "comparison",
    "check": "check",
}


def presenter(result: Result) -> Any:
    return import_module(f"{__name__}.{_MODULES[result.command]}")


def whole(result: Any) -> Any:
    """A bootstrap is shown as its network with the stability added; anything else as it is."""
    network = getattr(result, "network", None)
    if network is None:
        return result
    notes = tuple(dict.fromkeys(network.notes + result.notes))
    return replace(network, stability=result, notes=notes)
