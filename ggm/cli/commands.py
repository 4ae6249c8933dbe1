"""The commands. Each hands its flags to the public function of the same job."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import ggm
from ggm.cli.options import command_line

if TYPE_CHECKING:
    from ggm.analysis.result import Result

Files = tuple[str, ...]


@command_line("data")
def network(data: Files, **options: Any) -> "Result":
    """Estimate a network, test its edges and write a report."""
    return ggm.fit_network(data, **options)


@command_line("data")
def dynamics(data: Files, **options: Any) -> "Result":
    """Networks over time, from diaries, panels or one series."""
    return ggm.fit_dynamics(data, **options)


@command_line("data")
def cca(data: Files, **options: Any) -> "Result":
    """Canonical correlations between two blocks of columns."""
    return ggm.fit_cca(data, **options)


@command_line("data", "x", "y")
def pair(data: Files, x: str, y: str, **options: Any) -> "Result":
    """Columns X and Y under chosen controls (default: all others)."""
    return ggm.partial_correlation(data, x, y, **options)


@command_line("data")
def compare(data: Files, **options: Any) -> "Result":
    """Test whether groups of rows have the same network."""
    return ggm.compare_networks(data, **options)


@command_line("data")
def plan(data: Files, **options: Any) -> "Result":
    """Find how many rows a study needs, from a pilot as DATA or from a description."""
    return ggm.plan_study(data or None, **options)


@command_line("data")
def check(data: Files, **options: Any) -> "Result":
    """Say what was read, and refuse whatever a network would."""
    return ggm.check(data, **options)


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


@command_line()
def demo() -> "Result":
    """A full report on real data from scikit-learn.

    The data are 442 diabetes patients (Efron, Hastie, Johnstone and Tibshirani 2004).
    """
    from sklearn.datasets import load_diabetes

    from ggm.core.loops import interpreting_at_most

    # Nine variables are not worth the wait for compiling, in the fit or in the report.
    click.get_current_context().with_resource(interpreting_at_most(math.inf))
    frame = load_diabetes(as_frame=True, scaled=False).frame[list(_VARIABLES)]
    frame.columns = [name for name, _ in _VARIABLES.values()]
    groups = dict(_VARIABLES.values())
    network = ggm.fit_network(frame, groups=groups, x="Body", y="Blood", bootstrap=500)
    return replace(network, source=replace(network.source, name="demo: diabetes"))
