"""Sentences for a methods section, written from the settings that were really used."""

from typing import TYPE_CHECKING

import numpy as np

from ggm.errors import count
from ggm.inference.corrections import CORRECTIONS
from ggm.inference.plan import Plan
from ggm.present.report.references import cited
from ggm.present.text import percent
from ggm.result import Result
from ggm.settings import Settings

if TYPE_CHECKING:
    from ggm.canonical.result import CCAResult
    from ggm.data.table import Table
    from ggm.network.result import NetworkResult
    from ggm.resample.bootstrap import BootstrapResult

_CORRELATIONS = {
    "pearson": "Pearson correlations",
    "spearman": "Spearman rank correlations",
    "npn": "correlations of normal scores (the nonparanormal; Liu et al., 2009)",
    "polychoric": "polychoric correlations for ordinal variables (Olsson, 1979), and polyserial "
    "or Pearson correlations for any others",
}
_BLANKS = {
    "listwise": "Rows with a missing value were left out.",
    "pairwise": "Each correlation used the rows that were complete for its pair; the sample size "
    "given is their mean.",
    "em": "Missing values were handled by maximum likelihood (Dempster et al., 1977).",
}
_PAPERS = {
    "glasso": "Friedman et al., 2008",
    "shrinkage": "Schäfer & Strimmer, 2005",
    "bh": "Benjamini & Hochberg, 1995",
    "by": "Benjamini & Yekutieli, 2001",
    "holm": "Holm, 1979",
    "classical": "Hotelling, 1936",
    "ridge": "Vinod, 1976",
    "sparse": "Witten et al., 2009",
}


def data_sentences(result: Result, table: "Table") -> list[str]:
    """The sample, the kind of correlation and the treatment of blanks."""
    sample = (
        f"{count(len(table.variables), 'variable')} in {count(result.n_samples, 'observation')}"
    )
    if table.values is None:
        return [f"The input was a correlation or covariance matrix of {sample}."]
    settings = result.settings
    sentences = [f"We analysed {sample}, using {_CORRELATIONS[settings.correlation]}."]
    if np.isnan(table.values.sum()) or any(note.kind == "blanks" for note in result.notes):
        sentences.append(_BLANKS[settings.missing])
    return sentences


def model_sentence(network: "NetworkResult") -> str:
    settings = network.settings
    by_ebic = network.fit.precision.path is not None and "ebic" in network.fit.precision.path
    return cited(
        "A Gaussian graphical model (Lauritzen, 1996), in which each edge is a partial correlation "
        f"given all other variables, was estimated by {network.fit.precision.description}.",
        _PAPERS.get(settings.method),
        "Foygel & Drton, 2010" if by_ebic else None,
    )


def edge_sentences(network: "NetworkResult") -> list[str]:
    """How pairs became edges."""
    settings, fit = network.settings, network.fit
    sentences = [described_test(network.test_description, fit.plan)]
    if fit.tests is not None:
        sentences.append(_correction_sentence(settings, len(fit.kept)))
        if settings.method != "inverse":
            sentences.append("Weights and intervals are those of the unpenalised estimates.")
    if settings.min_weight:
        sentences.append(f"Edges smaller than {settings.min_weight:g} were dropped.")
    return sentences


def network_sentences(network: "NetworkResult") -> list[str]:
    sentences = [
        *data_sentences(network, network.table),
        model_sentence(network),
        *edge_sentences(network),
    ]
    if network.fit.kept.any():
        sentences.append("Communities were found by the Louvain method (Blondel et al., 2008).")
    if network.cca:
        sentences += cca_sentences(network.cca)
    if network.stability:
        sentences += _bootstrap_sentences(network.stability)
    return sentences


def cca_sentences(cca: "CCAResult") -> list[str]:
    method = cca.settings.method
    controls = f", controlling for {count(len(cca.given), 'variable')}" if cca.given else ""
    penalty = "" if cca.penalty is None else f" with a penalty of {cca.penalty:.3g}"
    chosen = "" if cca.penalty_path is None else ", chosen by cross-validation"
    fitted = (
        f"Two blocks of {len(cca.x):,} and {len(cca.y):,} variables were related by {method} "
        f"canonical correlation analysis{penalty}{chosen}{controls}."
    )
    return [
        cited(fitted, _PAPERS[method]),
        cited(cca.test_description, "Winkler et al., 2020" if cca.settings.permutations else None),
    ]


def _correction_sentence(settings: Settings, pairs: int) -> str:
    correction, level = CORRECTIONS[settings.correction], percent(settings.level)
    if settings.correction == "none":
        return f"Edges were kept at a level of {level}, with no correction for multiple tests."
    return cited(
        f"The {correction.controls} over all {count(pairs, 'pair')} was held at {level} by the "
        f"{correction.name} correction.",
        _PAPERS.get(settings.correction),
    )


def described_test(description: str, plan: Plan | None) -> str:
    """The description, with the papers behind what the plan allowed for."""
    if plan is None:
        return description
    applies = {
        "Mardia, 1970": any("heavy tails" in reason for reason in plan.reasons),
        "White, 1980": plan.sandwich and not plan.cluster,
        "Liang & Zeger, 1986": plan.cluster,
        "Bartlett, 1935": plan.serial,
        "Liu, 2013": plan.few_rows,
    }
    return cited(description, *(paper for paper, used in applies.items() if used))


def _bootstrap_sentences(stability: "BootstrapResult") -> list[str]:
    failed = [f"Of these fits, {stability.n_failed:,} failed."] if stability.n_failed else []
    return [
        f"Accuracy was assessed with {count(stability.n_draws, 'bootstrap resample')} of "
        f"{stability.resampled}, and stability with as many case-dropping subsamples, summarised "
        f"by the CS coefficient (Epskamp et al., 2018; seed {stability.settings.seed}).",
        *failed,
    ]
