"""The prior on what a study sees of its chromosomes: which SNPs, where it places them, and their calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from verdict_training.chromosome import Chromosome
from verdict_training.draws import log_uniform, sometimes
from verdict_training.populations import Samples

SITE_BASES = 100
_READ_ERROR = 0.005
_MOST_READS = 15


def choose_snps(
    design: str, chromosomes: Sequence[Chromosome], samples: Samples, rng: Generator
) -> list[np.ndarray]:
    """The sites of each chromosome that the study types."""
    rarest = sometimes(0.5, 0.01, 0.1, rng) if design == "sequencing" else log_uniform(0.005, 0.06, rng)
    discovery = np.argsort(samples.ancestry * rng.random() + rng.random(len(samples.ancestry)))
    discovery = discovery[: rng.integers(2, 12)]
    kept, has_gaps = log_uniform(0.4, 2, rng), rng.random() < 0.4
    tags = round(log_uniform(6, 30, rng))
    chosen = []
    for chromosome in chromosomes:
        frequency = chromosome.alleles.mean(0)
        usable = np.minimum(frequency, 1 - frequency) > rarest
        sites = len(usable)
        if has_gaps:
            # Assemblies lose most of the centromere, where recombination is rarest.
            half = max(1, int(log_uniform(0.005, 0.06, rng) * sites))
            coldest = int(np.argmin(chromosome.distance[2 * half :] - chromosome.distance[: -2 * half]))
            usable[coldest : coldest + 2 * half] = False
        patches = np.interp(np.arange(sites), np.linspace(0, sites, 60), rng.normal(0, 0.4, 60))
        taken = usable & (rng.random(sites) < kept * np.exp(patches))
        if design == "array":
            taken &= np.ptp(chromosome.alleles[discovery], axis=0) > 0
        elif design == "panel":
            taken = _panel(chromosome, samples, usable, tags, rng)
        chosen.append(np.flatnonzero(taken))
    return chosen


def _panel(
    chromosome: Chromosome, samples: Samples, usable: np.ndarray, tags: int, rng: Generator
) -> np.ndarray:
    """Scattered SNPs, clusters at loci of interest, and in most inversions little but their best tags."""
    taken = usable & (rng.random(len(usable)) < log_uniform(20, 120, rng) / max(usable.sum(), 1))
    values = chromosome.alleles - chromosome.alleles.mean(0, dtype=np.float32)
    values /= np.linalg.norm(values, axis=0) + 1e-6

    care = rng.uniform(0.4, 1)

    def best(axis: np.ndarray, first: int, stop: int) -> np.ndarray:
        fit = abs((axis - axis.mean()).astype(np.float32) @ values[:, first:stop]) * usable[first:stop]
        return first + np.argsort(-fit * rng.uniform(care, 1, len(fit)))[:tags]

    for _ in range(rng.poisson(1.5)):
        # The most differentiated SNP of a stretch, with the neighbours that follow it most closely.
        first, half = int(rng.integers(len(usable))), int(log_uniform(0.001, 0.025, rng) * len(usable))
        site = int(best(samples.ancestry, first, first + len(usable) // 3)[0])
        taken[best(chromosome.alleles[:, site], max(site - half, 0), site + half + 1)] = True
    for inversion in chromosome.inversions:
        taken[inversion.first : inversion.stop] &= (
            rng.random(inversion.stop - inversion.first) < rng.random() ** 3
        )
    for inversion in chromosome.inversions:
        taken[best(inversion.carriers, inversion.first, inversion.stop)] = True
    return taken & usable


def assemble(
    design: str, sites: Sequence[np.ndarray], chromosomes: Sequence[Chromosome], rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The contig and the position at which the reference puts each SNP, the chromosomes' SNPs in turn."""
    misplaced, strays = sometimes(0.3, 0.5, 4, rng), sometimes(0.2, 0.01, 0.2, rng)
    # A linkage map puts SNPs in bins, and not always in the right one.
    map_bins = sometimes(0.08 if design == "sequencing" else 0.3, 40, 400, rng)
    scaffolds = round(sometimes(0.08, 3, 60, rng)) or 1
    contigs, positions = [], []
    for number, (site, chromosome) in enumerate(zip(sites, chromosomes, strict=True)):
        length = len(chromosome.distance)
        place = site.astype(float)
        for _ in range(rng.poisson(misplaced)):
            # Contigs are hardest to order where recombination is rare.
            span = int(log_uniform(0.003, 0.04, rng) * length) + 1
            tried = rng.integers(length - span, size=4)
            first = tried[np.argmin(chromosome.distance[tried + span] - chromosome.distance[tried])]
            moved, to = (
                (place >= first) & (place < first + span),
                np.clip(first + rng.normal(0, 6) * span, 0, length - span),
            )
            place = np.where(place >= first + span, place - span, place)
            place = np.where(moved, place - first + to, np.where(place >= to, place + span, place))
        place = np.where(rng.random(len(place)) < strays, rng.uniform(0, length, len(place)), place)
        if map_bins:
            bins = np.rint(place / length * map_bins + rng.normal(0, 0.7, len(place))).clip(0, map_bins)
            place = (bins + place / length / 100) * length / map_bins
        edges = np.r_[0, np.sort(rng.uniform(0, length, scaffolds - 1))]
        scaffold = np.searchsorted(edges, place, "right") - 1
        contigs.append(number * scaffolds + rng.permutation(scaffolds)[scaffold])
        positions.append(1 + ((place - edges[scaffold]) * SITE_BASES).astype(int))
    return np.concatenate(contigs), np.concatenate(positions)


@dataclass(frozen=True)
class Calls:
    format: str
    texts: np.ndarray  # (kinds,) bytes of one width: each kind of call, after a tab
    kinds: np.ndarray  # (snps, samples)


def call(copies: np.ndarray, ploidy: int, design: str, rng: Generator) -> Calls:
    """Calls for true (snps, samples) `copies` of ALT, from reads or with miscalls, and with some missing."""
    quality = np.exp(rng.normal(0, rng.uniform(0, 0.7), copies.shape[1]))
    lost = (
        log_uniform(0.02, 0.25, rng) if design == "reduced" else sometimes(0.6, 0.003, 0.2, rng)
    ) * quality
    missing = rng.random(copies.shape, np.float32) < lost * rng.gamma(2, 0.5, (len(copies), 1))
    if rng.random() < 0.08:
        first = rng.integers(len(copies))
        batch = missing[first : first + int(log_uniform(0.02, 0.5, rng) * len(copies))]
        batch |= (rng.random(batch.shape) < rng.uniform(0.3, 0.9)) & (
            rng.random(len(quality)) < rng.uniform(0.1, 0.5)
        )
    depth = sometimes(0.35, 0.7, 8, rng) if ploidy == 2 and design in ("sequencing", "reduced") else 0
    if not depth:
        wrong = rng.random(copies.shape, np.float32) < sometimes(0.7, 0.0005, 0.03, rng)
        copies = np.where(wrong, np.abs(copies.astype(np.int8) - 1), copies)
        return Calls("GT", _genotypes(ploidy), np.where(missing, ploidy + 1, copies))
    kind = rng.choice(["likelihoods", "calls", "one read"], p=[0.6, 0.22, 0.18])
    reads = (
        np.minimum(rng.poisson(depth * quality, copies.shape), 1 if kind == "one read" else _MOST_READS)
        * ~missing
    )
    alt = rng.binomial(reads, _READ_ERROR + copies / 2 * (1 - 2 * _READ_ERROR))
    grid = np.indices((_MOST_READS + 1, _MOST_READS + 1)).reshape(2, -1).T.tolist()
    texts = [_from_reads(total, count, kind == "likelihoods") for total, count in grid]
    return Calls("GT:PL" if kind == "likelihoods" else "GT", np.array(texts), reads * (_MOST_READS + 1) + alt)


def _genotypes(ploidy: int) -> np.ndarray:
    alleles = ["0" * (ploidy - alt) + "1" * alt for alt in range(ploidy + 1)] + ["." * ploidy]
    return np.array([f"\t{'/'.join(each)}".encode() for each in alleles])


def _from_reads(reads: int, alt: int, with_likelihoods: bool) -> bytes:
    share = np.array([_READ_ERROR, 0.5, 1 - _READ_ERROR])
    phred = -10 * (alt * np.log10(share) + max(reads - alt, 0) * np.log10(1 - share))
    text = _genotypes(2)[phred.argmin() if reads else -1]
    return text + (b":%03d,%03d,%03d" % tuple(np.rint(phred - phred.min())) if with_likelihoods else b"")


def vcf_lines(contig: np.ndarray, position: np.ndarray, calls: Calls) -> Iterator[bytes]:
    names = "\t".join(f"s{number}" for number in range(calls.kinds.shape[1]))
    yield f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
    line = b"c%d\t%d\t.\tA\tG\t.\t.\t.\t" + calls.format.encode() + b"%s\n"
    for snp in np.lexsort((position, contig)).tolist():
        yield line % (contig[snp], position[snp], calls.texts.take(calls.kinds[snp]).tobytes())
