"""A model's description, as the last entry of its ONNX file.

A protobuf message may be extended by appending a field. That spares each scan the `onnx` package,
whose import takes longer than scoring a few million SNPs.
"""

import json
import zlib
from typing import Any

KEY = "armscan"
# Field numbers in onnx.proto: ModelProto.metadata_props, and its entries' key and value.
_PROPERTY, _KEY, _VALUE = 14, 1, 2


def described(graph: bytes, description: dict[str, Any]) -> bytes:
    """The file of a `graph` without metadata. ONNX itself would not notice a changed weight."""
    description = description | {"graph_bytes": len(graph)}
    text = json.dumps(description | {"checksum": _checksum(graph, description)})
    return graph + _field(_PROPERTY, _field(_KEY, KEY.encode()) + _field(_VALUE, text.encode()))


def graph_of(content: bytes, description: dict[str, Any]) -> bytes:
    return content[: description["graph_bytes"]]


def is_intact(content: bytes, description: dict[str, Any]) -> bool:
    return "graph_bytes" in description and description.get("checksum") == _checksum(
        graph_of(content, description), description
    )


def _checksum(graph: bytes, description: dict[str, Any]) -> int:
    rest = {name: value for name, value in description.items() if name != "checksum"}
    return zlib.crc32(graph + json.dumps(rest).encode())


def _field(number: int, value: bytes) -> bytes:
    head, length = [number << 3 | 2], len(value)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + value
