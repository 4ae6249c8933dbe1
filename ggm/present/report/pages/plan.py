"""The report of a plan."""

from ggm.analysis.plan import PlanResult
from ggm.present.charts.axes import chart, padded
from ggm.present.report.page import (
    Element,
    Facts,
    Figure,
    Listing,
    Options,
    Page,
    Paragraph,
    Section,
    SideBySide,
)
from ggm.present.scene.drawing import Drawing
from ggm.present.scene.palette import MUTED, POSITIVE
from ggm.present.text import decimal, percent

_TITLES = {
    "power": "Share of true edges found",
    "weight_recovery": "Correlation with the true weights",
    "strength_recovery": "Correlation with the true strengths",
    "false_share": "Share of found edges that are false",
}
_GUIDE = [
    (
        "A plan is as good as the network that it assumes.",
        "Edges that are half as large need about four times the rows. Try a smaller size too.",
    ),
    (
        "The target is an average.",
        "About half of all studies of the planned size do better, and half do worse.",
    ),
    (
        "Rows are independent people who finish the study.",
        "Recruit more for those who drop out, and for clusters or weights.",
    ),
]


def figure(plan: PlanResult, options: Options) -> Drawing:
    return _curve_chart(plan, next(iter(plan.targets)))


def page(plan: PlanResult, options: Options) -> Page:
    names = [name for name in _TITLES if plan.curve[name].notna().all()]
    facts = [(decimal(plan.expected[name]), _TITLES[name].lower()) for name in names]
    charts = [Figure(name, _curve_chart(plan, name), "", _TITLES[name]) for name in names]
    text = (
        f"Each point is the mean of {plan.settings.simulations:,} simulated studies, and the band "
        "is its 95% interval. Dashed lines mark the planned size and the target."
    )
    columns = {name: (title, "decimal") for name, title in _TITLES.items()}
    table = plan.curve[["n_samples", *names]]
    curves: list[Element] = [
        Facts([(f"{plan.n_samples:,}", "rows"), *facts]),
        Paragraph(text),
        SideBySide(charts[:2]),
        SideBySide(charts[2:]),
        Listing("curve", table, columns={"n_samples": ("Rows", "whole"), **columns}),
    ]
    edges = Listing("edges", plan.edges, bars=("partial_correlation",))
    return Page(
        kind="Study plan",
        lede=[plan.finding, "The methods paragraph below is written for a preregistration."],
        sections=[
            Section("curves", "What each size would give", curves, "Curves"),
            Section("edges", "The network that was assumed", [edges], "Network"),
        ],
        methods=[plan.preregistration],
        guide=_GUIDE,
    )


def _curve_chart(plan: PlanResult, name: str) -> Drawing:
    sizes, low, high = (plan.curve[n] for n in ("n_samples", f"{name}_low", f"{name}_high"))
    span = (0, max(1.2 * high.max(), 0.1)) if name == "false_share" else (min(low.min(), 0), 1)
    axes = chart(_TITLES[name], (460, 280), padded(sizes.min(), sizes.max()), span)
    axes.x_axis("Rows")
    axes.y_axis(_TITLES[name], decimal if "recovery" in name else percent)
    axes.band(sizes, (plan.curve[name], low, high), POSITIVE)
    axes.vertical(plan.n_samples, MUTED, dashed=True)
    if name in plan.targets:
        axes.horizontal(plan.targets[name], MUTED, dashed=True)
    return axes.drawing
