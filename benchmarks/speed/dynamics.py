"""Networks over time, against one lme4 fit for each variable, which is mlVAR's first step.

Our time is that of `fit_dynamics` from a DataFrame: the checks and all three networks.
"""

import resource
import sys
from functools import partial

import numpy as np

from benchmarks.calibration.dynamics import Study, by_lme4
from benchmarks.harness import best_time, compared, one_thread, print_table


def against_lme4():
    study = Study(100, 60)
    frame = study.draw(np.random.default_rng(0))
    peer = by_lme4(frame, correlated=True) or {}
    ours = best_time(partial(study.fit, frame), repeats=20)
    return "100 x 60 x 6", *compared(ours, peer.get("seconds"))


def at_scale(subjects):
    """The peak is of this whole process, the simulated table included."""
    study = Study(subjects, 200, spread=0.02, size=30)
    seconds = best_time(partial(study.fit, study.draw(np.random.default_rng(0))), 3, budget=10)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return f"{subjects:,} x 200 x 30", seconds, peak / 1e9


def main():
    one_thread()
    size = "Subjects x occasions x variables"
    print_table([size, "ggm (s)", "lme4 (s)", "Ratio"], [against_lme4()])
    print_table([size, "ggm (s)", "Peak memory (GB)"], map(at_scale, (100, 1000)))


if __name__ == "__main__":
    main()
