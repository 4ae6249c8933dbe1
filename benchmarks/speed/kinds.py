"""What each kind of data costs under default settings, and whether any size is a cliff."""

import sys

import numpy as np
import pandas as pd

import ggm
from benchmarks import problems
from benchmarks.calibration import simulate
from benchmarks.harness import best_time, one_thread, print_table


def _subjects(generator, rows):
    subject = np.arange(len(rows)) // 10
    frame = pd.DataFrame(rows + generator.standard_normal(rows.shape)[subject]).add_prefix("v")
    return frame.assign(subject=subject), {"subject": "subject"}


def _covariates(generator, rows):
    age, site = generator.normal(40, 10, len(rows)), generator.choice([*"abcd"], len(rows))
    frame = pd.DataFrame(rows + age[:, None] / 20).add_prefix("v")
    return frame.assign(age=age, site=site), {"given": ["age", "site"]}


def _category(generator, rows):
    return pd.DataFrame(rows).add_prefix("v").assign(job=generator.choice([*"abcd"], len(rows))), {}


def _changed(*changes):
    def kind(generator, rows):
        for change in changes:
            rows = change(generator, rows)
        return pd.DataFrame(rows).add_prefix("v"), {}

    return kind


_BLANKS = simulate.blank_completely_at_random(0.05)
KINDS = {
    "Clean": _changed(),
    "5% blank": _changed(_BLANKS),
    "Five levels": _changed(simulate.cut_into(5)),
    "Five levels, 5% blank": _changed(simulate.cut_into(5), _BLANKS),
    "Yes/no": _changed(simulate.cut_into(2)),
    "Skew": _changed(simulate.log_normal),
    "Skew, 5% blank": _changed(simulate.log_normal, _BLANKS),
    "Heavy tails": _changed(simulate.heavy_tails(4)),
    "A series": _changed(simulate.persistent(0.6)),
    "Subjects": _subjects,
    "Covariates": _covariates,
    "A category": _category,
}


def _compare(frame, options):
    arm = np.arange(len(frame)) // 10 % 2
    ggm.compare_networks(frame.assign(arm=arm), by="arm", permutations=50, **options)


def _cca(frame, options):
    ggm.fit_cca(frame, x="v0..v9", y="v10..v19", **options).contents()


def _network(frame, options):
    return ggm.fit_network(frame, **options).edges


WORK = {
    "Network, 400 × 12": (400, 12, _network),
    "Network, 2,000 × 40": (2000, 40, _network),
    "Network, 50,000 × 30": (50_000, 30, _network),
    "Network, 150 × 400": (150, 400, _network),
    "Bootstrap, 1,000 × 25": (1000, 25, lambda f, o: ggm.fit_network(f, **o).bootstrap(50)),
    "Comparison, 1,000 × 25": (1000, 25, _compare),
    "CCA, 2,000 × 20": (2000, 20, _cca),
}


def seconds(kind, n_rows, size, work):
    rows = problems.survey(n_rows, size, seed=21)
    frame, options = KINDS[kind](np.random.default_rng(22), rows)
    try:
        return best_time(lambda: work(frame, options), repeats=3, budget=2)
    except ggm.InputError as error:
        print(f"{kind}, {n_rows} × {size}: {error}", file=sys.stderr)
        return np.nan


def costs():
    clean = np.array([seconds("Clean", *work) for work in WORK.values()])
    yield "Clean (s)", *clean
    for kind in list(KINDS)[1:]:
        yield kind, *(np.array([seconds(kind, *work) for work in WORK.values()]) / clean)


def cliffs():
    """The largest ratio of the times of two sizes that are a quarter apart."""
    sweeps = {
        "600 rows, 8 to 600 variables": [(600, round(8 * 1.25**k)) for k in range(20)],
        "20 variables, 25 to 80,000 rows": [(round(25 * 1.25**k), 20) for k in range(37)],
    }
    for kind in ("Clean", "5% blank", "Five levels, 5% blank", "Skew"):
        for name, sizes in sweeps.items():
            times = np.array([seconds(kind, *size, _network) for size in sizes])
            step = np.nanargmax(ratios := np.exp(np.abs(np.diff(np.log(times)))))
            between = " and ".join("{:,} × {}".format(*size) for size in sizes[step : step + 2])
            yield kind, name, ratios[step], between


def main():
    one_thread()
    print_table(["Times the clean case", *WORK], costs())
    print_table(["Data", "Sizes", "Largest step", "Between"], cliffs())


if __name__ == "__main__":
    main()
