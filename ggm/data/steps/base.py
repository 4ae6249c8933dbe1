"""What a step is told."""

from dataclasses import dataclass
from functools import cached_property

from ggm.core.settings import Settings
from ggm.data.choose import Needs, Roles
from ggm.data.declared import Declared, read_declared
from ggm.data.finder import ColumnFinder
from ggm.data.read.sheet import Sheet


@dataclass(frozen=True)
class Choice:
    """The columns that the user chose, and the options that came with them."""

    finder: ColumnFinder
    roles: Roles
    settings: Settings
    needs: Needs

    @cached_property
    def missing(self) -> Declared:
        return read_declared(self.settings.na_values, self.finder, "`--na-values`")

    @cached_property
    def real(self) -> Declared:
        return read_declared(self.settings.real_values, self.finder, "`--real-values`")

    def in_text(self, sheet: Sheet) -> dict[str, int]:
        """The positions of the variables that are held as text."""
        positions = ((name, self.finder.position[name]) for name in self.roles.variables)
        return {name: j for name, j in positions if sheet.dtypes[j].kind in "OU"}
