"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import ggm
from ggm.cli import app
from ggm.core.settings import OPTIONS, flag

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    """Python blocks share a namespace. `sh` blocks are ggm commands on the files they write."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert (program, result.exit_code) == ("ggm", 2 if "# refused" in line else 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_option():
    text = (CHECKOUT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in OPTIONS if f"`{flag(name)}`" not in text] == []


@pytest.mark.parametrize("name", [name for name in ggm.__all__ if name[0].islower()])
def test_a_public_function_has_parameters_and_an_example_that_runs(name):
    function = getattr(ggm, name)
    (examples,) = doctest.DocTestFinder().find(function, globs={name: function})
    assert "Parameters" in function.__doc__
    assert examples.examples
    assert doctest.DocTestRunner().run(examples).failed == 0
