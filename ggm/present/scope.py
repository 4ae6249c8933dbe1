"""What a table or a figure must say of itself once it has left its report."""

from typing import Any

from ggm.core.settings import Settings
from ggm.core.wording import name_list
from ggm.inference.corrections import CORRECTIONS
from ggm.present.text import percent

UNTESTED = "Edges were selected, not tested."


def scope_of(result: Any) -> str:
    """The threshold behind any result, or else its controls."""
    settings = result.settings
    match result.command:
        case "check":
            return ""
        case "compare":
            return f"Differences: {error_rate(settings.correction, percent(settings.level))}."
        case "cca" | "pair":
            controls = f"Controlling for {name_list(result.given, most=5)}" if result.given else ""
            return f"{controls or 'No controls'}. Level {percent(settings.level)}."
    return threshold(settings)


def threshold(settings: Settings) -> str:
    """What made a pair an edge."""
    text = (
        f"Edges: {error_rate(settings.correction, percent(settings.level))}."
        if settings.keep == "tested"
        else UNTESTED
    )
    return text + f" Minimum size {settings.min_weight:g}." * bool(settings.min_weight)


def error_rate(correction: str, level: str) -> str:
    rule = CORRECTIONS[correction]
    return f"{rule.controls} of {level}, {rule.name} correction"
