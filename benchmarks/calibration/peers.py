"""The true and false edges of GeneNet, huge and qgraph, on the data sets of the study "known".

Each runs with its defaults, and huge on standardised columns. GeneNet is asked for a false
discovery rate of 0.05; the other two promise none.
"""

from functools import partial

import numpy as np

from benchmarks.calibration.cells import Cell
from benchmarks.calibration.known import DATA, counted
from benchmarks.harness import run_r
from ggm.core.arrays import to_pairs

# Each makes a matrix of the rows `x` that is non-zero for an edge, above the diagonal.
PEERS = {
    "GeneNet": """
        tests <- network.test.edges(ggm.estimate.pcor(x), plot = FALSE)
        found <- diag(ncol(x))
        found[as.matrix(tests[tests$qval <= 0.05, c("node1", "node2")])] <- 1
        found + t(found)""",
    "huge": "as.matrix(huge.select(huge(scale(x)))$refit)",
    "qgraph": "EBICglasso(cor(x), nrow(x))",
}
_SCRIPT = """
each_set <- function(fit) {
  set.seed(1)
  kept <- function(x) tryCatch(1 * (fit(x) != 0), error = function(e) diag(ncol(x)) * NaN)
  t(apply(sets, 1, kept))
}
""" + "\n".join(f"report({m} = each_set(function(x) {{ {code} }}))" for m, code in PEERS.items())


def by_peers(data, _):
    (sets, truths), found = data(), {}
    answer = run_r(_SCRIPT, packages=list(PEERS), sets=sets)
    if answer is None:
        raise FileNotFoundError("Rscript")
    for method in PEERS:
        kept = np.array([to_pairs(own.reshape(sets.shape[2], -1)) for own in answer[method]])
        refused = np.isnan(kept).any()
        found |= {f"{method}: refused": 1} if refused else counted(method, kept > 0, truths)
    return found


CELLS = [Cell(name, partial(by_peers, data), 1) for name, data in DATA.items()]
