"""VCF as a format of genotypes."""

import codecs
from pathlib import Path

import numpy as np

from armscan.core.options import RunOptions
from armscan.formats.text import TextFile
from armscan.formats.vcf.decoder import Decoder
from armscan.formats.vcf.header import read_header


class VcfFile(TextFile):
    def __init__(self, path: Path) -> None:
        self.header = read_header(path)
        super().__init__(path, self.header.samples, self.header.contig_lengths)
        self.is_from_plink = self.header.is_from_plink

    @staticmethod
    def recognises(start: bytes) -> bool:
        return start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"#")

    def decoder(self, columns: np.ndarray, chosen: RunOptions) -> Decoder:
        return Decoder(self.header, columns, chosen)
