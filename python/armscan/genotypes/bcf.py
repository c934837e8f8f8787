"""BCF, as VCF text for the one decoder."""

from collections.abc import Iterator
from pathlib import Path


def bcf_as_text(path: Path, chunk_bytes: int) -> Iterator[bytes]:
    import cyvcf2

    lines, size = [], 0
    for record in cyvcf2.VCF(str(path)):
        lines.append(str(record))
        size += len(lines[-1])
        if size >= chunk_bytes:
            yield "".join(lines).encode()
            lines, size = [], 0
    yield "".join(lines).encode()
