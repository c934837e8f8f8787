"""A small simulated cohort with one planted sweep and one planted inversion."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cyvcf2
import msprime
import numpy as np

from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.progress import tracked
from armscan.core.tables import write_json, write_table

FILES = ("cohort.vcf.gz", "samples.tsv", "genes.gff3", "truth.json")

SAMPLES = 60
CHROMOSOMES = ("chr1", "chr2", "chr3", "chr4", "chr5")
LENGTH = 4_000_000
# Human-like: diploid population size, and rates per base and generation.
SIZE = 10_000
MUTATION = 1.5e-8
RECOMBINATION = 1.25e-8

SWEEP_CHROM, SWEEP_POSITION = "chr2", 2_200_000
SWEEP_ADVANTAGE = 0.06  # of the homozygote; the allele has just fixed

INVERSION_CHROM, INVERSION_START, INVERSION_END = "chr4", 1_200_001, 2_800_000
INVERSION_FREQUENCY = 0.3
INVERSION_AGE = 3 * SIZE  # generations
GENE_FLUX = 1e-6  # exchange between the arrangements, per generation

GENE_SPACING, GENE_LENGTH = 100_000, 30_000


@dataclass(frozen=True)
class _Stretch:
    position: np.ndarray  # (snps,), 1-based
    derived: np.ndarray  # (snps, 2 * SAMPLES), 1 for the derived allele


@takes_options("demo")
def write_demo(outdir: File, *, chosen: RunOptions) -> Path:
    """Write cohort.vcf.gz, samples.tsv, genes.gff3 (made-up genes) and truth.json; return `outdir`."""
    rng = np.random.default_rng(chosen.seed)
    names = [f"sample{number:02}" for number in range(1, SAMPLES + 1)]
    inverted = rng.permutation(2 * SAMPLES) < INVERSION_FREQUENCY * 2 * SAMPLES
    with output_directory(outdir, FILES) as folder:
        writer = cyvcf2.Writer.from_string(str(folder / "cohort.vcf.gz"), _header(names), mode="wz")
        for chrom in tracked("Simulating the demo", CHROMOSOMES, len(CHROMOSOMES)):
            for stretch in _chromosome(chrom, inverted, rng):
                for line in _records(chrom, stretch, rng):
                    writer.write_record(writer.variant_from_string(line))
        writer.close()
        write_table(folder / "samples.tsv", ["sample", "population"], [(name, "demo") for name in names])
        (folder / "genes.gff3").write_text("".join(_genes()))
        inversion = {"chrom": INVERSION_CHROM, "start": INVERSION_START, "end": INVERSION_END}
        karyotypes = dict(zip(names, inverted.reshape(-1, 2).sum(axis=1), strict=True))
        truth = {
            "sweeps": [{"chrom": SWEEP_CHROM, "position": SWEEP_POSITION}],
            "inversions": [inversion | {"karyotypes": karyotypes}],
        }
        write_json(folder / "truth.json", truth)
    return Path(outdir)


def _chromosome(chrom: str, inverted: np.ndarray, rng: np.random.Generator) -> list[_Stretch]:
    if chrom == INVERSION_CHROM:
        return [
            _simulate(0, INVERSION_START - 1, rng),
            _inversion(inverted, rng),
            _simulate(INVERSION_END, LENGTH, rng),
        ]
    if chrom == SWEEP_CHROM:
        one_copy = 1 / (2 * SIZE)
        sweep = msprime.SweepGenicSelection(
            position=SWEEP_POSITION,
            start_frequency=one_copy,
            end_frequency=1 - one_copy,
            s=SWEEP_ADVANTAGE,
            dt=1 / (40 * SIZE),
        )
        return [_simulate(0, LENGTH, rng, model=[sweep, msprime.StandardCoalescent()])]
    return [_simulate(0, LENGTH, rng)]


def _inversion(inverted: np.ndarray, rng: np.random.Generator) -> _Stretch:
    """The arrangements as two demes that barely exchange, the inverted one founded by one chromosome."""
    history = msprime.Demography()
    history.add_population(name="standard", initial_size=SIZE * (1 - INVERSION_FREQUENCY))
    history.add_population(name="inverted", initial_size=SIZE * INVERSION_FREQUENCY)
    history.set_symmetric_migration_rate(["standard", "inverted"], GENE_FLUX)
    history.add_simple_bottleneck(INVERSION_AGE, population="inverted", proportion=1)
    history.add_mass_migration(INVERSION_AGE, source="inverted", dest="standard", proportion=1)
    history.add_migration_rate_change(INVERSION_AGE, rate=0)
    history.add_population_parameters_change(INVERSION_AGE, initial_size=SIZE, population="standard")
    return _simulate(INVERSION_START - 1, INVERSION_END, rng, history=history, demes=inverted)


def _simulate(
    start: int,
    end: int,
    rng: np.random.Generator,
    *,
    model: list[msprime.AncestryModel] | None = None,
    history: msprime.Demography | None = None,
    demes: np.ndarray | None = None,
) -> _Stretch:
    """Bases start+1 to end. `demes` gives each haplotype's population in `history`."""
    demes = np.zeros(2 * SAMPLES) if demes is None else demes
    trees = msprime.sim_ancestry(
        [msprime.SampleSet(1, population=int(deme), ploidy=1) for deme in demes],
        demography=history or msprime.Demography.isolated_model([SIZE]),
        sequence_length=end - start,
        recombination_rate=RECOMBINATION,
        model=model,
        random_seed=rng.integers(1, 2**31),
    )
    trees = msprime.sim_mutations(trees, MUTATION, model="binary", random_seed=rng.integers(1, 2**31))
    return _Stretch(trees.sites_position.astype(int) + start + 1, trees.genotype_matrix().astype(np.uint8))


def _header(names: list[str]) -> str:
    lines = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={chrom},length={LENGTH}>" for chrom in CHROMOSOMES),
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names]),
    ]
    return "\n".join(lines) + "\n"


def _records(chrom: str, stretch: _Stretch, rng: np.random.Generator) -> Iterator[str]:
    calls = np.frombuffer(b"\t0/0" * SAMPLES, np.uint8).copy()
    for position, derived in zip(stretch.position, stretch.derived, strict=True):
        # As in a real call set, REF is one genome's allele, and so not always the ancestral one.
        reference = derived[rng.integers(len(derived))]
        ref, alt = "AG"[reference], "GA"[reference]
        calls[1::2] = (derived != reference) + ord("0")
        yield f"{chrom}\t{position}\t.\t{ref}\t{alt}\t.\tPASS\tAA=A\tGT{calls.tobytes().decode()}"


def _genes() -> Iterator[str]:
    yield "##gff-version 3\n"
    for chrom in CHROMOSOMES:
        for number, middle in enumerate(range(GENE_SPACING, LENGTH, GENE_SPACING), 1):
            name, start, end = f"{chrom}g{number}", middle - GENE_LENGTH // 2, middle + GENE_LENGTH // 2
            yield f"{chrom}\tarmscan\tgene\t{start}\t{end}\t.\t+\t.\tID={name};Name={name}\n"
