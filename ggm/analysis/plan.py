"""How many rows does a study need?"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ggm.analysis.network import NetworkResult, notes_on
from ggm.analysis.result import Result, correction_words
from ggm.core.arrays import pair_ends
from ggm.core.commands import (
    ANALYSIS_OPTIONS,
    DESCRIPTION_OPTIONS,
    PILOT_OPTIONS,
    default_for,
    make_settings,
)
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, name_list, option
from ggm.data.read.sheet import numbered_names
from ggm.data.request import Request
from ggm.data.table import Table
from ggm.estimate.correlation import KINDS
from ggm.models.base import Fit
from ggm.models.gaussian import MAIN, GaussianModel, main_network
from ggm.resample import planning
from ggm.resample.planning import FEWEST_ROWS, OUTCOMES, TARGETS, Curve, Population
from ggm.resample.refit import failure_notes, generator_for

_USUAL_POWER = 0.8
_RESAMPLES = 200
_COVERAGE = 0.95


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PlanResult(Result):
    """With `n_samples` rows, a study of `population` meets the `targets` on average.

    `interval` is the simulation's own uncertainty about that number. `curve` has each outcome's
    mean by size, with its limits. `origin` says where the population came from.
    """

    command = "plan"

    interval: tuple[int, int]
    targets: dict[str, float]
    curve: pd.DataFrame
    population: Population
    origin: Phrase

    @property
    def edges(self) -> pd.DataFrame:
        """The edges that were taken to be true, strongest first."""
        weights, names = self.population.weights, np.array(self.population.nodes, dtype=object)
        order = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
        first, second = pair_ends(order, len(names))
        ends = {"source": names[first], "target": names[second]}
        return pd.DataFrame({**ends, "partial_correlation": weights[order]})

    @property
    def expected(self) -> dict[str, float]:
        """Each outcome at the planned size."""
        at, sizes = np.log(self.n_samples), np.log(self.curve["n_samples"])
        return {name: float(np.interp(at, sizes, self.curve[name])) for name in OUTCOMES}

    @property
    def finding(self) -> str:
        aims = [Phrase(f"plan/{name}", value=value) for name, value in self.targets.items()]
        low, high = self.interval
        return str(Phrase("plan/finding", rows=self.n_samples, aims=aims, low=low, high=high))

    @property
    def preregistration(self) -> str:
        """The plan as a paragraph."""
        settings, population = self.settings, self.population
        sizes = np.abs(self.edges["partial_correlation"])
        sentences = [
            Phrase(
                "plan/network",
                variables=len(population.nodes),
                edges=len(sizes),
                median=sizes.median(),
                origin=self.origin,
            ),
            *_data_phrases(population, settings),
            Phrase(
                "plan/studies",
                each=settings.simulations,
                sizes=len(self.curve),
                seed=settings.seed,
                correlations=_correlations(settings),
                edges=_edge_rule(settings),
            ),
            self.finding,
            Phrase("plan/false", share=self.expected["false_share"]),
        ]
        return " ".join(map(str, sentences))

    def summary(self) -> str:
        table = self.curve[["n_samples", *OUTCOMES]].dropna(axis="columns")
        table.columns = [name.replace("_", " ") for name in ("rows", *table.columns[1:])]
        shown = table.to_string(index=False, float_format="{:.2f}".format)
        return "\n\n".join([self.finding, shown, self.preregistration])

    def contents(self) -> dict[str, Any]:
        names = ("curve", "interval", "targets", "expected", "preregistration", "edges")
        return {name: getattr(self, name) for name in names}


def _data_phrases(population: Population, settings: Settings) -> Iterator[Phrase]:
    if settings.likert:
        yield Phrase("plan/likert", levels=settings.likert)
    elif population.cuts:
        yield Phrase("plan/own_levels", items=len(population.cuts))
    if population.blanks:
        yield Phrase("plan/blanks", share=population.blanks)


def _correlations(settings: Settings) -> str:
    kind = KINDS.get(settings.correlation)
    return kind.title if kind else "the kind of correlation that the data call for"


def _edge_rule(settings: Settings) -> str:
    kept = f"pass their tests {correction_words(settings)}"
    if settings.keep == "selected":
        kept = f"the {'glasso' if settings.method == 'auto' else settings.method} method selects"
    return kept + f", from a size of {settings.min_weight:g}" * bool(settings.min_weight)


def pilot_of(network: NetworkResult, options: Mapping[str, Any]) -> tuple[Table, Settings]:
    """A fitted network's table, and its options as they were asked for, under the new `options`."""
    request = network.source
    if network.name != MAIN or not isinstance(request, Request) or request.command != "network":
        raise InputError("A plan starts from a table, a matrix or a network of their variables.")
    _refuse_options(make_settings("plan", options), PILOT_OPTIONS, "the pilot is already read")
    asked = {name: request.settings[name] for name in (*PILOT_OPTIONS, *ANALYSIS_OPTIONS)}
    settings = make_settings("plan", asked | dict(options))
    source = replace(request, command="plan", settings=settings)
    return replace(network.fitted.table, source=source), settings


def _refuse_options(settings: Settings, names: Iterable[str], reason: str) -> None:
    for name in names:
        if settings[name] is not None:
            raise InputError(f"{option(name)} does not apply: {reason}. Leave it out.")


def plan_for(pilot: Table | None, settings: Settings) -> PlanResult:
    """Simulate from the shrunken network of `pilot`, or else from the one that `settings` give."""
    given = {name: settings[name] for name in TARGETS if settings[name] is not None}
    targets = given or {"power": _USUAL_POWER}
    population, origin, notes = _of_pilot(pilot, settings) if pilot else _described(settings)
    if settings.likert:
        cuts = dict.fromkeys(range(len(population.nodes)), planning.even_cuts(settings.likert))
        population = replace(population, cuts=cuts)
    population = replace(population, blanks=settings.blanks)
    for name, truth in zip(TARGETS[1:], (population.weights, population.strengths), strict=True):
        if name in targets and np.ptp(truth) < 1e-12:
            raise InputError(
                f"{option(name)} does not apply: the true values are all equal. Use `--power`."
            )
    shared = (*ANALYSIS_OPTIONS, "simulations", "seed", "jobs", "scheduler")
    analysis = Settings(**{name: settings[name] for name in shared})
    curve = planning.trace_curve(population, analysis, targets)
    needed = int(np.ceil(curve.rows_for(targets)))
    notes += tuple(failure_notes(curve.failures, curve.each * len(curve.outcomes), "studies"))
    notes += (Note("plan/fewest", rows=FEWEST_ROWS),) * (needed <= FEWEST_ROWS)
    return PlanResult(
        n_samples=needed,
        settings=settings,
        notes=notes,
        source=pilot.source if pilot else Request(name="study", command="plan", settings=settings),
        interval=_interval(curve, targets),
        targets=targets,
        curve=_curve_table(curve),
        population=population,
        origin=origin,
    )


Assumed = tuple[Population, Phrase, tuple[Note, ...]]


def _described(settings: Settings) -> Assumed:
    _refuse_options(settings, PILOT_OPTIONS, "it is for reading a pilot, and there is none")
    size, n_edges, weight = settings.variables, settings.edges, settings.weight
    if not (size and n_edges and weight):
        raise InputError(
            "Give a pilot table or matrix, or describe the network that you expect with all of "
            "`--variables`, `--edges` and `--weight`."
        )
    weights = planning.random_weights(size, n_edges, weight, settings.seed)
    return Population(numbered_names(size), weights), Phrase("plan/described"), ()


def _of_pilot(pilot: Table, settings: Settings) -> Assumed:
    _refuse_options(settings, DESCRIPTION_OPTIONS, "the pilot gives the network")
    if categories := [name for name in pilot.nodes if name in pilot.categories]:
        raise InputError(
            f"A plan cannot simulate the unordered {name_list(categories)}. Leave such columns out "
            f"with {option('exclude', categories)}."
        )
    fit = _pilot_fit(pilot, settings)
    network, rows = main_network(fit), fit.table.select(fit.table.nodes)
    is_latent = not KINDS[network.settings.correlation].of_rows
    items = np.flatnonzero(rows.ordinal & is_latent).tolist()
    cuts = {item: planning.cuts_like(rows.rows("Levels")[:, item]) for item in items}
    notes = notes_on(pilot, network)
    if fit.model.dependence or rows.subject or rows.weights:
        notes += (Note("plan/independent", serious=True),)
    if rows.ordinal.any() and not is_latent:
        notes += (Note("plan/not_latent"),)
    population = Population(network.nodes, planning.shrunk_weights(network), cuts)
    return population, Phrase("plan/pilot", rows=network.n_samples), notes


def _pilot_fit(pilot: Table, settings: Settings) -> Fit:
    """The default network, whose tests say how far to shrink. Items are taken as latent variables,
    since cutting them again will weaken their links again."""
    usual: dict[str, Any] = {name: default_for("network", name) for name in ANALYSIS_OPTIONS}
    settings = replace(settings, **usual)
    if pilot.ordinal.any():
        with suppress(InputError):
            return GaussianModel(replace(settings, correlation="polychoric")).fit(pilot)
    return GaussianModel(settings).fit(pilot)


def _interval(curve: Curve, targets: Mapping[str, float]) -> tuple[int, int]:
    """From resamples of the simulated studies."""
    generator, largest = generator_for(curve.settings.seed, 0), max(curve.outcomes)
    found = [min(curve.resampled(generator).rows_for(targets), largest) for _ in range(_RESAMPLES)]
    low, high = np.ceil(np.quantile(found, [(1 - _COVERAGE) / 2, (1 + _COVERAGE) / 2]))
    return int(low), int(high)


def _curve_table(curve: Curve) -> pd.DataFrame:
    outcomes = np.array(list(curve.outcomes.values()))
    critical = special.stdtrit(curve.each - 1, (1 + _COVERAGE) / 2)
    means = outcomes.mean(axis=1).T
    reaches = critical * outcomes.std(axis=1, ddof=1).T / np.sqrt(curve.each)
    columns: dict[str, Any] = {"n_samples": list(curve.outcomes)}
    for name, mean, reach in zip(OUTCOMES, means, reaches, strict=True):
        low, high = np.clip([mean - reach, mean + reach], 0, 1)
        columns |= {name: mean, f"{name}_low": np.minimum(low, mean), f"{name}_high": high}
    return pd.DataFrame(columns)
