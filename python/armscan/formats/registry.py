"""The formats of genotypes that armscan reads, and opening a file of any of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armscan.core.errors import InputError
from armscan.core.options import File
from armscan.formats.bcf import BcfFile
from armscan.formats.beagle import BeagleFile
from armscan.formats.files import open_bytes
from armscan.formats.plink.reader import PlinkFile
from armscan.formats.reader import GenotypeFile
from armscan.formats.vcf.reader import VcfFile

FORMATS: tuple[Any, ...] = (VcfFile, BcfFile, PlinkFile, BeagleFile)
# A pattern such as calls/* also catches the files that accompany an input.
_COMPANIONS = (".tbi", ".csi", ".gzi", ".idx", ".bim", ".fam", ".pvar", ".psam", ".log", ".nosex")


def open_genotypes(inputs: File | Sequence[File]) -> list[GenotypeFile]:
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]
    if not paths:
        raise InputError("There is no input. Give one or more files of genotypes.")
    return [_open(path) for path in [path for path in paths if path.suffix not in _COMPANIONS] or paths]


def _open(path: Path) -> GenotypeFile:
    if not path.exists() or path.suffix in _COMPANIONS:
        prefix = path.with_suffix("") if path.exists() else path
        for fileset in filter(Path.is_file, (Path(f"{prefix}.bed"), Path(f"{prefix}.pgen"))):
            raise InputError(f"{path} is no file of genotypes. To read this PLINK fileset, give {fileset}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe. Give files of genotypes, such as calls/*.vcf.gz.")
    with open_bytes(path) as handle:
        start = handle.read(9)
    for reader in FORMATS:
        if reader.recognises(start):
            return reader(path)
    found = f"starts with {start!r}, not with ##fileformat=VCF" if start else "is empty"
    raise InputError(
        f"{path} {found}. Give a VCF (plain, gzip or bgzip), a BCF, PLINK's .bed or .pgen, or ANGSD's "
        ".beagle.gz."
    )
