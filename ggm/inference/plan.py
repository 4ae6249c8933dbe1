"""Choose the test that is valid for a sample."""

from dataclasses import dataclass

from ggm.estimate.correlation.base import Correlation
from ggm.notes import Note
from ggm.settings import Settings


@dataclass(frozen=True)
class Plan:
    """What a test has to allow for. Resampling holds it fixed.

    `reasons` say why the test is `robust` ("heavy tails or outliers"). Rows are clustered by the
    table's key named `cluster`, or else depend on their neighbours if `serial`.
    """

    robust: bool = False
    serial: bool = False
    cluster: str | None = None
    reasons: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()


def choose_test(correlation: Correlation, settings: Settings) -> Plan:
    """Look at the sample, unless the user has chosen."""
    return Plan()
