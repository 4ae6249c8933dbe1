import numpy as np
import pytest

from ggm.network.control_path import ControlPaths, control_paths
from ggm.network.path_wording import describe_paths


def partial(matrix, variables):
    inverse = np.linalg.inv(matrix[np.ix_(variables, variables)])
    return -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])


@pytest.mark.parametrize("seed", range(3))
def test_each_step_is_the_largest_move(seed):
    matrix = np.corrcoef(np.random.default_rng(seed).normal(size=(7, 12)))
    first, second = np.triu_indices(7, 1)
    paths = control_paths(matrix, first, second, most_steps=99)
    for pair, chosen in enumerate(np.column_stack([first, second]).tolist()):
        for step in range(5):
            options = {z: partial(matrix, [*chosen, z]) for z in range(7) if z not in chosen}
            moves = {z: abs(after - partial(matrix, chosen)) for z, after in options.items()}
            chosen.append(max(moves, key=moves.get))
            assert paths.controls[pair, step] == chosen[-1]
            assert paths.correlations[pair, step] == pytest.approx(options[chosen[-1]])


def test_batches_do_not_change_a_path():
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(60, 100)))
    first, second = np.triu_indices(60, 1)
    together = control_paths(matrix, first, second, most_steps=3)
    alone = control_paths(matrix, first[-1:], second[-1:], most_steps=3)
    assert together.controls.shape == (1770, 3)
    assert together.correlations[-1] == pytest.approx(alone.correlations[0])


def test_a_singular_matrix_ends_the_path():
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(12, 5)))
    paths = control_paths(matrix, *np.triu_indices(12, 1), most_steps=6)
    assert (paths.controls[:, 0] >= 0).all()
    assert (paths.controls[:, 3:] == -1).all()
    assert np.abs(paths.correlations).max() <= 1


@pytest.mark.parametrize(
    ("path", "present", "was_present", "words"),
    [
        ([0.5, 0.02, 0.01, 0.0, 0.0], False, True, "is explained by a ("),
        ([0.5, 0.25, 0.02, 0.0, 0.0], False, True, "is explained by a and b ("),
        ([0.5, 0.8, 0.02, 0.0, 0.0], False, True, "is explained by b ("),
        ([0.5, 0.4, 0.3, 0.2, 0.0], False, True, "is explained by a, b and others ("),
        ([0.5, 0.0, 0.0, 0.0, -0.02], True, True, "almost wholly explained by a ("),
        ([0.5, 0.4, 0.4, 0.4, 0.4], False, True, "not ruled out"),
        ([0.5, 0.3, 0.3, 0.3, 0.3], True, True, "partly explained by a,"),
        ([0.5, 0.5, 0.5, 0.5, 0.48], True, True, "hardly changed"),
        ([0.3, 0.6, 0.6, 0.6, 0.6], True, True, "grows stronger once a is controlled"),
        ([0.3, 0.0, -0.3, -0.3, -0.3], True, True, "changes sign once a and b are controlled"),
        ([0.1, -0.5, -0.5, -0.5, -0.5], True, False, "appears only once a is controlled"),
        ([0.02, -0.5, -0.5, -0.5, -0.5], True, True, "appears only once a is controlled"),
        ([0.02, 0.0, 0.0, 0.0, 0.0], False, False, "No linear association"),
        ([0.9, 0.5, 0.4, 0.4, 0.4], False, False, "too few to tell"),
        ([0.9, 0.5, 0.4, 0.4, 0.4], False, True, "not ruled out"),
    ],
)
def test_sentences(path, present, was_present, words):
    paths = ControlPaths(np.array(path[:1]), np.arange(4)[None], np.array([path[1:]]))
    facts = (np.array([fact]) for fact in (path[-1], present, was_present, False))
    assert words in describe_paths(paths, "abcd", *facts)[0]
