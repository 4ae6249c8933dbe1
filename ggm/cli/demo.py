"""`ggm demo`"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ggm
from ggm.cli.options import command_line
from ggm.cli.output import Output, report_name, run

if TYPE_CHECKING:
    from ggm.result import Result

# Total cholesterol (s1) and its ratio to HDL (s4) are left out: the other lipids determine them.
_VARIABLES = {
    "age": ("Age", "Body"),
    "sex": ("Sex", "Body"),
    "bmi": ("Body mass index", "Body"),
    "bp": ("Blood pressure", "Body"),
    "s2": ("LDL", "Blood"),
    "s3": ("HDL", "Blood"),
    "s5": ("Triglycerides", "Blood"),
    "s6": ("Blood sugar", "Blood"),
    "target": ("Progression", "Outcome"),
}


@command_line("demo")
def command(output: Output, options: dict[str, Any]) -> None:
    """A full report on real data from scikit-learn.

    The data are 442 diabetes patients (Efron, Hastie, Johnstone and Tibshirani 2004).
    """
    from ggm.loops import interpreting_at_most

    with interpreting_at_most(math.inf):  # nine variables are not worth the wait for compiling
        run("network", _diabetes_network, output, report_name("demo"))


def _diabetes_network() -> "Result":
    from sklearn.datasets import load_diabetes

    frame = load_diabetes(as_frame=True, scaled=False).frame[list(_VARIABLES)]
    frame.columns = [name for name, _ in _VARIABLES.values()]
    groups = dict(_VARIABLES.values())
    network = ggm.fit_network(frame, groups=groups, x="Body", y="Blood", bootstrap=500)
    return replace(network, source=replace(network.source, name="demo: diabetes"))
