"""CCA and control paths beside R's cancor, PMA and ppcor.

python -m benchmarks.speed.cca
"""

import numpy as np
import pandas as pd

import ggm
from benchmarks.harness import best_time, compared, one_thread, print_table, run_r
from ggm.core.arrays import pair_ends
from ggm.network.control_path import control_paths


def _blocks(n_rows, n_x, n_y):
    """Noise in which five variables of each block share a factor."""
    generator = np.random.default_rng(n_rows)
    x, y = generator.standard_normal((n_rows, n_x)), generator.standard_normal((n_rows, n_y))
    factor = generator.standard_normal((n_rows, 1))
    x[:, :5] += factor
    y[:, :5] += factor
    names = [f"x{j}" for j in range(n_x)] + [f"y{j}" for j in range(n_y)]
    return x, y, pd.DataFrame(np.hstack([x, y]), columns=names)


def _row(task, shape, read, options, peer, code, **r_options):
    x, y, frame = _blocks(*shape)
    ours = best_time(lambda: getattr(ggm.fit_cca(frame, x="x*", y="y*", **options), read))
    theirs = run_r(f"report(seconds = best_time({code}))", x=x, y=y, **r_options)
    size = "{:,} x ({:,} + {:,})".format(*shape)
    return task, size, peer, *compared(ours, theirs and theirs["seconds"].item())


def _cca_rows():
    cancor = ("cancor, no tests", "cancor(x, y)")
    for shape in ((20_000, 100, 50), (2_000, 300, 200), (200_000, 10, 10)):
        yield _row('`fit_cca(test="t")` with its tests', shape, "tests", {"test": "t"}, *cancor)
    yield _row("robust tests", (20_000, 100, 50), "tests", {"test": "robust"}, *cancor)
    yield _row("cross-validated correlations", (20_000, 100, 50), "cross_validated", {}, *cancor)
    yield _row(
        "999 permutations, all components",
        (1_000, 10, 10),
        "tests",
        {"permutations": 999},
        "CCP::p.perm, first component",
        "p.perm(x, y, nboot = 999)",
        packages=["CCP"],
    )
    pma = {"packages": ["PMA"], "fast": True}
    for shape in ((40, 120, 21), (100, 2_000, 500)):
        yield _row(
            "sparse, penalty 0.3",
            shape,
            "x_weights",
            {"method": "sparse", "penalty": 0.3},
            "PMA::CCA",
            "CCA(x, y, 'standard', 'standard', 0.3, 0.3, K = 3, niter = 1000, trace = FALSE)",
            **pma,
        )
        yield _row(
            "sparse, penalty chosen",
            shape,
            "x_weights",
            {"method": "sparse"},
            "PMA::CCA.permute",
            "CCA.permute(x, y, 'standard', 'standard', trace = FALSE)",
            **pma,
        )


def _pair_rows():
    x, y, frame = _blocks(20_000, 50, 50)
    ours = best_time(lambda: ggm.partial_correlation(frame, "x0", "y0", test="t"))
    code = "report(seconds = best_time(pcor.test(x[, 1], y[, 1], cbind(x[, -1], y[, -1]))))"
    theirs = run_r(code, packages=["ppcor"], x=x, y=y)
    times = compared(ours, theirs and theirs["seconds"].item())
    yield "one pair with its control path", "20,000 x 100", "ppcor::pcor.test", *times
    for size in (100, 1_000):
        yield "control paths of 4,950 pairs", f"{size:,} variables", None, _paths(size), None, None


def _paths(size):
    matrix = _blocks(2_000, size // 2, size // 2)[2].corr().to_numpy()
    return best_time(lambda: control_paths(matrix, *pair_ends(np.arange(4_950), size)))


def main():
    one_thread()
    header = ("Task", "Size", "Peer", "ggm (s)", "Peer (s)", "Times faster")
    print_table(header, (row for rows in (_cca_rows(), _pair_rows()) for row in rows))


if __name__ == "__main__":
    main()
