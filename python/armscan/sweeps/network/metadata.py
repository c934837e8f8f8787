"""A model's description, as the last entry of its ONNX file."""

import json
import zlib
from typing import Any

KEY = "armscan"


def described(graph: bytes, description: dict[str, Any]) -> bytes:
    """The file of a `graph` without metadata. ONNX itself would not notice a changed weight."""
    import onnx

    description = description | {"graph_bytes": len(graph)}
    text = json.dumps(description | {"checksum": _checksum(graph, description)})
    # A protobuf message with another appended reads as the two merged, so the graph keeps its checked bytes.
    return graph + onnx.ModelProto(metadata_props=[{"key": KEY, "value": text}]).SerializeToString()


def graph_of(content: bytes, description: dict[str, Any]) -> bytes:
    return content[: description["graph_bytes"]]


def is_intact(content: bytes, description: dict[str, Any]) -> bool:
    return "graph_bytes" in description and description.get("checksum") == _checksum(
        graph_of(content, description), description
    )


def _checksum(graph: bytes, description: dict[str, Any]) -> int:
    rest = {name: value for name, value in description.items() if name != "checksum"}
    return zlib.crc32(graph + json.dumps(rest).encode())
