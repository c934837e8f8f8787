"""Small neutral cohorts from msprime, as stores."""

import msprime
import numpy as np

from armscan.store.building.ingest import ingest

# 4Nu and 4Nr a base.
THETA = 6e-4


def haplotypes(count, length, seed, *, recombination=THETA, size_before=1.0):
    """Positions and (snps, count) alleles, from independent blocks of 250 kb."""
    history = msprime.Demography.isolated_model([0.25])
    history.add_population_parameters_change(0.1, initial_size=0.25 * size_before)
    blocks = msprime.sim_ancestry(
        [msprime.SampleSet(count, ploidy=1)],
        demography=history,
        sequence_length=250_000,
        recombination_rate=recombination,
        random_seed=seed,
        num_replicates=length // 250_000,
    )
    blocks = [
        msprime.sim_mutations(trees, THETA, model="binary", random_seed=1000 * seed + number)
        for number, trees in enumerate(blocks)
    ]
    position = [trees.sites_position + 250_000 * number + 1 for number, trees in enumerate(blocks)]
    return np.concatenate(position).astype(int), np.concatenate([trees.genotype_matrix() for trees in blocks])


def make_store(folder, contigs, samples, /, ancestral="A", **options):
    """`contigs` maps names to (positions, alleles), where -1 is missing and the columns set the ploidy."""
    folder.mkdir(exist_ok=True)
    columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
    lines = ["##fileformat=VCFv4.2", "\t".join([columns, *(f"s{number}" for number in range(samples))])]
    for chrom, (positions, alleles) in contigs.items():
        text = np.full((len(positions), samples, 2 * alleles.shape[1] // samples), ord("/"), np.uint8)
        text[:, :, ::2] = np.frombuffer(b"01.", np.uint8)[alleles].reshape(len(positions), samples, -1)
        text[:, :, -1] = ord("\t")
        for position, calls in zip(positions, text, strict=True):
            site = f"{chrom}\t{position}\t.\tA\tT\t.\t.\tAA={ancestral}\tGT\t"
            lines.append(site + calls.tobytes().decode()[:-1])
    (folder / "cohort.vcf").write_text("\n".join(lines) + "\n")
    return ingest([folder / "cohort.vcf"], folder / "store", **options)
