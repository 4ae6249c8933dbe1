"""The test in a sentence that can go into a paper."""

from ggm.errors import count
from ggm.estimate.correlation.base import Correlation
from ggm.inference.plan import Plan
from ggm.settings import Settings


def describe_test(correlation: Correlation, plan: Plan, settings: Settings) -> str:
    """Which test was used, and why."""
    subject = "partial correlation"
    if plan.few_rows:
        subject += ", estimated without a penalty given the selected neighbours of both variables,"
    elif settings.method != "inverse":
        subject += ", estimated without a penalty,"
    if not plan.robust:
        df = correlation.n_samples - len(correlation.matrix)
        df_text = count(df, "degree of freedom", "degrees of freedom")
        return f"Each {subject} was tested by a t test on {df_text}{_why_t(correlation, settings)}."
    if plan.sandwich:
        test = "a score test with a sandwich variance"
        test += " and an effective sample size" if plan.serial else ""
    else:
        test = "a t test on an effective sample size" if plan.serial else "a nodewise test"
    *others, last = plan.reasons
    reasons = f"{', '.join(others)} and {last}" if others else last
    return f"Each {subject} was tested by {test}, to allow for {reasons}."


def _why_t(correlation: Correlation, settings: Settings) -> str:
    if settings.test == "t" or correlation.scores is None:
        return ", which assumes independent, multivariate normal rows"
    return ", as checks found no departure from normality and no dependence between rows"
