"""Fixtures that reach the shared data, and the rule that CI allows no skip."""

import json
import os
import signal
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

# A shell starts background jobs with Ctrl-C ignored, and the tests that send it need it to work.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of data sets, reference answers and hard inputs beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the data and reference answers in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    """`reference("marks.ppcor")` is that stored answer."""
    return lambda name: json.loads((shared / "reference" / f"{name}.json").read_text("utf-8"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped in CI: {report.longrepr}"
    return report
