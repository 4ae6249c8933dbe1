"""From the ways in which a user can ask for columns to their names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from numbers import Integral
from typing import Any

from ggm.core.errors import InputError
from ggm.core.settings import ColumnList
from ggm.core.wording import count, name_list, suggestion


class ColumnFinder:
    """Turns names, positions, ranges, globs and group names into column names."""

    def __init__(self, names: Sequence[str], groups: Mapping[str, str]) -> None:
        self.names = tuple(names)
        self.groups = groups
        self.position = {name: index for index, name in enumerate(names)}

    def find(self, wanted: ColumnList, option: str) -> dict[str, bool]:
        """The columns in the order asked for, each with whether it was named by itself."""
        found: dict[str, bool] = {}
        for item in self._items(wanted):
            if item in self.position or not isinstance(item, str):
                found[self.one(item, option)] = True
            else:
                for name in self._expand(item, option):
                    found.setdefault(name, False)
        return found

    def one(self, item: Any, option: str) -> str:
        """The single column that a name or a position stands for."""
        if str(item) in self.position:
            return str(item)
        if isinstance(item, Iterable) and not isinstance(item, str):
            raise InputError(
                f"{option} takes the name of one column, not a {type(item).__name__}. Put the "
                "values in the table as a column, and give its name."
            )
        if not isinstance(item, Integral) or isinstance(item, bool):
            raise self._unknown(str(item), option)
        if not -len(self.names) <= int(item) < len(self.names):
            raise InputError(
                f"{option} asks for position {item}, but there are only "
                f"{count(len(self.names), 'column')}. Positions count from 0."
            )
        return self.names[int(item)]

    def spelt(self, wanted: ColumnList, option: str) -> str | list[str]:
        """`wanted` with names for positions: as one text, unless commas make that ambiguous."""
        items = [i if isinstance(i, str) else self.one(i, option) for i in self._items(wanted)]
        joined = ",".join(items)
        return joined if list(self._split(joined)) == items else items

    def _items(self, wanted: ColumnList) -> Iterator[Any]:
        if wanted is None:
            return
        is_list = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        for item in wanted if is_list else [wanted]:
            if isinstance(item, str):
                yield from self._split(item)
            else:
                yield item if isinstance(item, Integral) else str(item)

    def _split(self, text: str) -> Iterator[str]:
        """Split at commas, except inside a name: the longest run that is a name wins."""
        if text in self.position:
            yield text
            return
        known = {*self.names, *self.groups.values()} if "," in text else set()
        most = max((name.count(",") for name in known), default=0) + 1
        pieces = text.split(",")
        start = 0
        while start < len(pieces):
            runs = (",".join(pieces[start : start + size]).strip() for size in range(most, 1, -1))
            item = next((run for run in runs if run in known), pieces[start].strip())
            start += item.count(",") + 1
            if item:
                yield item

    def _expand(self, item: str, option: str) -> Sequence[str]:
        if members := [name for name in self.names if self.groups.get(name) == item]:
            return members
        if ".." in item:
            return self._range(item, option)
        if not set("*?[") & set(item):
            raise self._unknown(item, option)
        if matches := [name for name in self.names if fnmatchcase(name, item)]:
            return matches
        raise InputError(f"{option}: no column matches '{item}'.{self._listing()}")

    def _range(self, item: str, option: str) -> Sequence[str]:
        # Names made by R often hold dots, so every '..' is tried as the one that joins the ends.
        cuts = [index for index in range(len(item)) if item.startswith("..", index)]
        ends = [(item[:cut].strip(), item[cut + 2 :].strip()) for cut in cuts]
        best = max(ends, key=lambda pair: sum(end in self.position for end in pair))
        first, last = (self.position[self.one(end, option)] for end in best)
        if first > last:
            raise InputError(
                f"{option}: '{best[0]}' comes after '{best[1]}' in the data. "
                f"Write {best[1]}..{best[0]}."
            )
        return self.names[first : last + 1]

    def _unknown(self, name: str, option: str) -> InputError:
        hint = suggestion(name, [*self.names, *self.groups.values()]) or self._listing()
        return InputError(f"{option}: there is no column '{name}'.{hint}")

    def _listing(self) -> str:
        return f" The columns are {name_list(self.names)}."
