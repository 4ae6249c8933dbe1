"""The commands. Each hands its flags to the public function of the same job."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ggm
from ggm.cli.options import command_line
from ggm.cli.output import Output, report_name, run

if TYPE_CHECKING:
    from ggm.analysis.result import Result

Files = tuple[str, ...]
Keywords = dict[str, Any]


@command_line("network", "data")
def network(data: Files, output: Output, options: Keywords) -> None:
    """Estimate a network, test its edges and write a report."""
    run("network", lambda: ggm.fit_network(data, **options), output, report_name(data))


@command_line("dynamics", "data")
def dynamics(data: Files, output: Output, options: Keywords) -> None:
    """Networks over time, from diaries, panels or one series."""
    report = report_name(data, "dynamics")
    run("dynamics", lambda: ggm.fit_dynamics(data, **options), output, report)


@command_line("cca", "data")
def cca(data: Files, output: Output, options: Keywords) -> None:
    """Canonical correlations between two blocks of columns."""
    run("cca", lambda: ggm.fit_cca(data, **options), output, report_name(data, "cca"))


@command_line("pair", "data", "x", "y")
def pair(data: Files, x: str, y: str, output: Output, options: Keywords) -> None:
    """Columns X and Y under chosen controls (default: all others)."""
    report = report_name(data, "pair")
    run("pair", lambda: ggm.partial_correlation(data, x, y, **options), output, report)


@command_line("compare", "data")
def compare(data: Files, output: Output, options: Keywords) -> None:
    """Test whether groups of rows have the same network."""
    report = report_name(data, "compare")
    run("compare", lambda: ggm.compare_networks(data, **options), output, report)


@command_line("plan", "data")
def plan(data: Files, output: Output, options: Keywords) -> None:
    """Find how many rows a study needs, from a pilot as DATA or from a description."""
    report = report_name(data or ["study"], "plan")
    run("plan", lambda: ggm.plan_study(data or None, **options), output, report)


@command_line("check", "data")
def check(data: Files, output: Output, options: Keywords) -> None:
    """Say what was read, and refuse whatever a network would."""
    run("check", lambda: ggm.check(data, **options), output, None)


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
def demo(output: Output, options: Keywords) -> None:
    """A full report on real data from scikit-learn.

    The data are 442 diabetes patients (Efron, Hastie, Johnstone and Tibshirani 2004).
    """
    from ggm.core.loops import interpreting_at_most

    with interpreting_at_most(math.inf):  # nine variables are not worth the wait for compiling
        run("network", _diabetes_network, output, report_name(["demo"]))


def _diabetes_network() -> "Result":
    from sklearn.datasets import load_diabetes

    frame = load_diabetes(as_frame=True, scaled=False).frame[list(_VARIABLES)]
    frame.columns = [name for name, _ in _VARIABLES.values()]
    groups = dict(_VARIABLES.values())
    network = ggm.fit_network(frame, groups=groups, x="Body", y="Blood", bootstrap=500)
    return replace(network, source=replace(network.source, name="demo: diabetes"))
