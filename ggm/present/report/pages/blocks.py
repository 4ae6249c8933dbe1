"""The report of a network of groups: that of any network, with what carries each edge."""

from dataclasses import replace

from ggm.analysis.blocks import BlockAnalysis
from ggm.core.wording import count
from ggm.present.report import methods
from ggm.present.report.page import Listing, Options, Page, Paragraph, Section
from ggm.present.report.pages import guide, network
from ggm.present.report.references import cited
from ggm.present.text import percent

figure = network.figure

_CANONICAL = (
    "An edge is a partial canonical correlation.",
    "It is the strongest correlation between a weighted sum of one group's variables and one of "
    "the other's, with all other groups held constant. It has no sign; the loadings have.",
)


def page(result: BlockAnalysis, options: Options) -> Page:
    usual, items, tests = network.page(result, options), result.items, result.network.tests
    assert tests is not None
    opening = (
        f"A network of {len(result.variables):,} nodes that hold {len(items.variables):,} "
        f"variables, from {count(result.n_samples, 'row')}: a line joins two groups that stay "
        "related when all the others are held constant. Pick one to see what carries it."
    )
    model = cited(
        f"Each group of variables was one node, and edges were {result.network.method}.",
        *result.network.papers,
    )
    return replace(
        usual,
        kind="Network of groups",
        lede=[opening, *usual.lede[1:]],
        edge_text=(
            f"Edges are {result.network.method}. Between groups of typical size, one of "
            f"{tests.detectable:.2g} would be found with 80% power. Lower and upper are the limits "
            f"of conservative {percent(1 - result.settings.level)} intervals."
        ),
        sections=[*[_carriers(result)] * bool(len(result.edges)), *usual.sections],
        methods=[
            *methods.data_sentences(items, items.table),
            model,
            *methods.network_sentences(result),
        ],
        labels={**items.network.labels, **usual.labels},
        guide=[_CANONICAL, *(point for point in usual.guide if point != guide.PARTIAL)],
    )


def _carriers(result: BlockAnalysis) -> Section:
    text = (
        "A loading is a variable's correlation with its own group's weighted sum, given the other "
        "groups. Across an edge, variables whose loadings have the same sign rise together. The "
        "edges between single variables are those of the variables' own network."
    )
    ends = ("source", "target")
    titles = dict.fromkeys(ends, ("Node", "text")) | {"loading": ("Loading", "signed")}
    titles |= dict.fromkeys(
        ("variable", "source_variable", "target_variable"), ("Variable", "name")
    )
    loadings = result.loadings.drop(columns="canonical_correlation")
    edges = result.item_edges.drop(columns=["status", "p_value", "regularised"], errors="ignore")
    tables = [
        Listing("loadings", loadings, ends, (), "Loadings", titles),
        Listing("item-edges", edges, ends, (), "Edges between single variables", titles),
    ]
    return Section("carriers", "What carries the edges", [Paragraph(text), *tables], "Loadings")
