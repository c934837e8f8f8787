"""One matrix of genotypes, written in each format that armscan reads, and reads drawn from it.

`alleles` is (snps, samples, 2) of 0 and 1, with -1 for both alleles of a missing call.
"""

import gzip

import numpy as np
import pgenlib
from support.vcfs import COLUMNS, converted

FORMATS = ("vcf", "bcf", "bed", "pgen", "beagle", "PL", "GL", "AD", "DS", "GP")
READ_ERROR = 0.01
_TYPES = {"GT": "String"} | dict.fromkeys(("GL", "DS", "GP"), "Float")


def diploids(haplotypes):
    """The `alleles` of support.haplotypes' Haplotypes."""
    return np.maximum(haplotypes.alleles, -1).reshape(len(haplotypes.position), -1, 2)


def random_alleles(rng, snps, samples, missing=0.0):
    """Unlinked SNPs, at each of which the first two samples are opposite homozygotes."""
    alleles = (rng.random((snps, samples, 2)) < rng.uniform(0.05, 0.95, (snps, 1, 1))).astype(np.int8)
    alleles[rng.random((snps, samples)) < missing] = -1
    alleles[:, 0], alleles[:, 1] = 0, 1
    return alleles


def hard_calls(alleles):
    return np.where(alleles[..., 0] < 0, 0, 32 + alleles.sum(2))


def draw_reads(rng, alleles, depth):
    """(snps, samples, 2) reads of REF and ALT, with a Poisson number of mean `depth`."""
    total = rng.poisson(depth, alleles.shape[:2])
    alt = rng.binomial(total, READ_ERROR + alleles.mean(2) * (1 - 2 * READ_ERROR))
    return np.stack([total - alt, alt], axis=2)


def likelihoods_of(reads):
    """(snps, samples, 3), with the largest 1."""
    alt = np.array([READ_ERROR, 0.5, 1 - READ_ERROR])
    values = (1 - alt) ** reads[..., :1] * alt ** reads[..., 1:]
    return values / values.max(2, keepdims=True)


def cells(values, separator=","):
    """Rows of text for an array (snps, samples, values)."""
    return [[separator.join(f"{value:g}" for value in call) for call in row] for row in values.tolist()]


def calls_text(alleles, separator="/"):
    return [[call.replace("-1", ".") for call in row] for row in cells(alleles, separator)]


def write_fields(path, fields, position=None, chroms="chr1"):
    """A VCF or BCF from {FORMAT key: rows of text}."""
    rows = [[":".join(call) for call in zip(*row, strict=True)] for row in zip(*fields.values(), strict=True)]
    places = _places(len(rows), position, chroms)
    lines = ["##fileformat=VCFv4.2", *(f"##contig=<ID={chrom}>" for chrom in dict(places))]
    for key in fields:
        number = 1 if key == "GT" else "."
        lines.append(f'##FORMAT=<ID={key},Number={number},Type={_TYPES.get(key, "Integer")},Description="">')
    lines.append("\t".join([COLUMNS, *_names(len(rows[0]))]))
    for (chrom, at), row in zip(places, rows, strict=True):
        lines.append("\t".join([chrom, str(at), ".", "A", "G", ".", ".", ".", ":".join(fields), *row]))
    path.with_suffix(".vcf").write_text("\n".join([*lines, ""]))
    return path if path.suffix == ".vcf" else converted(path.with_suffix(".vcf"), path)


def write_beagle(path, likelihoods, position=None, chroms="chr1"):
    lines = ["\t".join(["marker", "allele1", "allele2", *np.repeat(_names(likelihoods.shape[1]), 3)])]
    rows = cells((likelihoods / likelihoods.sum(2, keepdims=True)).round(6), "\t")
    for (chrom, at), row in zip(_places(len(rows), position, chroms), rows, strict=True):
        lines.append("\t".join([f"{chrom}_{at}", "0", "2", *row]))
    path.write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), 1))
    return path


def write_plink(path, alleles, position=None, chroms="chr1", letters=("A", "G"), phased=False, dosages=None):
    """A .bed by the format's description, or a .pgen by pgenlib, with the tables beside it."""
    snps, samples = alleles.shape[:2]
    places, (ref, alt) = enumerate(_places(snps, position, chroms)), letters
    if path.suffix == ".bed":
        codes = np.zeros((snps, -(-samples // 4) * 4), np.uint8)
        codes[:, :samples] = np.where(alleles[..., 0] < 0, 1, np.array([3, 2, 0])[alleles.sum(2)])
        packed = codes.reshape(snps, -1, 4) @ np.array([1, 4, 16, 64], np.uint8)
        path.write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
        variants = [f"{chrom}\trs{n}\t0\t{at}\t{alt}\t{ref}\n" for n, (chrom, at) in places]
        path.with_suffix(".bim").write_text("".join(variants))
        path.with_suffix(".fam").write_text("".join(f"f {name} 0 0 0 -9\n" for name in _names(samples)))
        return path
    flat = np.where(alleles < 0, -9, alleles).reshape(snps, -1).astype(np.int32)
    kinds = {"hardcall_phase_present": phased, "dosage_present": dosages is not None}
    with pgenlib.PgenWriter(bytes(path), samples, variant_ct=snps, nonref_flags=False, **kinds) as writer:
        if dosages is None:
            writer.append_alleles_batch(flat, all_phased=phased)
        else:
            writer.append_dosages_batch(dosages)
    variants = [f"{chrom}\t{at}\trs{n}\t{ref}\t{alt}\n" for n, (chrom, at) in places]
    path.with_suffix(".pvar").write_text("".join(["#CHROM\tPOS\tID\tREF\tALT\n", *variants]))
    path.with_suffix(".psam").write_text("\n".join(["#IID", *_names(samples), ""]))
    return path


def write_as(kind, folder, alleles, position=None, chroms="chr1"):
    """Certain genotypes in one of FORMATS. Those named for a FORMAT field have no GT."""
    if kind in ("bed", "pgen"):
        return write_plink(folder / f"cohort.{kind}", alleles, position, chroms)
    if kind in ("vcf", "bcf"):
        return write_fields(folder / f"cohort.{kind}", {"GT": calls_text(alleles)}, position, chroms)
    missing, copies = alleles[..., :1] < 0, alleles.sum(2, keepdims=True)
    certain = np.where(missing, 1.0, copies == np.arange(3))
    if kind == "beagle":
        return write_beagle(folder / "cohort.beagle.gz", certain, position, chroms)
    values = {
        "PL": 255 * (1 - certain),
        "GL": 30 * (certain - 1),
        "AD": ~missing * 15 * np.concatenate([2 - copies, copies], axis=2),
        "DS": np.where(missing, np.nan, copies),
        "GP": certain / certain.sum(2, keepdims=True),
    }[kind]
    fields = {kind: [[call.replace("nan", ".") for call in row] for row in cells(values)]}
    # Deep read counts alone could be those of pools.
    calls = {"GT": calls_text(alleles)} if kind == "AD" else {}
    return write_fields(folder / "cohort.vcf", calls | fields, position, chroms)


def _names(samples):
    return [f"s{number}" for number in range(samples)]


def _places(snps, position, chroms):
    position = 100 * np.arange(1, snps + 1) if position is None else position
    return list(zip(np.broadcast_to(chroms, snps).tolist(), position.tolist(), strict=True))
