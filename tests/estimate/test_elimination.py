"""Determinants and inverses of sparse matrices, against LAPACK's."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from ggm.estimate.lasso.certificate import Certificate
from ggm.estimate.lasso.elimination import log_determinant
from ggm.estimate.lasso.ordering import Ordering, order_elimination
from ggm.estimate.lasso.sparse import Sparse
from ggm.estimate.lasso.state import Regression, padded


def random_blocks(seed):
    """A positive-definite matrix with blocks of every size and density, and their links."""
    generator, blocks = np.random.default_rng(seed), []
    for size in np.geomspace(1, 150, 30).astype(int)[generator.integers(30, size=6)]:
        linked = generator.random((size, size)) < generator.choice([2, 6, 60]) / size
        block = np.triu(generator.standard_normal((size, size)) * linked, 1)
        block += block.T
        blocks.append(block + (0.5 - np.linalg.eigvalsh(block)[0]) * np.eye(size))
    return block_diag(*blocks), np.concatenate(
        [np.arange(len(block)) > 0 for block in blocks]
    ) * 1.0


def soiled_work(size):
    """Whatever was in the room before must not matter."""
    return Regression.room_for(size, np.full_like(*padded(size, float), np.nan))


def log_det(matrix, links):
    rooms = Ordering.room_for(len(matrix)), soiled_work(len(matrix))
    return log_determinant(Sparse.from_dense(matrix), links, 0.5, *rooms)


@pytest.mark.parametrize("seed", range(25))
def test_the_determinant_and_inverse_match_lapack(seed):
    matrix, links = random_blocks(seed)
    assert log_det(matrix, links) == pytest.approx(np.linalg.slogdet(matrix)[1], abs=1e-9)
    order = np.random.default_rng(seed).permutation(len(matrix)).astype(np.uint32)
    certificate = Certificate(
        Sparse.from_dense(matrix), order, links, 0.5, soiled_work(len(matrix))
    )
    inverse = certificate.inverse(np.full_like(matrix, np.nan))[np.ix_(order, order)]
    np.testing.assert_allclose(inverse, np.linalg.inv(matrix), rtol=0, atol=1e-12)
    assert np.array_equal(inverse, inverse.T)


@pytest.mark.parametrize("seed", range(25))
def test_one_barely_indefinite_block_is_noticed(seed):
    matrix, links = random_blocks(seed)
    block = np.cumsum(links == 0) == 1 + seed % 6
    matrix[block, block] -= 0.501
    assert np.isnan(log_det(matrix, links))
    order = np.arange(len(matrix), dtype=np.uint32)
    certificate = Certificate(
        Sparse.from_dense(matrix), order, links, 0.5, soiled_work(len(matrix))
    )
    assert certificate.violation(matrix) == np.inf


def test_a_tree_needs_no_dense_core_and_a_clique_is_all_core():
    star = np.eye(100)
    star[1:, 0] = 0.01
    for matrix, core in [(star, 0), (np.ones((100, 100)), 100)]:
        ordering = Ordering.room_for(100)
        order_elimination(Sparse.from_dense(matrix), np.ones(100), 0.5, ordering)
        assert {*zip(ordering.starts, ordering.cores, ordering.stops, strict=True)} == {
            (0, core, 100)
        }
