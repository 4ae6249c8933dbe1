"""Why a pair's correlation changes under controls: add them one at a time and watch it move.

Each step adds the control that moves the correlation most. That is a pivoted Cholesky
factorisation, so a step costs one row of the matrix per pair, and many pairs go at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ggm.arrays import Floats, Integers, blocks

# A control with less than this share of its variance left adds nothing but rounding error.
_NO_VARIANCE = 1e-10
# A sentence names the first controls that together make this share of the whole change,
_MOST_OF_THE_CHANGE = 0.75
# if there are at most this many.
_MOST_NAMED = 3
_MANY = "many variables together"
# One correlation is a mere trace of another when it is this small a share of it.
_TRACE = 0.1


@dataclass(frozen=True, eq=False)
class ControlPaths:
    """One row per pair, one column per step.

    `controls` holds the variable added at each step, or -1 once none can be. `correlations` holds
    the partial correlation after that step, and `marginal` the correlation before any.
    """

    marginal: Floats
    controls: Integers
    correlations: Floats


def control_paths(
    matrix: Floats, first: Integers, second: Integers, most_steps: int = 5
) -> ControlPaths:
    """The paths of the pairs (`first`, `second`) through a correlation matrix's other variables.

    The matrix may be singular: a control that would leave either variable no variance is skipped.
    """
    first, second = np.asarray(first), np.asarray(second)
    steps = max(0, min(most_steps, len(matrix) - 2))
    paths = ControlPaths(
        matrix[first, second],
        np.empty((len(first), steps), dtype=np.intp),
        np.empty((len(first), steps)),
    )
    for part in blocks(len(first), len(matrix), cells=2**14):
        _walk(matrix, first[part], second[part], paths.controls[part], paths.correlations[part])
    return paths


def _walk(
    matrix: Floats, first: Integers, second: Integers, controls: Integers, correlations: Floats
) -> None:
    """Fill `controls` and `correlations`. All covariances are given the controls so far."""
    pairs, steps = np.arange(len(first)), controls.shape[1]
    with_x, with_y = matrix[first], matrix[second]
    variances = np.ones_like(with_x)
    factors = np.empty((len(first), steps, len(matrix)))
    current = matrix[first, second]
    for step in range(steps):
        # Each candidate's partial correlation, with numerator and denominator times its variance.
        x_left = with_x[pairs, first, None] * variances - with_x * with_x
        y_left = with_y[pairs, second, None] * variances - with_y * with_y
        shared = with_x[pairs, second, None] * variances - with_x * with_y
        usable = np.minimum(x_left, y_left) > _NO_VARIANCE
        after = shared / np.sqrt(np.where(usable, x_left * y_left, 1.0))
        best = np.where(usable, np.abs(after - current[:, None]), -1.0).argmax(axis=1)
        found = usable[pairs, best]
        current = np.where(found, np.clip(after[pairs, best], -1.0, 1.0), current)
        controls[:, step], correlations[:, step] = np.where(found, best, -1), current
        if step + 1 < steps:
            factor = matrix[best] - (factors[pairs, :step, best][:, None] @ factors[:, :step])[:, 0]
            factor /= np.sqrt(np.where(found, variances[pairs, best], np.inf))[:, None]
            factors[:, step] = factor
            with_x -= factor[pairs, first, None] * factor
            with_y -= factor[pairs, second, None] * factor
            variances -= factor * factor


def describe_paths(
    paths: ControlPaths,
    names: Sequence[str],
    estimates: Floats,
    present: np.ndarray,
    marginal_present: np.ndarray,
) -> list[str]:
    """A plain sentence for each pair, which claims no cause.

    `estimates` are the partial correlations given all controls. `present` and `marginal_present`
    say whether those, and the marginal correlations, can be told from zero.
    """
    first = slice(_MOST_NAMED)
    direction = np.sign(estimates - paths.marginal)[:, None]
    moved = (paths.correlations[:, first] - paths.marginal[:, None]) * direction
    enough = moved >= _MOST_OF_THE_CHANGE * np.abs(estimates - paths.marginal)[:, None]
    helps = np.diff(moved, axis=1, prepend=0.0) > 0
    steps = (part.tolist() for part in (paths.controls[:, first], helps, enough))
    movers = (_movers(names, *path) for path in zip(*steps, strict=True))
    facts = (part.tolist() for part in (paths.marginal, estimates, present, marginal_present))
    return [_sentence(*pair) for pair in zip(*facts, movers, strict=True)]


def _movers(
    names: Sequence[str], controls: list[int], helps: list[bool], enough: list[bool]
) -> list[str]:
    """The controls that make most of the change, or the first of them and "others"."""
    if not controls:
        return []
    stop = enough.index(True) + 1 if True in enough else _MOST_NAMED - 1
    movers = [names[control] for control in compress(controls[:stop], helps)]
    if True not in enough:
        movers.append("others")
    return movers if movers and movers != ["others"] else [_MANY]


def _sentence(
    before: float, after: float, present: bool, was_present: bool, movers: list[str]
) -> str:
    figures = (
        f"({before:+z.2f} alone, {after:+z.2f} with all controls)" if movers else f"({after:+z.2f})"
    )
    if not present and not was_present:
        return f"No linear association is found {figures}; a curved one would not show."
    if not movers:
        return f"The two are correlated {figures}, and nothing is controlled."
    who = " and ".join(filter(None, [", ".join(movers[:-1]), movers[-1]]))
    single = len(movers) == 1 and movers != [_MANY]
    once = f"once {who} {'is' if single else 'are'} controlled"
    return f"{_finding(before, after, present, was_present, who, once)} {figures}."


def _finding(
    before: float, after: float, present: bool, was_present: bool, who: str, once: str
) -> str:
    flips, old, new = before * after < 0, abs(before), abs(after)
    if not present and new <= old / 2:
        return f"The correlation is explained by {who}"
    if not present:
        return "The correlation can no longer be told from zero, but is not ruled out"
    # In a large sample even a trace is significant, and the sentence should not turn on it.
    if new <= _TRACE * old:
        return f"The correlation is almost wholly explained by {who}"
    if old <= _TRACE * new or (not was_present and (flips or old <= new / 2)):
        return f"The association appears only {once}"
    if flips:
        return f"The correlation changes sign {once}"
    if abs(new - old) <= max(0.02, 0.2 * old):
        return "The correlation is hardly changed by the controls"
    if new < old:
        return f"The correlation is partly explained by {who}, and the rest remains"
    return f"The correlation grows stronger {once}"
