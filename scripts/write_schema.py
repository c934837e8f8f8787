"""Rewrite the run's options in nextflow_schema.json from their declaration. `make schema` runs this."""

import json
from pathlib import Path

from armscan.core.options import OPTIONS, RunOptions, flag_of

SCHEMA = Path(__file__).parents[1] / "nextflow_schema.json"
_TYPES = {int: "integer", float: "number", bool: "boolean"}


def run_properties() -> dict[str, dict]:
    """A rule for each option. The workflow hands an option to the stages that its `commands` name."""
    properties = {}
    for name, option in OPTIONS.items():
        if not option.affects_results:
            continue
        first, *rest = flag_of(name).removeprefix("--").split("-")
        rule = {
            "type": _TYPES.get(option.kind, "string"),
            "format": "file-path" if option.kind is Path else None,
            "description": option.help + " Put commas between several." * (option.kind is list),
            "default": None if option.kind is list else getattr(RunOptions, name),
            "enum": list(option.choices) or None,
            "minimum": option.minimum,
            "exclusiveMinimum": option.above,
            "maximum": option.maximum,
            "commands": option.commands,
        }
        given = {key: value for key, value in rule.items() if value is not None}
        properties[first + "".join(map(str.title, rest))] = given
    return properties


if __name__ == "__main__":
    schema = json.loads(SCHEMA.read_text())
    schema["$defs"]["run"]["properties"] = run_properties()
    SCHEMA.write_text(json.dumps(schema, indent=2) + "\n")
