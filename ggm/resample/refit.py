"""A model with its choices held fixed, ready to be fitted to other rows."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ggm.core.errors import InputError
from ggm.core.network import Network
from ggm.core.notes import Note
from ggm.core.progress import reporting_to
from ggm.data.table import Key, Source, Table
from ggm.inference.units import Drawn
from ggm.models.base import Fit, Model, Shortcut

# Past this share of failed draws, those that are left say too little about the rest.
_SERIOUS_FAILURES = 0.05
# These options have done their work by now, and may hold anything from a table to an iterator.
_SPENT_OPTIONS = (
    *("columns", "exclude", "groups", "x", "y", "between"),
    *("ordinal", "na_values", "real_values", "given", "samples", "nominal"),
)


@dataclass(frozen=True)
class Failure:
    """A draw that could not be fitted."""

    reason: str


@dataclass(frozen=True, eq=False)
class Refitter:
    """The network called `name` of a `model` with every choice made, on rows drawn from `table`."""

    table: Table
    model: Model
    name: str

    @classmethod
    def of(cls, table: Table, model: Model, name: str) -> "Refitter":
        """Keep only what a fit reads, since this may be sent to other machines."""
        table = replace(
            table,
            values=None if table.values is None else np.ascontiguousarray(table.values),
            labels={},
            groups={},
            by=None,
            cluster=None,
            possible_clusters=(),
            row_numbers=None,
            columns=(),
            source=Source("data"),
            notes=(),
        )
        spent: dict[str, Any] = dict.fromkeys(_SPENT_OPTIONS)
        plan = model.plan and replace(model.plan, notes=())
        return cls(
            table, replace(model, settings=replace(model.settings, **spent), plan=plan), name
        )

    def fit(self, drawn: Drawn) -> Network | Failure:
        take = partial(self._take, drawn)
        return self._attempt(
            lambda: (
                (self._shortcut and self._shortcut(drawn.rows, take))
                or self.model.fit(take(self.table))
            )
        )

    def fit_table(self, table: Table) -> Network | Failure:
        return self._attempt(lambda: self.model.fit(table))

    @cached_property
    def _shortcut(self) -> Shortcut | None:
        """Made where the draws run, since it is far larger than the table."""
        try:
            return self.model.shortcut(self.table)
        except InputError:
            return None

    def _take(self, drawn: Drawn, table: Table) -> Table:
        table, cluster = table.take(drawn.rows), self.model.dependence.cluster
        if not cluster or drawn.clusters is None:
            return table
        key = Key(cluster, drawn.clusters, levels=())
        # A subject that is drawn twice counts as two.
        is_subject = table.subject and table.subject.name == cluster
        return replace(table, cluster=key, subject=key if is_subject else table.subject)

    def _attempt(self, fit: Callable[[], Fit]) -> Network | Failure:
        try:
            with reporting_to(), np.errstate(all="ignore"):
                network = fit().networks[self.name]
        except (InputError, np.linalg.LinAlgError) as error:
            return Failure(error.args[0])
        if not np.isfinite(network.estimate).all():
            return Failure("Some partial correlations were undefined.")
        return network


def failure_notes(failures: Counter[str], total: int, draws: str) -> Iterator[Note]:
    """A note on the resamples, subsamples or permutations that failed, if any did."""
    if failed := failures.total():
        cause, serious = failures.most_common(1)[0][0], failed > _SERIOUS_FAILURES * total
        yield Note(
            f"failed_draws/{draws}", serious=serious, failed=failed, total=total, cause=cause
        )


def generator_for(seed: int, *position: int) -> np.random.Generator:
    """An independent random stream for each position under a seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=position))
