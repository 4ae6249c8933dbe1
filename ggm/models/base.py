"""What a model is: a table in, named networks out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ggm.core.arrays import Floats, Integers
from ggm.core.network import Network
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.inference.dependence import Dependence
from ggm.inference.plan import Plan


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A way to fit a table. Whatever `settings` and `plan` leave open, the first fit decides."""

    settings: Settings
    plan: Plan | None = None

    @property
    def dependence(self) -> Dependence:
        """How the rows depend on each other, once a fit has found out."""
        return self.plan.dependence if self.plan else Dependence()

    @abstractmethod
    def fit(self, table: Table) -> "Fit": ...

    def for_draws(self, fit: "Fit", *, repeats_rows: bool, own_errors: bool = False) -> "Model":
        """The model that resampling refits, given this one's `fit`. Unless draws need their
        `own_errors`, it may take the standard errors from that fit."""
        return self

    def shortcut(self, table: Table) -> "Shortcut | None":
        """A quicker way than `fit` for draws from `table`, if there is one."""
        return None

    def for_pooling(self, fit: "Fit") -> "Fit":
        """`fit` with rows that may be mixed with another group's, and the model for such rows."""
        return fit


# From a draw's rows, and what takes them from a table, to its fit; or to None, for a whole refit.
Shortcut = Callable[[Integers, Callable[[Table], Table]], "Fit | None"]


@dataclass(frozen=True, eq=False)
class Fit:
    """The `networks` of the rows in `table`. `model` has every choice made, and so fits other rows
    in the same way. `scores` are those rows standardised; matrix input has none."""

    model: Model
    table: Table
    networks: Mapping[str, Network]
    scores: Floats | None = None

    @property
    def rows(self) -> Floats:
        """The `scores`, for a step that has already refused matrix input."""
        assert self.scores is not None
        return self.scores
