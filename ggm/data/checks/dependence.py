"""Duplicates, totals and shares: columns that follow from other columns."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, name_list, option, some
from ggm.data.checks import search
from ggm.data.checks.columns import SAMPLE_ROWS, Columns, spread_rows, standardised
from ggm.data.checks.relation import Relation, confirm
from ggm.data.checks.rounding import rounding_step

_SPARE_ROWS = 10
_SAYINGS = {
    "copy": "duplicates",
    "total": "is the total of",
    "mean": "is the mean of",
    "weighted": "is a weighted sum of",
}


def check_dependence(columns: Columns, free_blocks: Sequence[Collection[str]]) -> Iterator[Note]:
    """Refuse computed columns, except inside one of `free_blocks`, where a penalty copes."""
    size, n_rows = columns.values.shape
    refused, coincidences = [], []
    for relation in _relations(columns):
        names = columns.named(relation.members)
        if any(set(names) <= set(block) for block in free_blocks):
            continue
        if not relation.certain and relation.n_rows < size + _SPARE_ROWS:
            if relation.kind == "copy" and 2 * relation.n_rows > n_rows:
                coincidences.append(names)
        elif relation.kind == "shares" and n_rows <= size and 2 * len(names) < size:
            # Such a table is singular anyway, and most of its edges are not touched.
            finding = _finding(relation, columns)
            yield Note("shares", names, serious=True, finding=finding, advice=_SHARES)
        else:
            refused.append(relation)
    if refused:
        raise InputError(_refusal(refused, columns))
    if coincidences:
        involved = dict.fromkeys(name for names in coincidences for name in names)
        yield Note("coincidence", involved, pairs=[name_list(names) for names in coincidences])


def _relations(columns: Columns) -> Iterator[Relation]:
    """Every relation found. The result of one takes no part in the later ones."""
    size, n_rows = columns.values.shape
    complete = np.flatnonzero(columns.complete)
    ample = len(complete) >= 2 * size + 2 * _SPARE_ROWS
    sample = _sample(columns, complete if ample else np.arange(n_rows))
    removed: set[int] = set()

    def first_confirmed(*sets: search.Members) -> Iterator[Relation]:
        """Nothing also when it holds in the sample only; its result is set aside even so."""
        for members in sets:
            if removed.isdisjoint(members) and (found := confirm(sample, members)):
                removed.add(found.target)
                if sample.shape[1] == n_rows or (found := confirm(columns.values, members)):
                    yield found
                return

    scores = standardised(sample)
    if not ample:
        for members in search.close_pairs(scores.astype(np.float32), ~np.isnan(sample)):
            yield from first_confirmed(members)
    if sample.shape[1] >= size + 3:
        filled = not ample and len(complete) < n_rows
        # Each relation found costs another inversion, so a huge table reports only the first few.
        for _ in range(min(size - 1, 3 + int(2e10 / size**3))):
            before = len(removed)
            for sets in search.by_inversion(scores, removed, filled):
                yield from first_confirmed(*sets)
                if len(removed) > before:
                    break
            else:
                break
    if not ample and size > 2:
        single = scores.astype(np.float32)
        explained = search.well_explained(single, search.lengths(sample, scores))
        targets = sorted({*search.likely_scores(columns.names), *explained})
        for members in (*search.runs(sample, targets), *search.by_selection(single, targets)):
            yield from first_confirmed(members)
        if not removed and _all_are_shares(columns):
            yield Relation(size - 1, tuple(range(size - 1)), "shares", 1.0, len(complete))


def _sample(columns: Columns, rows: Integers) -> Floats:
    """Some of `rows`, and more where needed for a rare value to show."""
    chosen = rows[spread_rows(len(rows), max(SAMPLE_ROWS, 2 * len(columns.names) + 50))]
    sample = columns.rows(chosen)
    flat = np.flatnonzero(sample.min(axis=1) == sample.max(axis=1))
    if len(flat) and len(chosen) < len(rows):
        rare = [rows[columns.values[j, rows] != sample[j, 0]][:30] for j in flat]
        sample = columns.rows(np.union1d(chosen, np.concatenate(rare)))
    return sample


def _all_are_shares(columns: Columns) -> bool:
    """Whether every row has the same sum, which shows even with too few rows to regress."""
    values = columns.values[:, columns.complete]
    if values.shape[1] < 5 or columns.low.min() < 0:
        return False
    spread = values.sum(axis=0).std()
    if spread > 0.1 * np.sqrt(values.var(axis=1).sum()):
        return False
    return bool(spread <= rounding_step(values.ravel()) * np.sqrt(len(values)))


_SHARES = Phrase("advice/shares")


def _finding(relation: Relation, columns: Columns) -> str:
    rows = "every row" if relation.share > 0.995 else f"{relation.share:.0%} of the rows"
    if relation.kind == "shares":
        return f"{name_list(columns.named(relation.members), 25)} have a constant sum in {rows}"
    culprit, saying = _culprit(relation, columns), _SAYINGS[relation.kind]
    if relation.kind == "total" and len(relation.parts) == 2:
        saying = "is the sum or difference of"
    elif culprit != columns.names[relation.target]:
        saying = _SAYINGS["weighted"]
    parts = [name for name in columns.named(relation.members) if name != culprit]
    finding = f"'{culprit}' {saying} {name_list(parts, 25)}"
    return finding if relation.share > 0.995 else f"{finding} in {rows}"


def _culprit(relation: Relation, columns: Columns) -> str:
    """The column to leave out: for post = pre + change, the one whose name gives it away."""
    names = columns.named((relation.target, *relation.parts))
    telling = [name for name in names if search.SCORE_NAME.search(name)]
    return telling[0] if len(telling) == 1 and len(names) == 3 else names[0]


def _refusal(relations: Sequence[Relation], columns: Columns) -> str:
    relations = sorted(relations, key=lambda relation: relation.target)
    findings = [_finding(relation, columns) for relation in relations]
    for i, relation in enumerate(relations):
        sums = columns.values[list(relation.members)].sum(axis=0)
        if relation.kind == "shares" and not np.isnan(sums).all():
            findings[i] += f" (they add up to {np.nanmedian(sums):.3g})"
    computed = [_culprit(r, columns) for r in relations if r.kind != "shares"]
    message = f"{some(findings)}."
    if computed:
        message += (
            " Up to units, reversal and rounding, such a column adds nothing, and it distorts the "
            "partial correlations of the others. Leave it out with "
            f"{option('exclude', computed)}."
        )
    if len(computed) < len(relations):
        message += f" {_SHARES} If they mark categories, leave one out with `--exclude`."
    if not all(relation.certain for relation in relations):
        message += (
            " With few rows or rare values this can be chance and no mistake. The data then cannot "
            "tell these columns apart, and only more rows would let you keep them all."
        )
    return message
