"""`ggm compare`"""

from typing import Any

import ggm
from ggm.cli.options import Data, command_line
from ggm.cli.output import Output, report_name, run


@command_line("compare")
def command(data: Data, output: Output, options: dict[str, Any]) -> None:
    """Test whether groups of rows have the same network."""
    run(
        "compare",
        lambda: ggm.compare_networks(data, **options),
        output,
        report_name(data, "compare"),
    )
