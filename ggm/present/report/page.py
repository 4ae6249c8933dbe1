"""What a report says, apart from how it looks. `templates/report.html` draws any `Page`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

import pandas as pd

from ggm.present.document import flat_table
from ggm.present.scene.drawing import Drawing
from ggm.present.text import heading

MOST_ROWS = 20_000
# Shrunk any further, small text could not be read.
_WIDEST_ON_A_PHONE = 460

# Titles and formats of the columns that a general rule would get wrong.
_COLUMNS = {
    "source": ("Variable", "text"),
    "target": ("Variable", "text"),
    "partial_correlation": ("Partial", "signed"),
    "ci_low": ("Lower", "decimal"),
    "ci_high": ("Upper", "decimal"),
    "p_value": ("p", "p"),
    "p_adjusted": ("Corrected p", "p"),
    "cross_validated": ("Cross-validated", "decimal"),
    "predictability": ("Predictability (R²)", "decimal"),
    "expected_influence": ("Expected influence", "signed"),
    "difference": ("Difference", "signed"),
    "betweenness": ("Betweenness", "whole"),
    "community_stability": ("Stays in community", "percent"),
    "share": ("Share", "percent"),
    "mean": ("Mean", "amount"),
    "sd": ("SD", "amount"),
    "closeness": ("Closeness", "amount"),
}


@dataclass(frozen=True)
class Options:
    """What the user asked of the presentation, and the node `fills` that figures keep to."""

    layout: Any = None
    show_rows: bool = False
    fills: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Figure:
    """`name` is unique in its page, and names the file that the figure is saved as.

    A phone shows the `narrow` drawing, if there is one.
    """

    name: str
    drawing: Drawing
    caption: str
    title: str = ""
    narrow: Drawing | None = None


def responsive(name: str, draw: Callable[..., Drawing], caption: str, title: str = "") -> Figure:
    """The figure that `draw` makes, which is asked for a `narrow` one too if a phone needs it."""
    drawing = draw()
    narrow = draw(narrow=True) if drawing.width > _WIDEST_ON_A_PHONE else None
    return Figure(name, drawing, caption, title, narrow)


@dataclass(frozen=True, eq=False)
class Listing:
    """A table. `keys` are the columns that name a row's node or pair, and `bars` get a bar.

    `scope` says which rows or columns these are. A saved file has it before the result's own.
    """

    name: str
    table: pd.DataFrame
    keys: tuple[str, ...] = ()
    bars: tuple[str, ...] = ()
    title: str = ""
    columns: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    scope: str = ""

    def data(self) -> dict[str, Any]:
        """The table as `table.js` takes it. A column with no value is left out."""
        table = flat_table(self.table).head(MOST_ROWS)
        if len(table):
            table = table.dropna(axis="columns", how="all")
        cut = f" The first {MOST_ROWS:,} of {len(self.table):,} rows."
        words = {True: "yes", False: "no"}
        table = table.assign(**{n: table[n].map(words) for n in table.select_dtypes(bool)})
        return {
            "name": self.name,
            "keys": self.keys,
            "scope": self.scope + cut * (len(self.table) > MOST_ROWS),
            "columns": [self._column(str(name), column) for name, column in table.items()],
            "rows": list(zip(*(column.tolist() for _, column in table.items()), strict=True)),
        }

    def _column(self, name: str, values: pd.Series) -> dict[str, Any]:
        usual = {"f": "decimal", "i": "whole", "u": "whole"}.get(values.dtype.kind, "text")
        title, form = {**_COLUMNS, **self.columns}.get(name, (heading(name), usual))
        return {"name": name, "title": title, "format": form, "bar": name in self.bars}


@dataclass(frozen=True)
class SideBySide:
    """Elements that stand side by side where there is room."""

    elements: Sequence["Element"]


@dataclass(frozen=True)
class Tabs:
    """Panels of which the reader sees one at a time."""

    title: str
    panels: Mapping[str, Sequence["Element"]]


@dataclass(frozen=True)
class Facts:
    """A few large figures, each as (value, what it is)."""

    items: Sequence[tuple[str, str]]


Element = Paragraph | Figure | Listing | SideBySide | Tabs | Facts
Wanted = TypeVar("Wanted", Figure, Listing)


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    elements: Sequence[Element]
    short_title: str = ""


@dataclass(frozen=True, kw_only=True)
class Page:
    """`kind` says what analysis this is, `lede` what it found, and `guide` how to read it.

    `labels` are those of the variables. `painted` makes the figures that an explorer paints itself.
    """

    kind: str
    lede: Sequence[str]
    sections: Sequence[Section]
    methods: Sequence[str]
    guide: Sequence[tuple[str, str]]
    explorer: Mapping[str, Any] | None = None
    edge_text: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    painted: Mapping[str, Callable[[], Drawing]] = field(default_factory=dict)

    def every(self, kind: type[Wanted], most_panels: int | None = None) -> list[Wanted]:
        """The page's figures or its tables, however deep, in the first panels of each choice."""
        elements = (element for section in self.sections for element in section.elements)
        return [element for element in nested(elements, most_panels) if isinstance(element, kind)]


def nested(elements: Iterable[Element], most_panels: int | None = None) -> Iterator[Element]:
    for element in elements:
        yield element
        if isinstance(element, SideBySide):
            yield from nested(element.elements, most_panels)
        elif isinstance(element, Tabs):
            yield from nested(chain(*list(element.panels.values())[:most_panels]), most_panels)
