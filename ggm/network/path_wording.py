"""What a pair's control path shows, in a sentence."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.wording import joined
from ggm.network.control_path import ControlPaths

# A sentence names the first controls that together make this share of the whole change,
_MOST_OF_THE_CHANGE = 0.75
# if there are at most this many.
_MOST_NAMED = 3
_MANY = "many variables together"
# One correlation is a mere trace of another when it is this small a share of it.
_TRACE = 0.1
# No sentence passes over a correlation larger than this as if it were nothing.
_SMALL = 0.15


def describe_paths(
    paths: ControlPaths,
    names: Sequence[str],
    estimates: Floats,
    present: np.ndarray,
    marginal_present: np.ndarray,
    absent: np.ndarray,
) -> list[str]:
    """A plain sentence for each pair, which claims no cause.

    `estimates` are the partial correlations given all controls. `present` and `marginal_present`
    say whether those, and the marginal correlations, can be told from zero, and `absent` whether
    the partial one is shown to be negligible.
    """
    first = slice(_MOST_NAMED)
    direction = np.sign(estimates - paths.marginal)[:, None]
    moved = (paths.correlations[:, first] - paths.marginal[:, None]) * direction
    enough = moved >= _MOST_OF_THE_CHANGE * np.abs(estimates - paths.marginal)[:, None]
    helps = np.diff(moved, axis=1, prepend=0.0) > 0
    steps = (part.tolist() for part in (paths.controls[:, first], helps, enough))
    movers = (_movers(names, *path) for path in zip(*steps, strict=True))
    facts = (
        part.tolist() for part in (paths.marginal, estimates, present, marginal_present, absent)
    )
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
    before: float, after: float, present: bool, was_present: bool, absent: bool, movers: list[str]
) -> str:
    figures = (
        f"({before:+z.2f} alone, {after:+z.2f} with all controls)" if movers else f"({after:+z.2f})"
    )
    if not present and not was_present:
        if max(abs(before), abs(after)) > _SMALL:
            return f"These rows are too few to tell a correlation this large from chance {figures}."
        return f"No linear association is found {figures}; a curved one would not show."
    if not movers:
        return f"The two are correlated {figures}, and nothing is controlled."
    who = joined(movers)
    single = len(movers) == 1 and movers != [_MANY]
    once = f"once {who} {'is' if single else 'are'} controlled"
    return f"{_finding(before, after, present, was_present, absent, who, once)} {figures}."


def _finding(
    before: float, after: float, present: bool, was_present: bool, absent: bool, who: str, once: str
) -> str:
    flips, old, new = before * after < 0, abs(before), abs(after)
    if not present and new <= min(old / 2, _SMALL):
        return f"The correlation is explained by {who}"
    if absent:
        return "The correlation can no longer be told from zero, and is shown to be small"
    if not present:
        return "The correlation can no longer be told from zero, but is not ruled out"
    # In a large sample even a trace is significant, and the sentence should not turn on it.
    if new <= _TRACE * old:
        return f"The correlation is almost wholly explained by {who}"
    if old <= _TRACE * new or (not was_present and old <= _SMALL and (flips or old <= new / 2)):
        return f"The association appears only {once}"
    if flips:
        return f"The correlation changes sign {once}"
    if abs(new - old) <= max(0.02, 0.2 * old):
        return "The correlation is hardly changed by the controls"
    if new < old:
        return f"The correlation is partly explained by {who}, and the rest remains"
    return f"The correlation grows stronger {once}"
