"""The CSV file of all figures, and the tables that the manual takes from it."""

import re
from pathlib import Path

import pandas as pd

from benchmarks.calibration.cells import ERROR_RATE

CSV = Path(__file__).resolve().parents[2] / "docs" / "calibration.csv"
COLUMNS = ["study", "cell", "sets", "measure", "value", "standard_error", "promise", "holds"]


def read(path=CSV):
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=COLUMNS)


def save(path, study, names, new):
    """Put the rows of a `new` cell in place of its old ones, among the study's cells of `names`."""
    old = read(path)
    own = old[(old.study == study) & old.cell.isin(names) & ~old.cell.isin(new.cell)]
    own = pd.concat([own, new]).sort_values("cell", key=lambda c: c.map(names.index), kind="stable")
    rows = pd.concat([old[old.study != study], own]).sort_values("study", kind="stable")
    rows = rows.astype({"sets": int, "value": float, "standard_error": float}).round(4)
    # A run that is stopped while it writes must not lose the file.
    rows[COLUMNS].to_csv(draft := path.with_suffix(".part"), index=False, lineterminator="\n")
    draft.replace(path)


def with_tables(text, rows):
    """The page `text`, with the tables of these `rows` between its markers."""
    for name, table in (("summary", _summary), ("failures", _failures), ("peers", _peers)):
        header, *body = (f"| {' | '.join(map(str, line))} |" for line in table(rows))
        lines = "\n".join([header, "| --- " * (header.count("|") - 1) + "|", *body])
        before, after = re.split(f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", text, maxsplit=1)
        text = f"{before}\n{lines}\n\n{after}"
    return text


def _summary(rows):
    yield "Study", "Cells", "Keep every promise", "Mean error rate", "Worst error rate"
    for study, own in rows.groupby("study"):
        if own.holds.isna().all():
            continue
        cells, rates = own.cell.nunique(), own[own.promise == str(ERROR_RATE)]
        shown = "", ""
        if len(rates):
            shown = f"{rates.value.mean():.3f}", _with_error(rates.loc[rates.value.idxmax()])
        yield f"`{study}`", cells, cells - own.cell[own.holds == "no"].nunique(), *shown


def _failures(rows):
    yield "Study", "Measure", "Promise", "Cells", "The worst", "Its value"
    failed = rows[rows.holds == "no"]
    for (study, measure, promise), own in failed.groupby(["study", "measure", "promise"]):
        worst = own.loc[own.value.idxmin() if "least" in promise else own.value.abs().idxmax()]
        yield f"`{study}`", measure, promise, len(own), worst.cell, _with_error(worst)


def _with_error(row):
    return f"{row.value:.3f} ± {row.standard_error:.3f}" if row.sets > 1 else f"{row.value:.3g}"


def _peers(rows):
    methods = ("ggm", "GeneNet", "huge", "qgraph")
    yield "Data, sets × rows × variables", "Edges", *methods
    for cell, own in rows[rows.study.isin(["known", "peers"])].groupby("cell", sort=False):
        values = dict(zip(own.measure, own.value, strict=True))
        if "edges" in values:
            yield cell, f"{values['edges']:,.0f}", *(_score(values, name) for name in methods)


def _score(values, method):
    if f"{method}: true" not in values:
        return "refused" if f"{method}: refused" in values else ""
    return f"{values[f'{method}: true']:,.0f} + {values[f'{method}: false']:,.0f}"
