"""Ways to work a report in the browser, and to read what it shows."""

import base64
import re
import zlib
from xml.etree import ElementTree

import numpy as np

SVG = "{http://www.w3.org/2000/svg}"


def inflated(report):
    """The parts of a report's text that are stored deflated, by name."""
    parts = re.findall(r'data-deflated="(\w+)">(.*?)<', report)
    return {name: zlib.decompress(base64.b64decode(text)) for name, text in parts}


def words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def edge_set(table):
    return {frozenset(pair) for pair in zip(table["source"], table["target"], strict=True)}


def edges_in_view(page):
    return {frozenset(pair) for pair in page.evaluate("explorer.edges()")}


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def place_of(page, name):
    settle(page)
    corner = page.locator("#network").bounding_box()
    offset = page.evaluate("(name) => explorer.nodeOnScreen(name)", name)
    return np.add(offset, [corner["x"], corner["y"]])


def picture(page):
    settle(page)
    return page.evaluate("document.querySelector('#network canvas').toDataURL()")


def click_cell(page, row, column):
    x, y = page.evaluate("(names) => explorer.cellOnScreen(...names)", [row, column])
    page.click("#heatmap-canvas", position={"x": x, "y": y})


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def column(page, table, number):
    return page.locator(f"{table} tbody td:nth-child({number})").all_inner_texts()
