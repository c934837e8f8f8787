"""Sweeps and inversions together."""

import msprime
import numpy as np
from support.cohorts import THETA, haplotypes, make_store

import armscan
from armscan.core.tables import read_table

SIZE, START, LENGTH = 10_000, 5_000_000, 4_000_000


def arrangement(count, size, sweep, seed):
    """Positions and alleles of the SNPs that vary within one arrangement."""
    ends = {"start_frequency": 0.5 / size, "end_frequency": 1 - 0.5 / size}
    selection = msprime.SweepGenicSelection(position=LENGTH / 2, s=0.08, dt=0.025 / size, **ends)
    trees = msprime.sim_ancestry(
        [msprime.SampleSet(count, ploidy=1)],
        population_size=size,
        sequence_length=LENGTH,
        recombination_rate=THETA / 4 / SIZE,
        model=[*[selection] * sweep, msprime.StandardCoalescent()],
        random_seed=seed,
    )
    trees = msprime.sim_mutations(trees, THETA / 4 / SIZE, model="binary", random_seed=seed)
    return trees.sites_position.astype(int), trees.genotype_matrix()


def test_a_sweep_in_the_commoner_arrangement_is_found_and_names_its_inversion(tmp_path):
    rng = np.random.default_rng(1)
    inverted = rng.random(160) < 0.25
    fixed = rng.integers(0, LENGTH, 2000)
    parts = [
        (~inverted, *arrangement((~inverted).sum(), 0.75 * SIZE, True, 1)),
        (inverted, *arrangement(inverted.sum(), 0.25 * SIZE, False, 2)),
        (inverted, fixed, np.ones((len(fixed), inverted.sum()), int)),
    ]
    position, alleles = haplotypes(160, 15_000_000, 3)
    outside = (position <= START) | (position > START + LENGTH)
    positions, rows = [position[outside]], [alleles[outside]]
    for carriers, at, own in parts:
        positions.append(START + 1 + at)
        rows.append(np.zeros((len(at), 160), int))
        rows[-1][:, carriers] = own
    position, order = np.unique(np.concatenate(positions), return_index=True)
    make_store(tmp_path, {"2L": (position, np.concatenate(rows)[order])}, 80)

    results = armscan.run(tmp_path / "cohort.vcf", tmp_path / "results")
    (inversion,) = (row for row in read_table(results / "inversions.tsv") if row["verdict"] == "inversion")
    (sweep,) = read_table(results / "sweeps.tsv")
    assert int(sweep["start"]) < START + LENGTH / 2 < int(sweep["end"])
    assert sweep["inversion"] == inversion["id"]
