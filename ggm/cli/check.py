"""`ggm check`"""

from typing import Any

import ggm
from ggm.cli.options import command_line
from ggm.cli.output import Output, run


@command_line("check", "data")
def command(data: str, output: Output, options: dict[str, Any]) -> None:
    """Say what was read, and refuse whatever a network would."""
    run("check", lambda: ggm.check(data, **options), output, None)
