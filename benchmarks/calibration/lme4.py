"""The temporal network of mlVAR's model, by lme4 with orthogonal random slopes and z tests."""

from functools import partial

import numpy as np
from scipy import special

from benchmarks.calibration.cells import LEVEL, Cell
from benchmarks.calibration.dynamics import POWER_STUDIES, arrows, by_lme4
from ggm.inference.corrections import adjust


def one_set(study, generator):
    peer = by_lme4(study.draw(generator), correlated=False)
    if peer is None:
        raise FileNotFoundError("lme4")
    return arrows(study, adjust(2 * special.ndtr(-np.abs(peer["t"].ravel())), "holm") <= LEVEL)


CELLS = [
    Cell(str(study), partial(one_set, study), max(40, 3600 // study.subjects))
    for study in POWER_STUDIES
]
