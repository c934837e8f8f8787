"""The scenarios' neutral diversity and spectrum against theory, msprime and ms."""

import msprime
import numpy as np
from validation.fast_nn import MS, header, row

from armscan.experiments.scenarios import BRIEF_BOTTLENECK, LENGTH, RATE, SCENARIOS, Scenario
from armscan.formats.ms import read_ms

REPLICATES = 1000
# On an island, rare variants come from a few immigrants, so regions differ far more.
ISLAND_FACTOR = 10
# Of independent trees in msprime, whose mean is that of a recombining region.
TREES = 40_000
# About three standard errors of the noisiest comparison, D4's singletons.
TOLERANCE = 0.05


def summary(spectrum: np.ndarray) -> np.ndarray:
    """SNPs, pairwise differences, singletons and SNPs above one half, from counts of 1 to n - 1 copies."""
    n = len(spectrum) + 1
    copies = np.arange(1, n)
    differences = spectrum @ (2 * copies * (n - copies)) / (n * (n - 1))
    return np.array([spectrum.sum(), differences, spectrum[0], spectrum[copies > n / 2].sum()])


def simulated(scenario: Scenario, replicates: int) -> np.ndarray:
    replicates *= ISLAND_FACTOR if scenario is SCENARIOS["D4"] else 1
    rng, n = np.random.default_rng(1), scenario.haplotypes
    frequency = np.concatenate([scenario.draw(False, rng).snps.frequency for _ in range(replicates)])
    return np.bincount(np.rint(frequency * n).astype(int), minlength=n)[1:] / replicates


def expected(scenario: Scenario, trees: int = TREES) -> tuple[str, np.ndarray]:
    """The exact spectrum of one population; with migration, msprime's for the paper's ms options."""
    history, theta = scenario.neutral_history or scenario.history, RATE * LENGTH
    if scenario.migration is None:
        return "theory", theta * history.spectrum(scenario.haplotypes)
    # A diploid size of 1/4 makes a generation ms's unit of time.
    model = msprime.Demography.isolated_model([0.25, 0.25 * history.sizes[0]])
    model.set_migration_rate(source=1, dest=0, rate=scenario.migration.rate)
    model.add_mass_migration(scenario.migration.split, source=0, dest=1, proportion=1)
    model.add_migration_rate_change(scenario.migration.split, rate=0)
    model.add_population_parameters_change(scenario.migration.split, initial_size=0.25, population=1)
    runs = msprime.sim_ancestry(
        {1: scenario.haplotypes // 2}, demography=model, num_replicates=trees, random_seed=1
    )
    lengths = sum(run.allele_frequency_spectrum(mode="branch", polarised=True) for run in runs)
    return "msprime", theta * lengths[1:-1] / trees


def main() -> bool:
    cases = [(name, scenario, *expected(scenario)) for name, scenario in SCENARIOS.items()]
    if MS.exists():
        counts = [
            np.bincount(replicate.derived, minlength=20)[1:] for replicate in read_ms(MS / "neutral.ms.gz")
        ]
        cases.append(
            ("20 haplotypes", Scenario(BRIEF_BOTTLENECK, 0, haplotypes=20), "ms", np.mean(counts, axis=0))
        )
    print("Means of neutral regions: ours / the reference's.\n")
    header("Scenario", "Reference", "SNPs", "Pairwise differences", "Singletons", "SNPs above 0.5")
    held = []
    for name, scenario, source, spectrum in cases:
        ours, theirs = summary(simulated(scenario, REPLICATES)), summary(spectrum)
        row(name, source, *(f"{a:,.0f} / {b:,.0f}" for a, b in zip(ours, theirs, strict=True)))
        held.append(np.allclose(ours, theirs, rtol=TOLERANCE))
    return all(held)
