"""How often the data checks raise a false alarm, and how often they catch a planted fault."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.calibration.cells import RARE, Cell
from ggm.core.arrays import Flags, Floats
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.core.wording import on_command_line
from ggm.data.prepare import prepare_table

Generator = np.random.Generator


def latent(rng: Generator, n_rows: int, size: int, strongest: float = 0.9) -> Floats:
    """Standard normal columns that form a chain or share a factor."""
    tie = rng.uniform(0, strongest)
    values = rng.normal(size=(n_rows, size))
    if rng.random() < 0.5:
        return np.sqrt(tie) * rng.normal(size=(n_rows, 1)) + np.sqrt(1 - tie) * values
    for j in range(1, size):
        values[:, j] = tie * values[:, j - 1] + np.sqrt(1 - tie**2) * values[:, j]
    return values


def likert(rng: Generator, values: Floats, top: int = 5) -> Floats:
    centres = (top + 1) / 2 + rng.uniform(-0.15, 0.15, values.shape[1]) * top
    return np.clip(np.rint(centres + values * top / 4), 1, top)


MARGINS: dict[str, Callable[[Generator, Floats], Floats]] = {
    "normal": lambda rng, z: z * 10.0 ** rng.integers(-3, 4, z.shape[1]),
    "rounded": lambda rng, z: np.round(z * rng.choice([1, 3, 10]), rng.integers(1, 4)),
    "Likert": lambda rng, z: likert(rng, z, rng.choice([4, 5, 7, 9, 10])),
    "marks": lambda rng, z: np.clip(np.rint(rng.uniform(50, 80) + 15 * z), 0, 100),
    "counts": lambda rng, z: rng.poisson(rng.choice([1, 3, 8, 40]) * np.exp(0.3 * z)) * 1.0,
    "skewed counts": lambda rng, z: rng.poisson(rng.choice([1, 4, 20]) * np.exp(z)) * 1.0,
    "skewed": lambda rng, z: np.round(np.exp(z * rng.uniform(0.5, 1.5)), 3),
    "heavy tails": lambda rng, z: np.round(z / np.sqrt(rng.chisquare(3, (len(z), 1)) / 3), 2),
}


def clean_table(seed: int) -> tuple[str, pd.DataFrame]:
    """A table with nothing wrong, and the name of its margins."""
    rng = np.random.default_rng(seed)
    margin = list(MARGINS)[seed % len(MARGINS)]
    n_rows = int(rng.choice([10, 15, 20, 30, 50, 100, 300, 1500]))
    size = int(rng.choice([2, 3, 5, 8, 12, 20, 40, 80]))
    values = MARGINS[margin](rng, latent(rng, n_rows, size, 0.9 if n_rows > 30 else 0.6))
    if rng.random() < 0.3:
        values = values[np.argsort(values[:, rng.integers(size)])]
    if rng.random() < 0.25:
        values[rng.random(values.shape) < rng.choice([0.01, 0.1])] = np.nan
    frame = pd.DataFrame(values, columns=[f"x{j + 1}" for j in range(size)])
    # A column that came out constant is rightly left out, so draw again.
    return (margin, frame) if (frame.nunique() > 1).all() else clean_table(seed + 8_000_000)


def study_table(seed: int) -> pd.DataFrame:
    """Plain rows with an age, counts, items and dates, on which measurements depend in curves."""
    rng = np.random.default_rng(seed)
    n_rows, n_items = int(rng.choice([30, 60, 150, 400, 1500, 5000])), rng.choice([1, 2, 3, 10])
    z = latent(rng, n_rows, 11 + n_items, 0.7)
    z = z[:, rng.permutation(z.shape[1])]
    frame = pd.DataFrame(likert(rng, z[:, 11:], rng.choice([3, 4, 5, 7, 10]))).add_prefix("q")
    names = rng.permutation(["age", "Alter", "x", "time", "day", "visits", "class", "week"])
    frame[names[0]] = np.rint(18 + rng.choice([6, 30, 60]) * special.ndtr(z[:, 0]))
    frame[names[1]] = rng.poisson(rng.choice([1, 3, 10]) * np.exp(0.5 * z[:, 1]))
    frame[names[2]] = rng.binomial(7, special.ndtr(z[:, 2]))
    cause = frame[rng.choice([names[0], names[1], "q0"])]
    cause = (cause - cause.mean()) / cause.std()
    curves = (0 * cause, cause, np.abs(cause), np.tanh(3 * cause), cause > 0.5, np.sin(cause))
    for j in range(3, rng.integers(6, 12)):
        values = z[:, j] + rng.uniform(-1, 1) * curves[rng.integers(len(curves))]
        frame[f"m{j}"] = np.round(np.exp(values / 2) if j % 3 == 0 else values, 3)
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0, 0.03]))
    days = pd.to_timedelta(rng.integers(rng.choice([5, 60, 900]), size=n_rows), unit="D")
    dates = (pd.Timestamp("2021-03-01") + days).strftime(("%Y-%m-%d", "%d/%m/%Y")[seed % 2])
    frame["date"] = dates.where(rng.random(n_rows) > rng.choice([0, 0.05]))
    return frame.sort_values(rng.choice(frame.columns)) if rng.random() < 0.4 else frame


def miscast(frame: pd.DataFrame) -> str:
    """The refusal of a `study_table`, or the numbers in it that did not stay plain nodes."""
    try:
        table = prepare_table(frame, Settings(), "network")
    except InputError as error:
        return str(error)
    plain = set(table.nodes) - set(table.categories)
    return ", ".join(name for name in frame if name not in plain and name != "date")


def grouped_table(seed: int, n_groups: int, n_rows: int, share: float) -> pd.DataFrame:
    """Eight columns, a `share` of whose variance lies between groups that `x` numbers."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n_rows)
    means = np.sqrt(share) * rng.normal(size=(n_groups, 8))
    values = means[groups] + np.sqrt(1 - share) * latent(rng, n_rows, 8, 0.5)
    return pd.DataFrame(values).add_prefix("v").assign(x=groups + 1, date=np.nan)


def _first(items: pd.DataFrame) -> pd.DataFrame:
    return items.iloc[:, 1:7]


def _with_code(code: float, share: float) -> Callable[[pd.DataFrame], pd.Series]:
    def column(items: pd.DataFrame) -> pd.Series:
        return items.pop("x1").mask(items.index < max(1, share * len(items)), code)

    return column


def _percentages(items: pd.DataFrame) -> pd.Series:
    parts = np.exp(items.iloc[:, -5:] / 2)
    items.iloc[:, -5:] = np.round(100 * parts.div(parts.sum(axis=1), axis=0))
    return items.pop(items.columns[-1])


# Each makes one faulty column from a table of 1-5 items.
FAULTS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "copy": lambda items: items.x2,
    "reversed copy": lambda items: 6 - items.x2,
    "standard score": lambda items: ((items.x2 - items.x2.mean()) / items.x2.std()).round(2),
    "total": lambda items: _first(items).sum(axis=1, skipna=False),
    "total, two reversed": lambda items: _first(items) @ np.array([1, -1, 1, 1, -1, 1]) + 12,
    "total of scattered items": lambda items: items.iloc[:, :9:2].sum(axis=1),
    "total, 3% edited": lambda items: _first(items).sum(axis=1) + 2 * (items.index % 33 == 5),
    "mean, two decimals": lambda items: _first(items).mean(axis=1).round(2),
    "mean, one decimal": lambda items: _first(items).mean(axis=1).round(1),
    "mean, whole number": lambda items: _first(items).mean(axis=1).round(),
    "weighted score": lambda items: (_first(items) @ np.linspace(0.2, 0.9, 6)).round(2),
    "whole percentages": _percentages,
    "9 in 3% of rows": _with_code(9, 0.03),
    "one 99": _with_code(99, 0),
    "-1 in 5% of rows": _with_code(-1, 0.05),
}
# Rows, columns and the share of blanks.
SHAPES = [(200, 10, 0.0), (2000, 30, 0.0), (40, 10, 0.0), (300, 60, 0.05), (60, 100, 0.0)]


def faulty_table(fault: str, shape: tuple[int, int, float], seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    n_rows, size, blanks = shape
    values = likert(rng, latent(rng, n_rows, size, 0.6))
    values[rng.random(values.shape) < blanks] = np.nan
    items = pd.DataFrame(values, columns=[f"x{j + 1}" for j in range(size)])
    column = FAULTS[fault](items)
    return items.assign(planted=column)


def _mostly_blank(rng: Generator, n_rows: int, size: int) -> Flags:
    return (np.arange(size) == rng.integers(size)) & (rng.random((n_rows, 1)) < 0.88)


def _modules(overlap: int) -> Callable[[Generator, int, int], Flags]:
    def blanks(rng: Generator, n_rows: int, size: int) -> Flags:
        blank, half = np.zeros((n_rows, size), bool), (n_rows - overlap) // 2
        blank[:half, 2:5] = blank[half + overlap :, 5:8] = True
        return blank

    return blanks


BLANKS: dict[str, Callable[[Generator, int, int], Flags]] = {
    "one column 88% blank": _mostly_blank,
    "two modules, 30 rows with both": _modules(30),
    "two modules, no row with both": _modules(0),
    "40% of cells blank": lambda rng, n_rows, size: rng.random((n_rows, size)) < 0.4,
}
SCORES: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "mean": lambda items: items.mean(axis=1).round(2),
    "total": lambda items: items.sum(axis=1),
}


def survey_with_blanks(design: str, seed: int, score: str | None = None) -> pd.DataFrame:
    """Items or measurements, with a `score` of those available among the first eight."""
    rng = np.random.default_rng(seed)
    n_rows, size = int(rng.choice([100, 300, 1500])), int(rng.choice([8, 12, 20]))
    values = latent(rng, n_rows, size, 0.7)
    values = likert(rng, values) if seed % 2 else np.round(50 + 10 * values, 1)
    items = pd.DataFrame(values).add_prefix("x").mask(BLANKS[design](rng, n_rows, size))
    return items.assign(planted=SCORES[score](items.iloc[:, :8])) if score else items


def coded_survey(scale: tuple[int, int], code: int, seed: int) -> pd.DataFrame:
    """Eight items and a 0/1 column, with `code` in 2% to 30% of the rows of one item to all."""
    rng = np.random.default_rng(seed)
    low, high = scale
    n_rows = int(rng.choice([100, 300, 1500]))
    values = likert(rng, latent(rng, n_rows, 8, 0.6), high - low + 1) + low - 1
    values[: int(rng.choice([0.02, 0.1, 0.3]) * n_rows), : rng.choice([1, 3, 8])] = code
    return pd.DataFrame(values).add_prefix("x").assign(sex=rng.integers(2, size=n_rows))


def bipolar_survey(seed: int) -> pd.DataFrame:
    """Answers from -2 to 2, -3 to 3 or -5 to 5, often so skewed that some are never given."""
    rng = np.random.default_rng(seed)
    top, n_rows = rng.choice([2, 3, 5]), int(rng.choice([30, 100, 300, 1500]))
    values = latent(rng, n_rows, int(rng.choice([4, 8, 20])), 0.6) * rng.uniform(0.25, 0.6)
    values = np.clip(np.rint(top * (values + rng.uniform(0, 0.7))), -top, top)
    stray = rng.random(values.shape) < rng.choice([0, 0.005])
    values[stray] = rng.integers(-top, top + 1, stray.sum())
    return pd.DataFrame(values).add_prefix("x")


SCALES = [(1, 5), (1, 7), (0, 3), (0, 4), (0, 10)]
NEGATIVE_CODES = [-1, -2, -3, -6, -9]


def refusal(frame: pd.DataFrame) -> str:
    """What the checks object to, or nothing if they keep every column and row."""
    try:
        table = prepare_table(frame, Settings(), "network")
    except InputError as error:
        with on_command_line():
            return str(error)
    if table.n_rows < len(frame.dropna(how="all")):
        return "left out a row"
    return "" if len(table.variables) == frame.shape[1] else "left out a column"


def _caught(fault: str, seed: int) -> dict[str, bool]:
    return {
        "caught in {} × {}".format(*shape): "planted" in refusal(faulty_table(fault, shape, seed))
        for shape in SHAPES
    }


def _with_blanks(design: str, seed: int) -> dict[str, bool]:
    return {"false alarm": "--exclude" in refusal(survey_with_blanks(design, seed))} | {
        f"{score} caught": "--exclude planted" in refusal(survey_with_blanks(design, seed, score))
        for score in SCORES
    }


def _with_codes(code: int, seed: int) -> dict[str, bool]:
    return {
        "caught on {} to {}".format(*scale): f"{code} in 'x0'"
        in refusal(coded_survey(scale, code, seed))
        for scale in SCALES
    }


def _grouped(n_groups: int, seed: int) -> dict[str, bool]:
    return {
        f"found in {n} rows, {share:.0%} between": miscast(grouped_table(seed, n_groups, n, share))
        == "x"
        for n in (200, 1000)
        for share in (0.1, 0.3)
    }


def _cell(name: str, of_seed: Callable[[int], dict[str, bool]], sets: int, **promises) -> Cell:
    return Cell(name, lambda rng: of_seed(int(rng.integers(2**31))), sets, **promises)


def _alarms(name: str, objection: Callable[[int], object], sets: int) -> Cell:
    return _cell(name, lambda seed: {"false alarm": bool(objection(seed))}, sets, promises=QUIET)


QUIET = {"false alarm": RARE}
CELLS = [
    _alarms("clean tables", lambda seed: refusal(clean_table(seed)[1]), 1000),
    _alarms("ages, counts, items and dates", lambda seed: miscast(study_table(seed)), 1000),
    _alarms("bipolar scales", lambda seed: "--na-values" in refusal(bipolar_survey(seed)), 500),
    *(_cell(fault, partial(_caught, fault), 10) for fault in FAULTS),
    *(_cell(design, partial(_with_blanks, design), 20, promises=QUIET) for design in BLANKS),
    *(_cell(f"code {code}", partial(_with_codes, code), 20) for code in NEGATIVE_CODES),
    *(_cell(f"{size} coded groups", partial(_grouped, size), 25) for size in (3, 4, 7, 12, 30)),
]
