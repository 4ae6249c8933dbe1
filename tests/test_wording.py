"""Every code has words, and options are spelt for whoever is reading."""

import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ggm
from ggm.cli import app
from ggm.core.settings import OPTIONS, flag
from ggm.core.wording import Phrase, catalogue, on_command_line, option, spelt

SOURCES = [path for path in Path(ggm.__file__).parent.rglob("*.py") if "cli" not in path.parts]


def test_every_code_in_the_source_has_words_that_need_only_its_facts():
    calls = [
        node
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Note", "Phrase")
    ]
    plain = [call for call in calls if isinstance(call.args[0], ast.Constant)]
    assert len(plain) > 50
    for call in plain:
        facts = {"columns", *(keyword.arg for keyword in call.keywords)}
        needed = set(re.findall(r"\{(\w+)", catalogue()[call.args[0].value]))
        assert None in facts or needed <= facts, call.args[0].value


def test_no_message_names_a_bare_flag():
    flags = "|".join(map(flag, OPTIONS))
    texts = list(catalogue().values())
    for path in SOURCES:
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        texts += [node.value for node in nodes if isinstance(getattr(node, "value", 0), str)]
    assert [text for text in texts if re.search(rf"(?<!`)({flags})\b", text)] == []


@pytest.mark.parametrize(
    ("marked", "keyword"),
    [
        ("`--missing em`", 'missing="em"'),
        ("`--min-weight`", "min_weight="),
        (option("na_values", ["-99"]), "na_values=-99"),
        (option("na_values", ["-99", "q1:9"]), 'na_values="-99,q1:9"'),
        (option("exclude", ['a "b"', "c`d", "007"]), r'exclude="a \"b\",c`d,007"'),
    ],
)
def test_an_option_is_a_keyword_in_python_and_a_flag_on_the_command_line(marked, keyword):
    assert spelt(f"Use {marked}.") == f"Use {keyword}."
    with on_command_line():
        assert spelt(marked) == marked[1:-1]


def test_one_refusal_in_both_spellings(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4))).add_prefix("v")
    frame.iloc[:6, 0] = -99
    frame.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ggm.InputError, match="missing with na_values=-99, or real with real_v"):
        ggm.fit_network(frame)
    assert (
        "with --na-values=-99,"
        in CliRunner().invoke(app, ["check", str(tmp_path / "a.csv")]).stderr
    )


def test_a_users_text_is_no_template():
    assert "'{x}'" in str(Phrase("at/cells", name="{x}", cells=1))
