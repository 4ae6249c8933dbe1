"""The templates, in which every value is escaped unless it is marked as markup."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ggm.present.svg import to_svg


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("ggm.present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["svg"] = lambda drawing: Markup(to_svg(drawing))
    templates.filters["number"] = "{:,}".format
    return templates
