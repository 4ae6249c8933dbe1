"""The graphical lasso on arrays."""

import signal
import threading

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks import problems
from ggm.core.compiled import _DISPATCHERS
from ggm.estimate.lasso.blocks import linkage_order
from ggm.estimate.lasso.scikit import ScikitSolver
from ggm.estimate.lasso.solver import LassoSolver

PROBLEMS = {
    "chain": (problems.chain(200, 30), 0.1),
    "many components": (problems.random_graph(300, 150), 0.4),
    "more variables than rows": (problems.factors(12, 70, count=3), 0.2),
    "nearly collinear": (problems.factors(100, 15, count=3, noise=1e-3), 0.005),
    "weakly joined modules": (problems.modules(400, 260, count=2, weakest=0.8), 0.12),
    "large and sparse": (problems.random_graph(400, 450), 0.17),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_answer_is_optimal_symmetric_and_positive_definite(name):
    rows, penalty = PROBLEMS[name]
    sample = problems.correlation(rows)
    fit = ggm.graphical_lasso(sample, penalty)
    assert fit.violation <= 1e-6
    assert fit.violation == pytest.approx(
        problems.violation(sample, fit.precision, penalty), abs=1e-11
    )
    assert np.array_equal(fit.precision, fit.precision.T)
    assert np.linalg.eigvalsh(fit.precision)[0] > 0
    assert len(sample) < np.count_nonzero(fit.precision) < sample.size
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(fit.precision), rtol=0, atol=1e-11)


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-10])
def test_the_reported_violation_is_the_true_one(tol):
    for name in ("chain", "large and sparse"):
        rows, penalty = PROBLEMS[name]
        sample = problems.correlation(rows)
        fit = ggm.graphical_lasso(sample, penalty, tol=tol)
        assert fit.violation <= tol
        assert abs(problems.violation(sample, fit.precision, penalty) - fit.violation) < 1e-13


def test_two_variables_have_their_covariance_shrunk_by_the_penalty():
    fit = ggm.graphical_lasso([[4, -1], [-1, 1]], 0.25)
    np.testing.assert_allclose(fit.covariance, [[4, -0.75], [-0.75, 1]], atol=1e-12)


def test_the_largest_covariance_as_penalty_leaves_only_the_variances():
    assert np.array_equal(ggm.graphical_lasso([[4, 1], [1, 2]], 1).precision, np.diag([0.25, 0.5]))
    assert ggm.graphical_lasso([[2.0]], 0.1).precision == 0.5


def test_a_result_holds_none_of_the_solvers_memory():
    fit = ggm.graphical_lasso(problems.correlation(problems.chain(100, 120)), 0.3)
    assert fit.precision.base is None
    assert fit.covariance.base is None


def test_no_penalty_inverts():
    sample = problems.correlation(problems.chain(50, 6))
    np.testing.assert_allclose(ggm.graphical_lasso(sample, 0).precision, np.linalg.inv(sample))


@pytest.mark.parametrize("unit", [1e-10, 1.0, 1e3])
def test_a_covariance_matrix_is_solved_in_any_units(unit):
    sample = np.cov(problems.modules(80, 12) * np.geomspace(0.3, 5, 12), rowvar=False)
    expected = ggm.graphical_lasso(sample, 0.3, tol=1e-10).precision
    assert problems.violation(sample, expected, 0.3) < 1e-9
    scaled = ggm.graphical_lasso(sample * unit, 0.3 * unit).precision
    np.testing.assert_allclose(scaled * unit, expected, atol=1e-4)


def test_variances_ten_orders_of_magnitude_apart():
    from sklearn.datasets import load_breast_cancer

    sample = np.cov(load_breast_cancer().data, rowvar=False)
    assert problems.violation(sample, ggm.graphical_lasso(sample, 0.1).precision, 0.1) < 2e-6


def test_sweeps_that_stall_on_a_singular_matrix_of_mixed_units_still_finish():
    generator = np.random.default_rng(196)
    rows = problems.chain(49, 131, 196, link=generator.uniform(0.2, 0.99, 3)[-1])
    sample = np.cov(rows * np.exp(generator.normal(size=131)), rowvar=False)
    for tol in np.geomspace(2e-8, 2e-7, 5):
        fit = ggm.graphical_lasso(sample, 0.274, tol)
        assert problems.violation(sample, fit.precision, 0.274) < 1.01 * tol


def test_a_singular_matrix_of_mixed_units_is_solved_at_a_loose_tolerance():
    rows = problems.factors(10, 130, count=4, noise=0.05) * np.geomspace(0.1, 10, 130)
    sample = np.cov(rows, rowvar=False)
    assert problems.violation(sample, ggm.graphical_lasso(sample, 0.2, 1e-4).precision, 0.2) < 1e-4


def test_layout_type_and_flags_change_nothing_and_compile_nothing():
    sample = problems.correlation(problems.chain(50, 8)).astype(np.float32).astype(float)
    frozen = sample.copy()
    frozen.flags.writeable = False
    expected = ggm.graphical_lasso(sample, 0.25).precision
    compiled = {kernel: kernel.signatures for kernel in _DISPATCHERS}
    forms = [frozen, np.asfortranarray(sample), sample.astype(np.float32), pd.DataFrame(sample)]
    for form in [*forms, np.repeat(sample, 2, axis=1)[:, ::2], sample.tolist()]:
        assert np.array_equal(ggm.graphical_lasso(form, np.float32(0.25)).precision, expected)
    assert {kernel: kernel.signatures for kernel in _DISPATCHERS} == compiled
    assert 1 <= max(map(len, compiled.values())) <= 2  # one for each precision


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.ones((3, 2)), 0.1), "square"),
        ((np.ones((0, 0)), 0.1), "square"),
        (([["a", "b"], ["c", "d"]], 0.1), "real numbers"),
        ((np.eye(2) * 1j, 0.1), "real numbers"),
        (([[1, 0.5], [0.2, 1]], 0.1), "symmetric"),
        (([[1, np.nan], [np.nan, 1]], 0.1), "finite"),
        (([[np.inf, 0], [0, 1]], 0.1), "finite"),
        (([[1, 2], [2, 1]], 0.1), "beyond ±1"),
        (([[1, 0], [0, 0]], 0.1), "Variable 1 has variance 0"),
        ((np.ones((2, 2)), 0), "singular"),
        ((np.eye(2), -1), "penalty"),
        ((np.eye(2), np.nan), "penalty"),
        ((np.eye(2), "ebic"), "penalty"),
        ((np.eye(2), 0.1, 0), "tol"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    with pytest.raises(ggm.InputError, match=words):
        ggm.graphical_lasso(*arguments)


@pytest.mark.parametrize("size", [4, 7, 33, 70])
@pytest.mark.parametrize(("entry", "mirror"), [(0.3, 0.2), (1.5, 1.5), (np.nan, 0), (0, np.inf)])
def test_one_bad_entry_is_found_wherever_it_is(size, entry, mirror):
    generator = np.random.default_rng(size)
    for row, column in [
        (0, size - 1),
        (size - 1, size - 2),
        *generator.integers(size, size=(30, 2)),
    ]:
        if row != column:
            sample = np.eye(size)
            sample[row, column], sample[column, row] = entry, mirror
            with pytest.raises(ggm.InputError, match=rf"\({row}, {column}\)"):
                ggm.graphical_lasso(sample, 0.1)


def test_a_matrix_made_lopsided_by_rounding_is_averaged():
    sample = problems.correlation(problems.chain(50, 9))
    noise = np.triu(np.full((9, 9), 1e-7), 1)
    fit = ggm.graphical_lasso(sample + noise - noise.T, 0.1, 1e-10)
    assert problems.violation(sample, fit.precision, 0.1) < 2e-10


def test_a_problem_with_no_solution_has_no_answer():
    impossible = [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]
    with pytest.raises(ggm.ConvergenceError, match="semi-definite"):
        ggm.graphical_lasso(impossible, 0.05)


@pytest.mark.parametrize("make_solver", [LassoSolver, ScikitSolver])
def test_an_unreachable_tolerance_has_no_answer(make_solver):
    with pytest.raises(ggm.ConvergenceError, match="1e-20"):
        make_solver(problems.correlation(problems.modules(50, 4))).solve(0.05, 1e-20)


def test_the_answer_does_not_depend_on_the_penalties_before_it():
    sample = problems.correlation(problems.modules(60, 40))
    solver = LassoSolver(sample)
    for penalty in [0.5, 0.02, 0.3, 0.29, 0.28, 0.6, solver.largest_penalty, 0.1]:
        solver.solve(penalty, 1e-9)
        warm, cold = solver.precision(), ggm.graphical_lasso(sample, penalty, 1e-9).precision
        np.testing.assert_allclose(warm, cold, atol=1e-6)
        assert np.array_equal(warm != 0, cold != 0)


@pytest.mark.parametrize("seed", range(6))
def test_blocks_can_split_and_join_along_any_course_of_penalties(seed):
    generator = np.random.default_rng(seed)
    size = generator.integers(250, 420)
    sample = problems.correlation(
        problems.modules(150, size, seed, count=2 + seed % 2, weakest=0.3)
    )
    solver = LassoSolver(sample)
    for penalty in generator.uniform(0.3, 0.8, 6):
        solver.solve(penalty, 1e-7)
        assert problems.violation(sample, solver.precision(), penalty) < 1.01e-7


@pytest.mark.parametrize("size", range(100, 132, 3))
def test_single_precision_gives_the_answer_of_double_precision(size):
    units = np.geomspace(0.7, 1.3, size)
    sample = np.cov(problems.random_graph(300, size, size) * units, rowvar=False)
    coarse, fine = LassoSolver(sample), LassoSolver(sample)
    coarse.solve(0.3, 1e-6)
    fine.solve(0.3, 1e-12)
    assert (coarse._space.single, fine._space.single) == (True, False)
    np.testing.assert_allclose(coarse.precision(), fine.precision(), rtol=0, atol=1e-5)
    coarse.solve(0.3, 1e-12)
    np.testing.assert_allclose(coarse.precision(), fine.precision(), rtol=0, atol=1e-11)
    assert problems.violation(sample, coarse.precision(), 0.3) < 2e-12


def test_sweeps_that_rounding_holds_up_go_on_in_double_precision(monkeypatch):
    monkeypatch.setattr(ggm.estimate.lasso.solver, "_SINGLE_ROUNDING", 0)
    sample, penalties = problems.correlation(problems.modules(200, 120)), np.array([0.6, 0.3, 0.2])
    solved, traced = LassoSolver(sample), LassoSolver(sample)
    solved.solve(0.2, 1e-10)
    assert problems.violation(sample, solved.precision(), 0.2) < 1.01e-10
    fits = [ggm.graphical_lasso(sample, penalty, 1e-10).precision for penalty in penalties]
    losses = [np.vdot(sample, fit) - np.linalg.slogdet(fit)[1] for fit in fits]
    np.testing.assert_allclose(traced.trace(penalties, 1e-11)[0], losses, rtol=0, atol=1e-8)


@pytest.mark.parametrize("unit", [1e-60, 1e-9, 1e9, 1e60])
def test_units_beyond_single_precision_change_nothing(unit):
    sample = problems.correlation(problems.chain(200, 110))
    scaled = ggm.graphical_lasso(sample * unit, 0.2 * unit, 1e-6 * max(unit, 1)).precision
    assert problems.violation(sample, scaled * unit, 0.2) < 1.01e-6


def test_every_penalty_cuts_the_linkage_order_into_its_components():
    from scipy.sparse.csgraph import connected_components

    sample = problems.correlation(problems.random_graph(100, 60))
    order, links = linkage_order(sample)
    for penalty in (0.25, 0.35, 0.45):
        count, labels = connected_components(abs(sample) > penalty)
        assert count == np.sum(links <= penalty)
        assert np.array_equal(np.diff(labels[order]) != 0, links[1:] <= penalty)


@pytest.mark.parametrize("name", ["ecoli", "nutrimouse", "stocks", "marks"])
def test_reference_answers_at_the_default_tolerance(name, shared, reference):
    stored = reference(f"{name}.glasso")
    sample = pd.read_csv(shared / "data" / f"{name}.csv")[stored["variables"]].corr()
    for fit in stored["fits"]:
        precision = ggm.graphical_lasso(sample, fit["lambda"]).precision
        np.testing.assert_allclose(precision, fit["precision"], rtol=0, atol=1e-6)


def test_ctrl_c_stops_a_long_fit():
    solver = LassoSolver(problems.correlation(problems.factors(60, 600)))
    ggm.graphical_lasso(np.eye(2), 0.1)  # compiled beforehand
    timer = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.solve(0.01, 1e-9)
    finally:
        timer.cancel()
    assert solver._path.penalties[0] == solver.largest_penalty  # it gave up on the way
