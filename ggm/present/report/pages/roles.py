"""The section of every report that says what each column was taken for."""

from ggm.analysis.result import Result, roles_in_brief
from ggm.core.wording import on_command_line
from ggm.present.report.page import Listing, Section


def section(result: Result) -> Section:
    with on_command_line():
        brief = roles_in_brief(result.roles)
    titles = {"reason": ("Why", "text"), "undo": ("To undo", "text")}
    return Section(
        "roles", "Roles of the columns", [Listing("roles", brief, columns=titles)], "Roles"
    )
