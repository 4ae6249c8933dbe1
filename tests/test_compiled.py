"""Kernels compile once, say so, and keep their code even where the package is read-only."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ggm
from ggm.core.compiled import kernel, kernel_input, long_loop

PROGRAM = """
from ggm.core.compiled import kernel

@kernel
def inner(number):
    return number + 1

@kernel
def outer(number):
    return 2 * inner(number)

print(outer(3))
"""


def test_only_the_first_run_compiles_even_with_nowhere_to_write_beside_the_source(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file in the way stops root too, unlike permissions
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    first, second = (
        subprocess.run([sys.executable, program], env=environment, text=True, capture_output=True)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "8\n"
    assert [line.split()[0] for line in first.stderr.splitlines()] == ["Compiling"]
    assert not second.stderr


def test_an_upgrade_of_only_a_called_file_renews_the_machine_code(tmp_path):
    package = tmp_path / "ggm"
    shutil.copytree(Path(ggm.__file__).parent, package, ignore=shutil.ignore_patterns("*cache__"))
    source = "from ggm.core.compiled import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (package / "outer.py").write_text(source.format("from .inner import inner", "outer", "inner()"))
    command = [sys.executable, "-B", "-c", "from ggm.outer import outer; print(outer())"]
    for version in (1, 2):
        (package / "inner.py").write_text(source.format("", "inner", version))
        assert int(subprocess.check_output(command, cwd=tmp_path)) == version


def test_kernel_input_copies_only_what_it_must():
    ready = np.ones((3, 3))
    assert kernel_input(ready) is ready
    converted = kernel_input(np.broadcast_to(np.float32(1), (3, 3)))
    assert converted.dtype == float
    assert converted.flags.c_contiguous
    assert converted.flags.writeable


@long_loop
def _mix(source, indices, flags, target, start, stop, step):
    for index in range(start, stop, step):
        row = source[indices[index]]
        for column in range(1, source.shape[2]):
            target[index, column] += max(row[0, column], min(row[1][column - 1], -indices[index]))
        flags[index] = not flags[index]
    for index in range(len(flags)):
        indices[index] += flags[index]


def test_a_kernel_indexes_and_counts_as_python_does():
    generator = np.random.default_rng(0)
    for _ in range(200):
        source = generator.normal(0, 3, (5, 2, generator.integers(1, 40))).astype(np.float32)
        indices, flags = generator.integers(5, size=9, dtype=np.int32), generator.random(9) < 0.5
        expected = source, indices, flags, np.zeros((9, source.shape[2]))
        found = [array.copy() for array in expected]
        bounds = *generator.integers(9, size=2), generator.choice([-3, -1, 1, 2])
        _mix.__wrapped__(*expected, *bounds)
        _mix(*found, *bounds)
        assert all(map(np.array_equal, found, expected))


@kernel
def _corner(matrix):
    return matrix[0, 1]


def test_a_kernel_refuses_an_array_that_it_would_misread():
    matrix = np.arange(9.0).reshape(3, 3)
    assert _corner(matrix) == 1
    for strided in (matrix.T, matrix[:, ::2]):
        with pytest.raises(TypeError, match="contiguous"):
            _corner(strided)


def test_the_demo_compiles_nothing(tmp_path):
    command = [sys.executable, "-m", "ggm", "demo", "-o", tmp_path / "demo.html"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["demo.html"]
