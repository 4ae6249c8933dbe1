import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ggm
from benchmarks.calibration import simulate as sim
from ggm.cli import app
from ggm.core.commands import COMMAND_OPTIONS
from ggm.core.settings import flag

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = sim.gaussian(np.random.default_rng(1), sim.correlation_of(sim.chain(6)), 300)
    frame = pd.DataFrame(rows, columns=list("abcdef")).round(4).assign(arm=["one", "two"] * 150)
    frame.to_csv("study.csv", index=False)
    return frame


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def in_a_process(*arguments, **keywords):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **keywords)


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("line", "report", "field"),
    [
        ("network study.csv --x a..c --y d --y e", "study.html", "cca"),
        ("network study.csv --bootstrap 20", "study.html", "bootstrap"),
        ("cca study.csv --x a,b --y c,d --given e", "study-cca.html", "correlations"),
        ("pair study.csv a c --given b", "study-pair.html", "semi_partial"),
        ("compare study.csv --by arm --permutations 50", "study-compare.html", "structure_p_value"),
        ("check study.csv -o reports/checked.html", "checked.html", "variables"),
    ],
)
def test_each_command_writes_its_report_and_one_json_document(line, report, field):
    document = strict(invoke(line + " --json").stdout)
    assert {"n_samples", "settings", "notes", field} <= set(document)
    assert os.listdir("reports") == [report]
    assert invoke(line).stdout.endswith(f"Replaced {Path('reports', report)}\n")


def test_the_command_line_and_the_library_agree(frame):
    result = invoke("network study.csv --correction holm --level 0.01 --json --no-report")
    expected = ggm.fit_network(frame, correction="holm", level=0.01).edges
    pd.testing.assert_frame_equal(pd.DataFrame(strict(result.stdout)["edges"]), expected)
    assert "'arm'" in result.stderr
    assert os.listdir() == ["study.csv"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--columns a,bb", "'bb'"),
        ("--method lasso", "'glasso'"),
        ("--x a", "--y"),
        ("-o study.csv", "study.csv"),
        ("--export ./study.csv", "study.csv"),
        ("--export edges.doc", "graphml"),
        ("--export-figures figures.csv", ".pdf"),
        ("-o edges.csv", "use --export"),
        ("--no-report --open", "--no-report"),
        ("--layout spiral", "spiral"),
    ],
)
def test_a_refusal_is_one_message_and_touches_nothing(flags, message):
    before = Path("study.csv").read_bytes()
    result = invoke(f"network study.csv {flags}")
    assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)
    assert message in result.stderr
    assert os.listdir() == ["study.csv"]
    assert Path("study.csv").read_bytes() == before


def test_a_file_that_cannot_be_written_does_not_cost_the_findings():
    result = invoke("network study.csv --layout blocks")
    assert result.exit_code == 2 and "5 edges" in result.stdout
    assert invoke("network study.csv --layout blocks --json").stdout == ""


@pytest.mark.parametrize("command", COMMAND_OPTIONS)
def test_help_lists_every_flag_once(command):
    lines = invoke(f"{command} --help").stdout.splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  --")]
    assert len(set(listed)) == len(listed)
    assert {*map(flag, COMMAND_OPTIONS[command]), "--export"} <= set(listed)


def test_a_file_on_standard_input_is_not_overwritten():
    before = Path("study.csv").read_bytes()
    with Path("study.csv").open() as file, pytest.raises(subprocess.CalledProcessError) as refusal:
        in_a_process("-m", "ggm", "network", "-", "--export", "study.csv", stdin=file)
    assert "is an input" in refusal.value.stderr
    assert Path("study.csv").read_bytes() == before


def test_the_default_report_of_another_input_is_kept(frame):
    for year, rows in (("2023", frame[:200]), ("2024", frame[100:]), ("2025", frame)):
        Path(year).mkdir()
        rows.to_csv(f"{year}/data.csv", index=False)
    report, kept = Path("reports/data.html"), Path("reports/data.1.html")
    assert invoke("network 2023/data.csv").stdout.endswith(f"Wrote {report}\n")
    first = report.read_bytes()
    assert invoke("network 2024/data.csv --layout blocks").exit_code == 2
    assert os.listdir("reports") == ["data.html"] and report.read_bytes() == first
    assert invoke("network 2024/data.csv").stdout.endswith(f"to {kept}\nWrote {report}\n")
    assert invoke("network 2024/data.csv --level 0.01").stdout.endswith(f"Replaced {report}\n")
    assert "data.2.html" in invoke("network 2025/data.csv").stdout
    assert invoke(f"network 2023/data.csv -o {report}").stdout.endswith(f"Replaced {report}\n")
    assert kept.read_bytes() == first and len(os.listdir("reports")) == 3


def test_another_sheet_is_another_input(frame):
    with pd.ExcelWriter("book.xlsx") as book:
        for sheet in ("early", "late"):
            frame.to_excel(book, sheet_name=sheet, index=False)
    invoke("network book.xlsx --sheet early")
    assert "book.1.html" in invoke("network book.xlsx --sheet late").stdout


def test_every_output_says_whether_it_replaced_a_file():
    line = "network study.csv -o a.html --export a.csv --export-figures figures/[a].svg"
    for verb in ("Wrote", "Replaced"):
        said = invoke(line).stdout.splitlines()[-4:]
        assert [text.split()[0] for text in said] == [verb] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("| true", 0),
        ("--json 2>&1 | true", 0),
        (">&-", 0),
        ("--json 2>&-", 0),
        (">/dev/full", 1),
        ("--json >/dev/full", 1),
        ("2>/dev/full", 0),
    ],
)
def test_a_closed_or_full_stream_does_not_cost_the_report(ending, status):
    line = f'"$0" -m ggm network study.csv {ending}'
    shell = ["bash", "-o", "pipefail", "-c", line, sys.executable]
    run = subprocess.run(shell, capture_output=True, text=True)
    assert run.returncode == status and Path("reports/study.html").exists(), run.stderr
    assert "Traceback" not in run.stderr and "Exception" not in run.stderr
    assert ("No space left" in run.stderr) == bool(status)
    if ending == "--json 2>&-":
        assert strict(run.stdout)["n_samples"] == 300


def test_names_cannot_steer_the_terminal(frame):
    frame.rename(columns={"b": "\x1b[2J[red]b"}).to_csv("study.csv", index=False)
    result = invoke("network study.csv --no-report")
    assert "\x1b" not in result.output
    assert "[2J[red]b" in result.stdout


def test_the_demo_writes_a_report():
    assert "Triglycerides" in invoke("demo").stdout
    assert "Triglycerides" in Path("reports/demo.html").read_text("utf-8")


def test_the_checkout_script_reads_standard_input_on_an_ascii_terminal(frame):
    text = frame.rename(columns={"b": "睡眠"}).to_csv(index=False)
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    script = CHECKOUT / "cli.py"
    run = in_a_process(script, "network", "-", input=text, encoding="utf-8", env=environment)
    assert "5 edges" in run.stdout
    assert "睡眠" in Path("reports/stdin.html").read_text("utf-8")


def test_json_is_utf8_whatever_the_terminal(frame):
    frame.rename(columns={"b": "é😴"}).to_csv("study.csv", index=False)
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    line = ["-m", "ggm", "check", "study.csv", "--json"]
    assert (
        "é😴" in strict(in_a_process(*line, encoding="utf-8", env=environment).stdout)["variables"]
    )


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "pandas"}),
        ("network study.csv --x a,b --y c,d", {"numba", "sklearn", "scipy.stats", "matplotlib"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(line, unwanted):
    code = (
        "import atexit, sys, ggm.cli; atexit.register(lambda: print(*sys.modules)); ggm.cli.main()"
    )
    loaded = set(in_a_process("-c", code, *line.split()).stdout.splitlines()[-1].split())
    assert "click" in loaded
    assert not loaded & unwanted


def test_each_repeat_of_a_flag_may_list_several_codes(frame):
    frame.loc[:2, "a"] = [0.5, 0.25, 0.75]
    frame.to_csv("study.csv", index=False)
    result = invoke("check study.csv --na-values a:0.5,a:0.25 --na-values a:0.75")
    assert "'a' (3 cells)" in result.stderr
