"""The names by which a page's views refer to the same node or pair. `selection.js` reads them."""

from ggm.present.document import to_json


def node_key(name: str) -> str:
    return to_json([name])


def pair_key(first: str, second: str) -> str:
    return to_json([first, second])
