"""A CCA in a few lines of text."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ggm.errors import count, name_list

if TYPE_CHECKING:
    from ggm.canonical.result import CCAResult

_COMPONENTS_SHOWN = 5
_LOADINGS_SHOWN = 4


def summarise(cca: "CCAResult") -> str:
    """What was fitted, each component's correlation and test, and what loads on the first."""
    heading = (
        f"{cca.solution.model.method.title} of {count(len(cca.x), 'x variable')} with "
        f"{count(len(cca.y), 'y variable')}, from {count(cca.n_samples, 'row')}"
    )
    if cca.given:
        heading += f", controlling for {name_list(cca.given, most=5)}"
    if cca.penalty is not None:
        chosen = "" if cca.penalty_path is None else " chosen by cross-validation"
        heading += f" (penalty {cca.penalty:.3g}{chosen})"
    return "\n".join(
        [
            heading + ".",
            *component_lines(cca),
            cca.test_description,
            f"Largest x loadings on CC1: {_largest(cca.x_loadings['CC1'])}",
            f"Largest y loadings on CC1: {_largest(cca.y_loadings['CC1'])}",
        ]
    )


def component_lines(cca: "CCAResult") -> list[str]:
    """A table of the first components, and how many are significant."""
    lines = ["       correlation  cross-validated   p-value"]
    for row in cca.components.head(_COMPONENTS_SHOWN).itertuples():
        held_out, p_value = _number(row.cross_validated, ".3f"), _number(row.p_value, ".2g")
        lines.append(f"  {row.component:<5}{row.correlation:>11.3f}{held_out:>17}{p_value:>10}")
    if cca.tests["p_value"].notna().any():
        total = count(len(cca.correlations), "component")
        lines.append(f"Significant at {cca.settings.level:g}: {cca.n_significant} of {total}.")
    return lines


def _number(value: float, style: str) -> str:
    if value == 0 and style.endswith("g"):
        return "<1e-300"
    return "-" if np.isnan(value) else format(value, style)


def _largest(loadings: pd.Series) -> str:
    names = loadings.abs().nlargest(_LOADINGS_SHOWN).index
    return ", ".join(f"{name} {loadings[name]:+.2f}" for name in names)
