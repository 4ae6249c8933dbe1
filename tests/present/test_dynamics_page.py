"""The report of networks over time, in a browser."""

import json

import numpy as np

from benchmarks.calibration.dynamics import Study


def test_one_selection_runs_through_all_three_networks(show):
    study = Study(80, 30, effect=0.3)
    page = show(study.fit(study.draw(np.random.default_rng(0))))

    def picked_after(key):
        marks = page.locator("[data-name=temporal] [data-key]").all()
        mark = next(mark for mark in marks if json.loads(mark.get_attribute("data-key")) == key)
        mark.dispatch_event("click")
        found = page.evaluate(
            """[...document.querySelectorAll("figure .picked")].map(
                (mark) => [mark.closest("figure").dataset.name, ...JSON.parse(mark.dataset.key)])"""
        )
        return set(map(tuple, found))

    picked = picked_after(["v0", "v1"])
    assert {("temporal", "v0", "v1"), ("contemporaneous", "v0", "v1"), ("between", "v0")} <= picked
    assert ("temporal", "v0", "v0") not in picked
    assert {mark for mark in picked_after(["v0", "v0"]) if len(mark) == 3} == {
        ("temporal", "v0", "v0")
    }
