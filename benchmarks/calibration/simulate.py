"""Graphs with known partial correlations, and rows of many kinds drawn from them.

A graph is a function of the number of variables and returns the partial correlation matrix.
Rows are a function of (generator, correlation matrix, number of rows); each keeps the population
correlation matrix, so the graph stays the truth. Changes act on rows that are already drawn.
"""

import numpy as np
from scipy import special


def correlation_of(partial):
    """The correlation matrix whose partial correlations are `partial`."""
    covariance = np.linalg.inv(2 * np.eye(len(partial)) - partial)
    scale = np.sqrt(np.diag(covariance))
    return covariance / np.outer(scale, scale)


def partial_of(covariance):
    precision = np.linalg.inv(covariance)
    scale = np.sqrt(np.diag(precision))
    partial = 2 * np.eye(len(scale)) - precision / np.outer(scale, scale)
    return np.where(np.abs(partial) < 1e-10, 0.0, partial)


def _graph(size, first, second, weight):
    partial = np.eye(size)
    partial[first, second] = partial[second, first] = weight
    return partial


def empty(size):
    return np.eye(size)


def partners(size, weight=0.3):
    """Each variable has one partner."""
    return _graph(size, np.arange(0, size - 1, 2), np.arange(1, size, 2), weight)


def chain(size, weight=0.4):
    return _graph(size, np.arange(size - 1), np.arange(1, size), weight)


def hub(size, weight=0.3):
    """Stars of ten variables."""
    leaves = np.flatnonzero(np.arange(size) % 10)
    return _graph(size, leaves // 10 * 10, leaves, weight)


def dense(size):
    """Half of all pairs, of either sign, as strong as a positive definite matrix allows."""
    generator = np.random.default_rng(size)
    signs = np.triu(generator.choice([0, 0, 0, 1, 1, -1], (size, size)), 1)
    signs = signs + signs.T
    return np.eye(size) + 0.85 * signs / np.linalg.eigvalsh(signs)[-1]


def tight_chain(size):
    """Neighbours correlate at 0.9."""
    return partial_of(0.9 ** np.abs(np.subtract.outer(np.arange(size), np.arange(size))))


def modules(size):
    """Blocks of ten variables that all correlate at 0.7, like co-expressed genes."""
    block = np.arange(size) // 10
    return partial_of(0.7 * (block[:, None] == block) + 0.3 * np.eye(size))


def random_graph(size):
    """Three edges per two variables, of either sign, between random pairs."""
    generator = np.random.default_rng(size)
    signs = generator.choice([-1, 1], (size, size)) * (generator.random((size, size)) < 3 / size)
    signs = np.triu(signs, 1) + np.triu(signs, 1).T
    return np.eye(size) + 0.9 * signs / np.linalg.eigvalsh(signs)[-1]


def weak_hubs(size):
    """Stars of 25 whose spokes correlate at 0.25: hard to find, yet enough to confound."""
    star, loading = np.arange(size) // 25, np.where(np.arange(size) % 25, 0.25, 1.0)
    matrix = np.outer(loading, loading) * (star[:, None] == star)
    np.fill_diagonal(matrix, 1.0)
    return partial_of(matrix)


def one_driver(size):
    """Every variable correlates at 0.8 with the first, and at 0.64 with any other."""
    loading = np.where(np.arange(size), 0.8, 1.0)
    return partial_of(np.outer(loading, loading) + np.diag(1 - loading**2))


def gaussian(generator, matrix, n_rows):
    return generator.standard_normal((n_rows, len(matrix))) @ np.linalg.cholesky(matrix).T


def multivariate_t(generator, matrix, n_rows, df=5):
    scale = np.sqrt(df / generator.chisquare(df, (n_rows, 1)))
    return gaussian(generator, matrix, n_rows) * scale


def contaminated(generator, matrix, n_rows):
    return wild_rows(generator, gaussian(generator, matrix, n_rows))


def wild_cells(generator, matrix, n_rows):
    """Heavy tails, and in half of the columns one wild cell, often in the same row as another's."""
    rows, size = multivariate_t(generator, matrix, n_rows), len(matrix)
    wild = generator.integers(size // 2, size=size // 2), generator.permutation(size)[: size // 2]
    rows[wild] = 30 * generator.choice([-1, 1], size // 2)
    return rows


def autoregressive(*coefficients, innovations=gaussian):
    """Rows that follow their predecessors with these coefficients."""

    def draw(generator, matrix, n_rows):
        from scipy.signal import lfilter

        shocks = innovations(generator, matrix, n_rows + 200)
        return lfilter([1.0], [1.0, *(-c for c in coefficients)], shocks, axis=0)[200:]

    return draw


def clustered(members, share=0.5, parts=gaussian):
    """Runs of `members` rows that have `share` of their variance in common."""

    def draw(generator, matrix, n_rows):
        common = parts(generator, matrix, -(-n_rows // members))[np.arange(n_rows) // members]
        return np.sqrt(share) * common + np.sqrt(1 - share) * parts(generator, matrix, n_rows)

    return draw


def ising(generator, matrix, n_rows):
    """Yes/no answers that act on each other along the edges of a tree, numbered from its roots."""
    partial, rows = partial_of(matrix), generator.choice([-1.0, 1.0], (n_rows, len(matrix)))
    for parent, child in zip(*np.nonzero(np.triu(partial, 1)), strict=True):
        agrees = generator.random(n_rows) < (1 + matrix[parent, child]) / 2
        rows[:, child] = np.where(agrees, 1, -1) * rows[:, parent]
    return (rows + 1) / 2


def skewed_causes(generator, matrix, n_rows):
    """Each variable is linear in the earlier ones, plus exponential noise."""
    noise = generator.exponential(size=(n_rows, len(matrix))) - 1
    return noise @ np.linalg.cholesky(matrix).T


def heavy_tails(df):
    return lambda generator, rows: rows * np.sqrt(df / generator.chisquare(df, (len(rows), 1)))


def persistent(coefficient):
    """The rows become the shocks of a stationary AR(1) series with variance 1."""

    def change(generator, rows):
        from scipy.signal import lfilter

        shocks = np.vstack([rows[:1], np.sqrt(1 - coefficient**2) * rows[1:]])
        return lfilter([1.0], [1.0, -coefficient], shocks, axis=0)

    return change


def wild_rows(generator, rows):
    """3% of rows are four times too large."""
    return rows * np.where(generator.random((len(rows), 1)) < 0.03, 4, 1)


def noise_rows(generator, rows):
    """3% of rows are wide noise that follows no graph."""
    noise = 4 * generator.standard_normal(rows.shape)
    return np.where(generator.random((len(rows), 1)) < 0.03, noise, rows)


def scaled_cells(share):
    """This share of cells is fifteen times too large."""
    return lambda generator, rows: rows * np.where(generator.random(rows.shape) < share, 15, 1)


def mixed_margins(generator, rows):
    """Columns are in turn as they were, skewed either way, cubed, and bounded."""
    bends = (np.positive, _softplus, lambda x: -_softplus(-2 * x), lambda x: x**3, np.arctan)
    return np.column_stack([bends[j % 5](column) for j, column in enumerate(rows.T)])


def _softplus(x):
    return np.logaddexp(0, x)


def cut_into(levels):
    """Equal steps from -2 to 2, moved by up to half a standard deviation for each item."""

    def change(generator, rows):
        shifts = 0.5 * np.cos(2.4 * np.arange(rows.shape[1]) + 1)
        return np.digitize(rows + shifts, np.linspace(-2, 2, levels + 1)[1:-1]).astype(float)

    return change


def items_and_skew(generator, rows):
    return np.where(np.arange(rows.shape[1]) % 2, np.exp(rows), cut_into(3)(generator, rows))


def log_normal(generator, rows):
    return np.exp(rows / rows.std())


def skewed_ordinal(generator, rows):
    """Four levels, holding 55%, 25%, 13% and 7% of normal rows."""
    return np.digitize(rows / rows.std(), special.ndtri([0.55, 0.8, 0.93])).astype(float)


def floor(share):
    """Skewed amounts, of which the lowest `share` are zero."""
    return lambda generator, rows: np.expm1(np.maximum(rows - special.ndtri(share), 0))


def zero_to_ten(generator, rows):
    return np.clip(np.rint(2 + 2.5 * rows), 0, 10)


def binary(generator, rows):
    """From half down to 15% ones."""
    return 1.0 * (rows / rows.std() > special.ndtri(np.linspace(0.5, 0.85, rows.shape[1])))


def half_ordinal(generator, rows):
    return np.where(np.arange(rows.shape[1]) % 3 == 0, rows, skewed_ordinal(generator, rows))


def blank_completely_at_random(share):
    return lambda generator, rows: np.where(generator.random(rows.shape) < share, np.nan, rows)


def known_in_first(n_rows):
    """The last column has a value in the first `n_rows` rows only."""

    def change(generator, rows):
        rows[n_rows:, -1] = np.nan
        return rows

    return change


def two_modules(overlap):
    """Columns 2-4 and 5-7 are put to different people, but for the first `overlap`."""

    def change(generator, rows):
        rows[overlap::2, 2:5] = rows[overlap + 1 :: 2, 5:8] = np.nan
        return rows

    return change


def blank_at_random(generator, rows):
    """Every other column is half blank where the column before it is above its median."""
    blank = np.zeros(rows.shape, dtype=bool)
    watched = rows[:, : rows.shape[1] // 2 * 2 : 2]
    blank[:, 1::2] = (watched > np.median(watched, axis=0)) & (
        generator.random(watched.shape) < 0.5
    )
    return np.where(blank, np.nan, rows)
