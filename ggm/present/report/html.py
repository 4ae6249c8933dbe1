"""A result as HTML: the report, one file that needs nothing else, and the view in a notebook."""

import base64
import hashlib
import platform
import zlib
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from ggm.analysis.result import Result
from ggm.present.document import to_json
from ggm.present.files import (
    Location,
    check_destination,
    input_mark,
    inputs_of,
    stem_of,
    write_file,
)
from ggm.present.render.svg import FONT_FAMILY, to_svg
from ggm.present.render.vis import vis_script
from ggm.present.report.command import reproduce
from ggm.present.report.page import Figure, Listing, Options, Page
from ggm.present.report.pages import as_shown, main_figure, presenter, roles
from ggm.present.report.references import references_in
from ggm.present.scene.layout import check_layout
from ggm.present.scene.palette import THEME
from ggm.present.scope import scope_of
from ggm.present.text import FORMULA, printable
from ggm.version import VERSION

_SCRIPTS = ("dom", "selection", "table", "page")
_EXPLORER_SCRIPTS = (
    *("model", "pens", "picture", "camera", "graph"),
    *("heatmap", "inspector", "controls"),
)
_STYLES = ("page", "sections")


def write_report(
    result: Result, path: Location, *, layout: Any = None, show_rows: bool = False
) -> Path:
    """Write the report of any result, and return its path."""
    inputs = inputs_of(result, layout)
    check_destination(path, inputs)
    check_layout(layout)
    html = report_html(result, Options(layout, show_rows))
    return write_file(path, html.encode(errors="replace"), inputs)


def report_html(result: Result, options: Options) -> str:
    shown = as_shown(result)
    page: Page = presenter(result).page(shown, options)
    page = replace(page, sections=[*page.sections, roles.section(result)])
    methods = " ".join([*page.methods, f"The analysis used ggm {VERSION}."])
    # These stand in the HTML, for a reader without scripts. The rest are drawn when called for.
    open_figures = {figure.name for figure in page.every(Figure, most_panels=1)}
    start, script = _static("js", "start"), _script(page)
    return _template("report.html").render(
        page=page,
        open_figures=open_figures,
        source=result.source,
        input_mark=input_mark(result),
        title=printable(stem_of(result.source.name)),
        notes=shown.notes,
        scope=scope_of(result),
        methods=methods,
        references=references_in(methods),
        command=reproduce(result, options.layout, options.show_rows),
        versions=_versions(),
        shows_rows=options.show_rows,
        theme=THEME,
        styles=Markup(_static("css", *_STYLES, *["explorer"] * bool(page.explorer))),
        parts={"script": script.encode(), **_data(page, result, open_figures)},
        start=Markup(start),
        script_hashes=[_hash(start), _hash(script)],
    )


def _script(page: Page) -> str:
    parts = [*_SCRIPTS, *(f"explorer/{name}" for name in _EXPLORER_SCRIPTS if page.explorer)]
    ready = 'document.documentElement.dataset.ready = "true";'
    own = f'(async () => {{\n"use strict";\n{_static("js", *parts)}\n{ready}\n}})();'
    return f"{vis_script()};\n{own}" if page.explorer else own


def _static(extension: str, *names: str) -> str:
    folder = files("ggm.present") / "static"
    return "\n".join(folder.joinpath(f"{name}.{extension}").read_text("utf-8") for name in names)


def _data(page: Page, result: Result, open_figures: set[str]) -> dict[str, bytes]:
    """What the scripts read: JSON, and the arrays of any explorer."""
    explorer, figures = dict(page.explorer or {}), page.every(Figure)
    arrays = explorer.pop("arrays", b"")
    data = {
        "stem": printable(stem_of(result.source.name)),
        "labels": list(page.labels.items()),
        "scope": scope_of(result),
        "font": FONT_FAMILY,
        "lightColours": {name: light for name, (light, _) in THEME.items()},
        "formula": FORMULA,
        "tables": {table.name: table.data() for table in page.every(Listing)},
        "wide": {f.name: to_svg(f.drawing) for f in figures if f.name not in open_figures},
        "narrow": {f.name: to_svg(f.narrow) for f in figures if f.narrow},
        "explorer": explorer,
    }
    return {"data": to_json(data).encode(), "arrays": arrays}


def _deflated(content: bytes) -> Markup:
    return Markup(base64.b64encode(zlib.compress(content, 5)).decode())


def _hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _versions() -> str:
    libraries = (f"{module.__name__} {module.__version__}" for module in (np, scipy, pd))
    return ", ".join([f"ggm {VERSION}", f"Python {platform.python_version()}", *libraries])


@cache
def _template(name: str) -> Template:
    """A template, in which every value is escaped unless it is marked as markup."""
    templates = Environment(
        loader=PackageLoader("ggm.present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["svg"] = lambda drawing: Markup(to_svg(drawing))
    templates.filters["deflated"] = _deflated
    templates.filters["number"] = "{:,}".format
    return templates.get_template(name)


def notebook_html(result: Result) -> str:
    """The summary, notes and main figure, with no script to be blocked."""
    return _template("notebook.html").render(text=repr(result), figure=main_figure(result))
