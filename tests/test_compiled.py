"""Kernels compile once, say so, and keep their code even where the package is read-only."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import ggm
from ggm.cli import _finish_compiling
from ggm.compiled import kernel_input

PROGRAM = """
from ggm.compiled import kernel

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
    source = "from ggm.compiled import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (package / "outer.py").write_text(source.format("from .inner import inner", "outer", "inner()"))
    command = [sys.executable, "-B", "-c", "from ggm.outer import outer; print(outer())"]
    for version in (1, 2):
        (package / "inner.py").write_text(source.format("", "inner", version))
        assert int(subprocess.check_output(command, cwd=tmp_path)) == version


def test_the_rehearsal_leaves_nothing_to_compile():
    program = """
import numpy as np, ggm
from ggm import compiled, loops, rehearsal

def forms():
    return {kernel.py_func.__name__: kernel.signatures for kernel in compiled._KERNELS}

rehearsal.compile_everything()
rehearsed = forms()
rows = np.random.default_rng(1).normal(size=(90, 130)).cumsum(axis=1)
holed = np.asfortranarray(np.where(rows[:, -8:] > 15, np.nan, rows[:, :8]))
with loops.interpreting_at_most(0):
    ggm.fit_network(rows, penalty=0.5).contents()
    ggm.fit_network(rows[:, :8], method="glasso", penalty="cv").contents()
    ggm.fit_network(holed, method="stepwise", keep="selected", missing="em").bootstrap(5)
ggm.graphical_lasso(np.corrcoef(rows.T), 0.8)
print(len(rehearsed["descend"]), forms() == rehearsed)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2 True\n"


@pytest.mark.parametrize(
    ("compiled", "lazily", "trouble", "rehearsals"),
    [
        (False, "", None, 0),
        (True, "1", None, 0),
        (True, "", None, 1),
        (True, "", KeyboardInterrupt, 1),
        (True, "", OSError(28, "No space left on device"), 1),
    ],
)
def test_only_a_command_that_compiled_rehearses_and_never_fails_by_it(
    monkeypatch, compiled, lazily, trouble, rehearsals
):
    rehearse = Mock(side_effect=trouble)
    monkeypatch.setattr("ggm.rehearsal.compile_everything", rehearse)
    monkeypatch.setattr("ggm.compiled._WATCH.has_compiled", compiled)
    monkeypatch.setenv("GGM_COMPILE_LAZILY", lazily)
    _finish_compiling()
    assert rehearse.call_count == rehearsals


def test_kernel_input_copies_only_what_it_must():
    ready = np.ones((3, 3))
    assert kernel_input(ready) is ready
    converted = kernel_input(np.broadcast_to(np.float32(1), (3, 3)))
    assert converted.dtype == float
    assert converted.flags.c_contiguous
    assert converted.flags.writeable
