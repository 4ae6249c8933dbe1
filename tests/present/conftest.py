"""Simulated results of every kind, and a browser that fails a test on any request or error."""

import shutil

import numpy as np
import pandas as pd
import pytest

import ggm

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
AWKWARD = [
    "</script><img src=x onerror=alert(1)>",
    '=HYPERLINK("x")',
    "a,b",
    "睡眠质量",
    "$x_1$ & 'y'; echo",
    "how often did you wake up during the night in the last two weeks",
]


def factor_frame(n_rows=400, n_factors=3, per_factor=4, seed=0):
    """Items a1, a2, ..., b1, ... that load on correlated factors, one item of each in reverse."""
    generator = np.random.default_rng(seed)
    factors = generator.normal(size=(n_rows, n_factors)) + 0.7 * generator.normal(size=(n_rows, 1))
    loadings = np.tile([*np.linspace(1, 0.5, per_factor - 1), -0.7], n_factors)
    values = factors.repeat(per_factor, axis=1) * loadings
    values += generator.normal(size=values.shape)
    names = [f"{chr(97 + f)}{item + 1}" for f in range(n_factors) for item in range(per_factor)]
    return pd.DataFrame(values, columns=names)


@pytest.fixture(scope="session")
def make_frame():
    return factor_frame


@pytest.fixture(scope="session")
def frame():
    return factor_frame()


@pytest.fixture(scope="session")
def network(frame):
    return ggm.fit_network(frame, groups={name: name[0].upper() for name in frame})


@pytest.fixture(scope="session")
def awkward_frame():
    return factor_frame(n_factors=2, per_factor=3).set_axis(AWKWARD, axis="columns")


@pytest.fixture(scope="session")
def awkward(awkward_frame):
    return ggm.fit_network(awkward_frame, x=AWKWARD[:3], y=AWKWARD[3:])


@pytest.fixture(scope="session")
def results(frame, network):
    """One result of each kind, by name."""
    linked = ggm.fit_network(frame, x="a*", y="b*", method="glasso")
    halves = frame.assign(half=np.repeat(["early", "late"], len(frame) // 2))
    halves.loc[halves["half"] == "late", "c1"] += 1.5 * frame["a1"]
    return {
        "network": network,
        "linked": linked,
        "link": linked.link,
        "selected": ggm.fit_network(frame, keep="selected", penalty=0.1),
        "empty": ggm.fit_network(np.random.default_rng(1).normal(size=(60, 5)), level=1e-6),
        "matrix": ggm.fit_network(frame.corr(), n=400, x="a*", y="b*"),
        "bootstrap": network.bootstrap(40),
        "cca": ggm.fit_cca(frame, x="a*", y="b*", given="c1"),
        "ridge": ggm.fit_cca(frame, x="a*", y="b*", method="ridge"),
        "pair": ggm.partial_correlation(frame, "a1", "b1"),
        "compare": ggm.compare_networks(halves, by="half", permutations=40),
        "check": ggm.check(frame.mask(frame > 3.5)),
    }


@pytest.fixture(scope="session")
def other_models(frame):
    """Results of the models that are not one network of variables."""
    series = frame.iloc[:, :4] + 0.5 * frame.iloc[:, 1:5].shift(fill_value=0).to_numpy()
    groups = {name: name[0].upper() for name in frame}
    return {
        "dynamics": ggm.fit_dynamics(series),
        "blocks": ggm.fit_network(frame, groups=groups, nodes="groups"),
        "plan": ggm.plan_study(variables=4, edges=2, weight=0.3, simulations=10),
    }


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH to open reports")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """`show(result)` opens its report offline. Keywords go to `report`, `device` to the page."""
    faults, contexts = [], []

    def open_report(result, device=None, **options):
        address = result.report(tmp_path / f"report-{len(contexts)}.html", **options).as_uri()
        settings = {"viewport": {"width": 1400, "height": 900}, **(device or {})}
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        own = (address, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: said.type != "error" or faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        page.wait_for_selector("html[data-ready]")
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []
