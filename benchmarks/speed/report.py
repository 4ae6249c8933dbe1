"""The report: its size, the time to write and to draw it, and how fast it follows the slider.

Run `python -m benchmarks.speed.report`. It needs Chromium on PATH.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright
from scipy import sparse

import ggm
from benchmarks.harness import SHARED, best_time, compared, one_thread, print_table
from ggm.analysis.combined import GaussianAnalysis
from ggm.core.network import Pairs
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.placement import build_scene

_DRAWN = """() => new Promise((done) => {
  const look = () => document.documentElement.dataset.ready
    ? requestAnimationFrame(() => setTimeout(() => done(performance.now())))
    : setTimeout(look, 2);
  look();
})"""
# From moving the slider until the next frame has been painted, at the worst of several places.
_SLIDER = """async () => {
  const slider = document.querySelector("#minimum");
  let worst = 0;
  for (const share of [0.2, 0.5, 0.9, 0.1, 0]) {
    const start = performance.now();
    slider.value = share * slider.max;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    document.querySelector("#network canvas").getContext("2d").getImageData(0, 0, 1, 1);
    worst = Math.max(worst, performance.now() - start);
  }
  return worst;
}"""


def clustered_edges(size: int, per_node: int = 2) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Random edges inside clusters of about sqrt(5 size) nodes, and each node's cluster."""
    generator = np.random.default_rng(size)
    members = int((5 * size) ** 0.5)
    first = np.repeat(np.arange(size), per_node)
    second = first // members * members + generator.integers(members, size=len(first))
    keep = (first != second) & (second < size)
    return first[keep], second[keep], np.arange(size) // members


def clustered_network(size: int) -> GaussianAnalysis:
    """A fit to simulated rows with that structure."""
    first, second, _ = clustered_edges(size)
    links = sparse.coo_array((np.full(len(first), 0.2), (first, second)), shape=(size, size))
    rows = np.random.default_rng(0).normal(size=(size + 2500, size))
    return ggm.fit_network(rows + rows @ links.tocsr(), test="t", method="inverse")


def visit(browser: Browser, path: Path) -> tuple[float, float]:
    """Seconds until the report is drawn in a fresh context, and milliseconds for the slider."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.goto(path.as_uri(), wait_until="commit")
        return page.evaluate(_DRAWN) / 1000, page.evaluate(_SLIDER)


def page_rows(browser: Browser, folder: Path) -> Iterator[tuple]:
    data = SHARED / "data"
    problems = {
        "bfi": lambda: ggm.fit_network(
            data / "bfi.csv", columns="A1..O5", groups=data / "bfi_groups.csv"
        ),
        "1,000 nodes": lambda: clustered_network(1000),
        "5,000 nodes": lambda: clustered_network(5000),
    }
    for name, fit in problems.items():
        network, path = fit(), folder / "report.html"
        _ = network.nodes
        written = best_time(lambda network=network, path=path: network.report(path), repeats=2)
        drawn, slider = np.min([visit(browser, path) for _ in range(3)], axis=0).tolist()
        yield name, len(network.edges), path.stat().st_size / 1e6, written, drawn, slider


def layout_rows() -> Iterator[tuple]:
    import networkx as nx

    for size in (100, 1000, 5000, 10_000):
        first, second, cluster = clustered_edges(size)
        names = tuple(f"V{node}" for node in range(size))
        diagram = Diagram(
            **dict.fromkeys(("names", "labels"), names),
            **dict.fromkeys(("community", "group"), cluster),
            first=first,
            second=second,
            weight=np.full(len(first), 0.2),
            group_names=tuple(map(str, np.unique(cluster))),
            grouping="Groups",
            doubtful=np.zeros(len(first), bool),
            pairs=Pairs(size),
        )
        graph = nx.from_pandas_edgelist(pd.DataFrame({"source": first, "target": second}))
        ours = best_time(lambda diagram=diagram: build_scene(diagram), repeats=2)
        peer = best_time(lambda graph=graph: nx.spring_layout(graph), 2) if size <= 1000 else None
        yield f"{size:,}", *compared(ours, peer)


def main() -> None:
    one_thread()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        print_table(["Nodes", "Layout (s)", "networkx (s)", "Times faster"], layout_rows())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        header = ["Report", "Edges", "MB", "Written (s)", "Drawn (s)", "Slider (ms)"]
        print_table(header, page_rows(browser, folder))


if __name__ == "__main__":
    main()
