"""The link between two blocks of a network's nodes."""

from collections.abc import Iterable
from dataclasses import replace

from ggm.analysis.cca import CCAResult
from ggm.analysis.link import BlockLink
from ggm.core.wording import count
from ggm.present.charts.legend import footnoted
from ggm.present.report.page import (
    Element,
    Figure,
    Listing,
    Options,
    Page,
    Paragraph,
    Section,
    Tabs,
    nested,
)
from ggm.present.report.pages import cca as cca_page
from ggm.present.scene.drawing import Drawing
from ggm.present.scope import scope_of


def figure(link: BlockLink, options: Options) -> Drawing:
    return footnoted(cca_page.figure(link.cca, options), scope_of(link.cca))


def page(link: BlockLink, options: Options) -> Page:
    page = cca_page.page(link.cca, options)
    _name_controls(page.every(Figure), link.cca)
    return replace(page, sections=[*page.sections, Section("edges", "Edges", [_edges(link)])])


def link_section(link: BlockLink, options: Options, alone: CCAResult) -> Section:
    """The blocks by themselves and given every other node, and the edges between them."""
    elements = _analysis(alone, "cca", options)
    if link.cca.given:
        given = f"Given {count(len(link.cca.given), 'other node')}"
        panels = {"The blocks alone": elements, given: _analysis(link.cca, "link", options)}
        elements = [Tabs("Controls", panels)]
    return Section("blocks", "The link between the blocks", [*elements, _edges(link)], "CCA")


def _analysis(cca: CCAResult, name: str, options: Options) -> list[Element]:
    components = cca_page.component_choice(cca, name, options)
    _name_controls(nested([components]), cca)
    table = replace(cca_page.component_table(cca, f"{name}-components"), scope=scope_of(cca))
    return [Paragraph(" ".join(cca_page.findings(cca))), components, table]


def _name_controls(elements: Iterable[Element], cca: CCAResult) -> None:
    """The scope of a network does not say what a CCA within it holds constant."""
    for element in elements:
        if isinstance(element, Figure):
            footnoted(element.drawing, scope_of(cca))


def _edges(link: BlockLink) -> Element:
    if link.edges.empty:
        return Paragraph("No single edge joins the two blocks.")
    edges = link.edges.drop(columns=["status", "p_value"])
    titles = {"source": ("Block X", "text"), "target": ("Block Y", "text")}
    keys, bars = ("source", "target"), ("partial_correlation",)
    return Listing("block-edges", edges, keys, bars, "The edges that carry the link", titles)
