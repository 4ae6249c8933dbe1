"""The multilevel vector autoregression of order 1."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ggm.core.errors import ConvergenceError, InputError
from ggm.core.network import STATUSES, Pairs
from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, name_list, option
from ggm.data.table import Table
from ggm.estimate.adjustment import Adjustment
from ggm.estimate.correlation.base import standardise
from ggm.inference.dependence import Dependence
from ggm.inference.plan import Plan
from ggm.models.base import Fit, Model
from ggm.models.dynamics import slopes as effects
from ggm.models.dynamics.coarse import any_coarse
from ggm.models.dynamics.contemporaneous import residual_correlation
from ggm.models.dynamics.design import (
    FEWEST_SUBJECTS,
    Design,
    choose_design,
    lag,
    margins,
    node_values,
    scored,
)
from ggm.models.dynamics.differences import Differences, compare_subjects
from ggm.models.dynamics.pairs import Lagged, centred, later_rows, subjects_of
from ggm.models.dynamics.temporal import TemporalNetwork, assess_slopes
from ggm.models.gaussian import gaussian_network
from ggm.models.kinds import with_kind
from ggm.models.rows import SHORTEST_RUN, Plain

TEMPORAL, CONTEMPORANEOUS = "temporal", "contemporaneous"
# Series of more pairs than this are no panel, whatever stops their fit.
_LONGEST_PANEL = 10
_SHORT_SERIES = 20
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class DynamicsModel(Model):
    """`plan` is that of the contemporaneous network, and `subject` names the units to resample."""

    design: Design | None = None
    subject: str | None = None

    @property
    def dependence(self) -> Dependence:
        if self.design and self.design.over_subjects:
            return Dependence(cluster=self.subject)
        return Dependence(serial=True, shortest_run=SHORTEST_RUN)

    def fit(self, table: Table) -> Fit:
        if self.design:
            return self._fit(table, scored(table, self.settings.correlation), self.design)
        _refuse_categories(table)
        settings = _with_margins(table, self.settings)
        model = replace(
            self, settings=settings, subject=table.subject.name if table.subject else None
        )
        scores, latent = scored(table, settings.correlation), settings.correlation == "latent"
        design = choose_design(scores, latent=latent)
        later = later_rows(table)
        if design.over_subjects and len(later) < _LONGEST_PANEL * len(
            set(subjects_of(table)[later])
        ):
            with suppress(ConvergenceError):
                return model._fit(table, scores, design)
            design = choose_design(scores, latent=latent, may_separate=False)
        return model._fit(table, scores, design)

    def _fit(self, table: Table, scores: Table, design: Design) -> Fit:
        settings, differences, variation = self.settings, None, None
        with stage("Estimating lagged effects"):
            lagged, later, design = lag(scores, design)
            if design.over_subjects:
                estimate = effects.solve(lagged)
                differences, variation = compare_subjects(lagged, estimate)
                try:
                    estimate = effects.solve(lagged, variation) if variation else estimate
                except ConvergenceError:  # barely settled, so the bias is small beside the errors
                    variation = None
                slopes = effects.over_subjects(lagged, estimate, variation)
            else:
                slopes = effects.over_occasions(lagged, effects.correct_twice(lagged))
        temporal = _temporal(table, lagged, slopes, differences, design, settings)
        if n_wild := np.isnan(scores.rows("A lag")).sum() - np.isnan(table.rows("A lag")).sum():
            temporal = replace(temporal, notes=(*temporal.notes, Note("wild", number=int(n_wild))))
        used = scores.without(table.given).take(later)
        used = replace(used, possible_clusters=(), time=None, categories={})
        plan, departures = self.plan, _departures(used, design)
        if design.over_subjects:
            used = replace(
                used, cluster=used.subject, subject=used.subject if design.within else None
            )
            units = Phrase("of/subjects", subjects=len(lagged.sizes))
            plan = Plan().by_sandwich(units, dependence=Dependence(cluster=self.subject))
        correlation = residual_correlation(used, lagged, slopes, variation, departures)
        plain = Plain(
            used,
            correlation,
            Adjustment(),
            replace(settings, correlation=margins(settings.correlation)),
        )
        contemporaneous, plan = gaussian_network(plain, plan)
        contemporaneous = replace(contemporaneous, steps=(Phrase("done/contemporaneous"),))
        rows = centred(node_values(scores), subjects_of(table) * design.within)
        return Fit(
            replace(self, design=design, plan=plan),
            table,
            {TEMPORAL: temporal, CONTEMPORANEOUS: contemporaneous},
            standardise(rows, table.nodes)[0],
        )


def _temporal(
    table: Table,
    lagged: Lagged,
    slopes: effects.Slopes,
    differences: Differences | None,
    design: Design,
    settings: Settings,
) -> TemporalNetwork:
    units = "subjects" if design.over_subjects else "occasions"
    tests = assess_slopes(slopes, settings, Phrase(f"tested/lagged/{units}"))
    total = lagged.sums.sum(axis=0)
    left = effects.residual_sums(total, slopes.estimate)[1].diagonal()
    done = {
        f"done/lagged/{'trend' if design.within else 'waves'}": design.trend
        and {"degree": design.trend},
        "done/lagged/cycle": design.cycle and {"degree": design.cycle},
        "done/lagged/wild": settings.correlation == "student" and {"size": lagged.size},
        "done/lagged/given": table.given and {"names": table.given},
        "done/lagged/latent": design.latent and {"size": lagged.size},
    }
    present = tests.status == STATUSES.index("present")
    return TemporalNetwork(
        nodes=table.nodes,
        pairs=Pairs(lagged.size, directed=True),
        estimate=tests.estimate,
        kept=present & (np.abs(tests.estimate) >= settings.min_weight),
        tests=tests,
        n_samples=len(lagged.rows),
        settings=settings,
        method=str(Phrase("lagged/within" if design.within else "lagged/panel")),
        papers=("Nickell, 1981", "Breitung et al., 2022", "Pope, 1990") * design.within,
        steps=tuple(Phrase(code, **facts) for code, facts in done.items() if facts),
        groups=table.groups,
        labels=table.labels,
        notes=tuple(_notes(design, len(lagged.sizes))),
        within=design.within,
        n_subjects=len(lagged.sizes),
        r_squared=np.clip(1 - left / total.diagonal()[lagged.size :], 0.0, 1.0),
        differences=differences,
    )


def _notes(design: Design, n_subjects: int) -> Iterator[Note]:
    if not design.within:
        yield Note("panel", serious=True)
    if not design.over_subjects and n_subjects > 1:
        yield Note("few_subjects", subjects=n_subjects, least=FEWEST_SUBJECTS)
    if 0 < design.latent < _NEARLY_ALL:
        yield Note("coarse_in_part", share=design.latent)


def _with_margins(table: Table, settings: Settings) -> Settings:
    """`settings` with the kind of correlation chosen."""
    kind, nodes = settings.correlation, table.select(table.nodes)
    if kind == "auto":
        if not nodes.ordinal.any():
            plain = replace(settings, time="none")
            kind = with_kind([table], plain).correlation
            # Removing the mean of a short series spreads a wild cell over it, which looks like
            # skew.
            if kind == "copula" and np.median(np.bincount(subjects_of(table))) < _SHORT_SERIES:
                pooled = with_kind([replace(table, subject=None)], plain).correlation
                kind = pooled if pooled == "student" else kind
        if kind != "pearson" and any_coarse(nodes.rows("A lag")):
            kind = "latent"
        elif kind not in ("pearson", "student"):
            kind = "npn"
    return replace(settings, correlation=kind, method="inverse", missing="pairwise")


def _departures(table: Table, design: Design) -> tuple[Phrase, ...]:
    found = {"of/latent_answers": design.latent, "of/blank_items": np.isnan(table.rows("")).any()}
    return tuple(Phrase(code) for code, applies in found.items() if applies)


def _refuse_categories(table: Table) -> None:
    if names := [name for name in table.nodes if len(table.categories.get(name, ())) > 2]:
        raise InputError(
            f"An unordered category has no lagged effect: {name_list(names)}. Control for it with "
            f"{option('given', [*table.given, *names])}, or leave it out with `--exclude`."
        )
