"""Sentences for a methods section, written from the settings that were really used."""

import numpy as np

from ggm.analysis.bootstrap import BootstrapResult
from ggm.analysis.cca import CCAResult
from ggm.analysis.combined import NetworkAnalysis
from ggm.analysis.result import Result
from ggm.core.network import Network
from ggm.core.settings import Settings
from ggm.core.wording import count, name_list
from ggm.data.table import Table
from ggm.inference.corrections import CORRECTIONS
from ggm.network.nodes import node_basis
from ggm.present.report.references import cited
from ggm.present.text import percent

_BLANKS = {
    "listwise": "Rows with a missing value were left out.",
    "pairwise": "Each correlation used the rows that were complete for its pair; the sample size "
    "given is their mean.",
    "em": "Missing values were handled by maximum likelihood (Dempster et al., 1977).",
}
_TRANSFORMS = {
    "transform/centred": "The values were centred log-ratios, and the links that centring "
    "forces on them were removed.",
    **dict.fromkeys(
        ("transform/clr", "transform/counts"),
        "Amounts were analysed as log-ratios of one composition, without the links that a total "
        "forces on its parts; a zero counted as half the least amount.",
    ),
    "transform/log": "Amounts were analysed as logs.",
    "transform/log-cpm": "Counts were analysed as logs of counts per million.",
    "transform/log_shifted": "Amounts were analysed as logs, after adding half the least above 0.",
}


def transform_sentences(result: Result) -> list[str]:
    """What was done to the values as they were read."""
    return [text for code, text in _TRANSFORMS.items() if any(n.code == code for n in result.notes)]


def data_sentences(result: Result, table: Table) -> list[str]:
    """The sample, the kind of correlation and the treatment of blanks."""
    sample = (
        f"{count(len(table.variables), 'variable')} in {count(result.n_samples, 'observation')}"
    )
    if table.values is None:
        return [f"The input was a correlation or covariance matrix of {sample}."]
    sentences = [f"We analysed {sample}, using {result.correlation_words()}."]
    sentences += transform_sentences(result)
    if result.settings.most_variable == len(table.nodes):
        sentences.append(f"Only the {len(table.nodes):,} most variable columns were kept.")
    if np.isnan(table.values.sum()) or any(note.kind == "blanks" for note in result.notes):
        sparing = [str(note) for note in result.notes if note.kind == "neighbour_em"]
        sentences.append(sparing[0] if sparing else _BLANKS[result.settings.missing])
    return sentences


def model_sentence(result: NetworkAnalysis) -> str:
    return cited(
        "A Gaussian graphical model (Lauritzen, 1996), in which each edge is a partial correlation "
        f"given all other variables, was estimated by {result.network.method}.",
        *result.network.papers,
    )


def edge_sentences(result: NetworkAnalysis) -> list[str]:
    """How pairs became edges."""
    settings, network = result.settings, result.network
    sentences = [cited(result.test_description, *(network.tests.papers if network.tests else ()))]
    if network.tests is not None:
        sentences.append(_correction_sentence(settings, len(network.kept)))
        if result.tests_apart and settings.test == "neighbours":
            sentences.append(
                "Neighbours were found by forward selection, so that rate rests on simulation. "
                "Weights and intervals are those of the partial correlations that were tested."
            )
        elif result.tests_apart:
            sentences.append("Weights and intervals are those of the unpenalised estimates.")
    if settings.min_weight:
        sentences.append(f"Edges smaller than {settings.min_weight:g} were dropped.")
    return sentences


def node_sentence(network: Network) -> str:
    return cited(str(node_basis(network)), "Efron, 2010" if network.tests else None)


def network_sentences(result: NetworkAnalysis) -> list[str]:
    """All that follows the data and the model."""
    network = result.network
    sentences = [*map(str, network.steps), *edge_sentences(result), node_sentence(network)]
    if result.nodes["community"].any():
        sentences.append("Communities were found by the Louvain method (Blondel et al., 2008).")
    if result.cca:
        sentences += cca_sentences(result.cca)
    if result.stability:
        sentences += bootstrap_sentences(result.stability)
    return sentences


def cca_sentences(cca: CCAResult) -> list[str]:
    method = cca.settings.method
    controls = f", controlling for {name_list(cca.given)}" if cca.given else ""
    penalty = "" if cca.penalty is None else f" with a penalty of {cca.penalty:.3g}"
    chosen = "" if cca.penalty_path is None else ", chosen by cross-validation"
    fitted = (
        f"Two blocks of {len(cca.x):,} and {len(cca.y):,} variables were related by {method} "
        f"canonical correlation analysis{penalty}{chosen}{controls}."
    )
    return [
        *map(str, cca.steps),
        cited(fitted, cca.solution.problem.method.paper),
        cited(cca.test_description, "Winkler et al., 2020" if cca.settings.permutations else None),
    ]


def _correction_sentence(settings: Settings, pairs: int) -> str:
    correction, level = CORRECTIONS[settings.correction], percent(settings.level)
    if settings.correction == "none":
        return f"Edges were kept at a level of {level}, with no correction for multiple tests."
    return cited(
        f"The {correction.controls} over all {count(pairs, 'pair')} was held at {level} by the "
        f"{correction.name} correction.",
        correction.paper,
    )


def bootstrap_sentences(stability: BootstrapResult) -> list[str]:
    failed = [f"Of these fits, {stability.n_failed:,} failed."] if stability.n_failed else []
    return [
        f"Accuracy was assessed with {count(stability.n_draws, 'bootstrap resample')} of "
        f"{stability.resampled}, and stability with as many case-dropping subsamples, summarised "
        f"by the CS coefficient (Epskamp et al., 2018; seed {stability.settings.seed}).",
        *failed,
    ]
