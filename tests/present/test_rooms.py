"""The imports inside `present`, those for types included."""

from graphlib import TopologicalSorter

import grimp

# Each may import those before it.
ROOMS = ["text", "files", "scope", "document", "scene", "charts", "render", "report", "export"]


def test_imports_point_one_way_and_make_no_cycle():
    graph = grimp.build_graph("ggm", cache_dir=None)
    modules = graph.find_descendants("ggm.present")
    room = {module: ROOMS.index(module.split(".")[2]) for module in modules}
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert [
        (one, other) for one in modules for other in imports[one] if room[other] > room[one]
    ] == []
    assert set(TopologicalSorter(imports).static_order()) == modules
