"""Corrections for testing many pairs at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ggm.arrays import Floats


def _step_up(ascending: Floats, total: float) -> Floats:
    scaled = ascending * total / np.arange(1, len(ascending) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1]


def _step_up_under_any_dependence(ascending: Floats, total: float) -> Floats:
    return _step_up(ascending, total * np.sum(1 / np.arange(1, total + 1)))


def _step_down(ascending: Floats, total: float) -> Floats:
    return np.maximum.accumulate(ascending * (total - np.arange(len(ascending))))


@dataclass(frozen=True)
class Correction:
    """A correction's name in prose, the error rate it holds, and its rule on sorted p-values."""

    name: str
    controls: str
    rule: Callable[[Floats, float], Floats]


CORRECTIONS = {
    "bh": Correction("Benjamini-Hochberg", "false discovery rate", _step_up),
    "by": Correction("Benjamini-Yekutieli", "false discovery rate", _step_up_under_any_dependence),
    "holm": Correction("Holm", "family-wise error rate", _step_down),
    "bonferroni": Correction("Bonferroni", "family-wise error rate", lambda p, total: p * total),
    "none": Correction("no", "error rate per pair", lambda p, total: p),
}


def adjust(p_values: Floats, correction: str, total: int | None = None) -> Floats:
    """Corrected p-values, as R's `p.adjust` gives them.

    With `total`, `p_values` are the smallest of that many, and the rest are taken to be 1.
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = CORRECTIONS[correction].rule(p_values[order], total or len(p_values))
    return np.minimum(adjusted, 1.0, out=adjusted)
