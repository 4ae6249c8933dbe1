"""The printed command gives the result again, whatever Python was given, in any shell."""

import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ggm
from ggm.cli import app
from ggm.core.wording import quoted
from ggm.present.document import json_pieces
from ggm.present.report.command import reproduce

NAMES = ["algebra", "a,b", "-sleep", "$x & 'y'", 'say "no"', "7", "time: s", "q1", "q2"]
KEYS = ["arm", "site", "flag"]


def study(generator):
    """Rows with codes for blanks, and at random with skew, clusters or dependence in one arm."""
    n_rows = generator.choice([48, 240])
    site, values = np.arange(n_rows) // 2, generator.normal(size=(n_rows, len(NAMES)))
    values[:, 1:] += 0.5 * values[:, :-1]
    match generator.integers(4):
        case 0:
            values[:, 0] = np.exp(values[:, 0])
        case 1:
            values += 2 * generator.normal(size=values.shape)[site]
        case 2:
            for row in range(1, n_rows // 2):
                values[row] = 0.7 * values[row - 1] + 0.7 * values[row]
    frame = pd.DataFrame(values.round(2), columns=NAMES)
    frame.loc[[3, 9], "algebra"], frame.loc[5, "q1"] = 0.67, 0.67
    arm = np.repeat(["early, mild", "late"], n_rows // 2)
    return frame.assign(arm=arm, site=[f"s{number}" for number in site], flag=site % 2 == 0)


def random_call(generator, command):
    def pick(*choices):
        return choices[generator.integers(len(choices))]

    def column(name):
        position = [*NAMES, *KEYS].index(name)
        return pick(name, np.int64(position), position - len(NAMES) - len(KEYS))

    def columns(names):
        items = [column(name) for name in names]
        return pick(items, tuple(items), iter(items), pd.Index(names), ",".join(names))

    # The position 7 would mean the column of that name.
    names = [name for name in generator.permutation(NAMES).tolist() if name != "q1"]
    codes = pick([0.67], 0.67, "0.67", (0.67, "n:a", "1,5"))
    optional = {
        "na_values": pick(codes, {column("algebra"): codes}, {"q*": codes, "a,b": 0.1}),
        "real_values": pick({column(names[0]): [99]}, [99, -99]),
        "correlation": pick("spearman", "npn"),
        "missing": pick("listwise", "pairwise", "em"),
        "test": pick("t", "robust"),
        "cluster": column("site"),
        "level": pick(0.01, 1 / 7),
        "exclude": columns(names[-1:]),
    }
    blocks = {"x": columns(names[:2]), "y": columns(names[2:4])}
    if command in ("network", "compare"):
        needed = {"columns": columns(names[:6])}
        optional |= {"correction": "holm", "min_weight": 0.1, "method": "shrinkage", "seed": 3}
    if command == "network":
        needed |= pick({}, blocks)
    elif command == "compare":
        by, levels = pick(("arm", ["late", "early, mild"]), ("flag", (True, False)))
        needed |= {"by": column(by), "permutations": 10}
        optional["between"] = levels
    elif command == "cca":
        needed = blocks
        optional |= {"given": columns(names[4:6]), "permutations": 20, "method": "ridge"}
    else:
        needed = {"x": column(names[0]), "y": column(names[1])}
        optional["given"] = pick([], columns(names[2:5]))
    return needed | {name: value for name, value in optional.items() if generator.random() < 0.3}


def findings(document):
    # These tell a guess from a choice, and spell options for Python or for the command line.
    wording = ("settings", "notes", "roles", "test_description")
    return {key: part for key, part in json.loads(document).items() if key not in wording}


def run_again(result):
    program, command, *arguments = shlex.split(reproduce(result).line)
    rerun = CliRunner().invoke(app, [command, "--json", "--no-report", *arguments])
    assert (program, rerun.exit_code) == ("ggm", 0), rerun.output
    return findings(rerun.stdout)


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("network", ggm.fit_network),
        ("cca", ggm.fit_cca),
        ("pair", ggm.partial_correlation),
        ("compare", ggm.compare_networks),
    ],
)
def test_the_command_of_a_random_call_gives_its_result(command, function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repeated = 0
    for seed in range(25):
        generator = np.random.default_rng(seed)
        study(generator).to_csv("my data.csv", index=False)
        try:
            result = function(tmp_path / "my data.csv", **random_call(generator, command))
        except ggm.InputError:
            continue
        assert run_again(result) == findings(b"".join(json_pieces(result))), reproduce(result).line
        repeated += 1
    assert repeated >= 15


def test_positions_and_mappings_are_spelt_with_names(frame):
    network = ggm.fit_network(frame, columns=[0, 1, -1], na_values={"a1": [67], 1: "n:a"})
    assert {"--columns=a1,a2,c4", "--na-values=a1:67,a2:n:a"} <= set(reproduce(network).words)
    assert network.table.missing.by_column == {"a1": ("67",), "a2": ("n:a",)}


def test_a_part_gives_the_command_of_the_whole(results):
    group = results["compare"].networks["late"]
    assert reproduce(group).words[:4] == ("ggm", "compare", "data.csv", "--by=half")
    assert reproduce(results["linked"].cca).words[1] == "network"


def test_the_command_of_a_bootstrap_and_of_a_frame(network):
    command = reproduce(network.bootstrap(20, seed=7))
    assert {"data.csv", "--groups=groups.csv", "--bootstrap=20", "--seed=7"} <= set(command.words)
    assert len(command.advice) == 2


def random_words(letters):
    generator = np.random.default_rng(0)
    return ["".join(generator.choice(list(letters), generator.integers(7))) for _ in range(2000)]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs POSIX shells")
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_posix_shell_reads_any_quoted_word(shell, tmp_path):
    words = random_words("x é\n'\"\\$`!%&|;<>(){}[]*?~#^=,-")
    line = " ".join(map(quoted, words))
    assert shlex.split(line) == words
    run = subprocess.run([shell, "-c", f"printf '%s\\0' {line}"], capture_output=True, cwd=tmp_path)
    assert run.stdout.decode().split("\0")[:-1] == words


def test_ordinary_names_need_only_the_quotes_that_cmd_knows():
    for word in [*random_words("x é'&|;<>()*?^=,-"), "income ($)", "in $", "50%", r"a\b c"]:
        assert quoted(word) == f'"{word}"' or re.fullmatch(r"[\w=,-]+", quoted(word))
