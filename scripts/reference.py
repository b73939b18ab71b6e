"""Generate the parameter table in docs/ros.md from config/nodes.yaml."""

import json
import re
from pathlib import Path

from motorium.parameters import node_specs

DOC_PATH = Path(__file__).parents[1] / "docs/ros.md"
_TABLE_HEADER = "| Node | Parameter | Default | Meaning |\n|---|---|---|---|\n"


def update_parameter_table(page: str) -> str:
    """Return `page` with a regenerated table. A shared parameter is described only once."""
    rows, described = [], set()
    for node_name, node_spec in node_specs.load_node_specs().items():
        for index, (parameter_name, parameter) in enumerate(node_spec.parameters.items()):
            description = parameter.description
            description += " From {:g} to {:g}.".format(*parameter.range) if parameter.range else ""
            cells = [
                "" if index else f"`{node_name}`",
                f"**`{parameter_name}`**" if parameter.live else f"`{parameter_name}`",
                json.dumps(parameter.default).strip('"'),
                "As above." if (parameter_name, description) in described else description,
            ]
            described.add((parameter_name, description))
            rows.append(f"| {' | '.join(cells)} |\n")
    return re.sub(
        re.escape(_TABLE_HEADER) + r"(\|.*\n)*", lambda _: _TABLE_HEADER + "".join(rows), page
    )


if __name__ == "__main__":
    DOC_PATH.write_text(update_parameter_table(DOC_PATH.read_text()))
