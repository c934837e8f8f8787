"""The compiled coalescent against theory, and against msprime as its oracle."""

import msprime
import numpy as np
import pytest

from armscan.simulation.coalescent import Rates, simulate_snps
from armscan.simulation.epochs import Migration, Sweep, build_epochs
from armscan.simulation.history import History

HAPLOTYPES, LENGTH = 20, 1e5


def flat(mutation, recombination):
    return Rates(np.array([0, LENGTH]), np.array([mutation]), np.array([recombination], float))


def ours(epochs, rates, replicates):
    rng = np.random.default_rng(1)
    regions = (simulate_snps(HAPLOTYPES, epochs, rates, LENGTH / 2, rng) for _ in range(replicates))
    return [(position, carriers[:, 0]) for position, carriers in regions]


def haplotypes_of(epochs, rates, replicates, haplotypes=HAPLOTYPES):
    rng = np.random.default_rng(1)
    for _ in range(replicates):
        position, carriers = simulate_snps(haplotypes, epochs, rates, LENGTH / 2, rng)
        bits = np.unpackbits(carriers[:, 1:].copy().view(np.uint8), axis=1, bitorder="little")
        yield position, carriers[:, 0], bits[:, :haplotypes]


def theirs(replicates, mutation, **options):
    samples = [msprime.SampleSet(HAPLOTYPES, population=0, ploidy=1)]
    regions = []
    for seed in range(1, replicates + 1):
        trees = msprime.sim_ancestry(samples, sequence_length=LENGTH, random_seed=seed, **options)
        trees = msprime.sim_mutations(trees, mutation, discrete_genome=False, random_seed=seed)
        regions.append((trees.sites_position, trees.genotype_matrix().sum(axis=1)))
    return regions


def spectrum(regions):
    return np.bincount(np.concatenate([derived for _, derived in regions]))[1:] / len(regions)


def by_distance(regions):
    """Diversity and Fay and Wu's estimator, in five bands outward from the centre."""
    position, derived = (np.concatenate(part) for part in zip(*regions, strict=True))
    band, frequency = (abs(position / LENGTH - 0.5) * 9.999).astype(int), derived / HAPLOTYPES
    return np.array([np.bincount(band, w) for w in (frequency * (1 - frequency), frequency**2)]) / len(
        regions
    )


@pytest.mark.parametrize("seed", range(4))
def test_spectrum_is_the_historys(seed):
    rng = np.random.default_rng(seed)
    history = History((0, *np.sort(rng.uniform(0, 0.5, 3))), tuple(rng.lognormal(0, 0.7, 4)))
    regions = ours(build_epochs(history), flat(0.003, 0.006), 300)
    assert spectrum(regions) == pytest.approx(300 * history.spectrum(HAPLOTYPES), rel=0.08)
    assert all((np.diff(position) > 0).all() and 0 < position[0] < LENGTH for position, _ in regions)


def test_a_constant_size_has_wattersons_spectrum():
    assert History().spectrum(400) == pytest.approx(1 / np.arange(1, 400))
    assert History((0, 0.3), (2, 2)).normalised().sizes == pytest.approx((1, 1))


@pytest.mark.parametrize("rho", [0, 10, 100])
def test_linkage_gives_the_variance_of_msprimes_smc_prime(rho):
    mine = ours(build_epochs(History()), flat(50 / LENGTH, rho / LENGTH), 2000)
    oracle = theirs(
        500, 50 / LENGTH, population_size=0.25, recombination_rate=rho / LENGTH, model="smc_prime"
    )
    deviations = [np.std([len(position) for position, _ in regions]) for regions in (mine, oracle)]
    assert deviations[0] == pytest.approx(deviations[1], rel=0.15)


@pytest.mark.parametrize(("final", "age"), [(1.0, 200), (0.8, 0)])
def test_a_sweep_leaves_msprimes_footprint(final, age):
    size, rate = 5000, 1e-7
    sweep = Sweep(4 * size * 0.02, age / (4 * size), final)
    mine = ours(build_epochs(History(), sweep), flat(4 * size * rate, 4 * size * rate), 1500)
    ends = {"start_frequency": 0.5 / size, "end_frequency": min(final, 1 - 0.5 / size)}
    selection = msprime.SweepGenicSelection(position=LENGTH / 2, s=0.04, dt=0.025 / size, **ends)
    models = [msprime.StandardCoalescent(duration=max(age, 1)), selection, msprime.StandardCoalescent()]
    oracle = theirs(500, rate, population_size=size, recombination_rate=rate, model=models)
    assert by_distance(mine) == pytest.approx(by_distance(oracle), rel=0.13)
    assert by_distance(mine)[0, 0] < 0.8 * by_distance(mine)[0, -1]


def test_standing_variation_keeps_more_diversity_than_a_new_mutation():
    rates = flat(0.002, 0.002)
    hard, soft = (
        by_distance(ours(build_epochs(History(), Sweep(2000, standing_frequency=start)), rates, 200))[0, 0]
        for start in (0, 0.05)
    )
    assert soft > 1.5 * hard


def test_migration_gives_msprimes_spectrum():
    epochs = build_epochs(History((0, 0.5), (0.1, 1)), migration=Migration(3, 0.5))
    island = msprime.Demography.isolated_model([0.025, 0.25])
    island.set_migration_rate(0, 1, 3)
    island.add_mass_migration(0.5, source=0, dest=1, proportion=1)
    oracle = theirs(300, 0.004, demography=island, recombination_rate=0.004)
    assert spectrum(ours(epochs, flat(0.004, 0.004), 600)) == pytest.approx(spectrum(oracle), rel=0.12)


def test_mutations_follow_the_rate_of_each_cell():
    rates = Rates(np.array([0, 2e4, 7e4, LENGTH]), np.array([0.004, 0, 0.001]), np.full(3, 0.002))
    position = np.concatenate([position for position, _ in ours(build_epochs(History()), rates, 300)])
    expected = 300 * rates.mutation * np.diff(rates.edges) * History().spectrum(HAPLOTYPES).sum()
    assert np.histogram(position, rates.edges)[0] == pytest.approx(expected, rel=0.05)


def test_a_region_with_more_snps_than_the_first_room_is_even_and_in_order():
    position, derived = ours(build_epochs(History()), flat(0.3, 0.3), 1)[0]
    assert (np.diff(position) > 0).all() and derived.min() >= 1 and derived.max() < HAPLOTYPES
    expected = 0.3 * LENGTH * History().spectrum(HAPLOTYPES).sum() / 10
    assert np.histogram(position, 10, (0, LENGTH))[0] == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("seed", range(20))
def test_epochs_follow_the_history_and_the_logistic_curve(seed):
    rng = np.random.default_rng(seed)
    history = History((0, *np.sort(rng.uniform(0, 0.05, 4))), tuple(rng.lognormal(0, 1, 5)))
    sweep = Sweep(rng.uniform(200, 5000), rng.choice([0, 0.01]), standing_frequency=rng.choice([0, 0.03]))
    epochs = build_epochs(history, sweep)
    starts, during = epochs.edges[:-1], np.flatnonzero(epochs.favoured)
    assert (np.diff(epochs.edges) > 0).all() and set(history.times) <= set(starts)
    assert epochs.coalescence[:, 0] * (1 - epochs.favoured) == pytest.approx(2 / history.size_at(starts))
    assert starts[during[0]] == sweep.age and epochs.mixed == during[-1] + 1
    selected = epochs.favoured > 0.06
    log_odds = np.log(epochs.favoured[selected] / (1 - epochs.favoured[selected]))
    assert np.ptp(log_odds + sweep.strength * starts[selected]) <= 0.4
    assert epochs.exposure.sum() == pytest.approx(starts[epochs.mixed] - sweep.age)
    assert (epochs.moves.sum(2) == 1).all() and epochs.moves[epochs.mixed, 2, 0] == 1


@pytest.mark.parametrize("haplotypes", [2, 20, 64, 65, 128, 200])
def test_the_carriers_of_a_snp_are_as_many_as_its_count(haplotypes):
    epochs = build_epochs(History(), Sweep(800, final_frequency=0.6, recurrence=1))
    for _, count, bits in haplotypes_of(epochs, flat(0.002, 0.004), 5, haplotypes):
        assert (bits.sum(1) <= count).all() and (count - bits.sum(1) <= max(0, haplotypes - 128)).all()


def test_without_recombination_all_snps_fit_one_tree():
    for _, _, bits in haplotypes_of(build_epochs(History()), flat(0.001, 0), 10, 100):
        both, each = bits.astype(int) @ bits.T, bits.sum(1)
        assert ((both == 0) | (both == np.minimum.outer(each, each))).all()


def linkage(regions):
    """The mean r2 of SNPs 1, 10 and 50 apart, and the share of pairs identical over 10, 40 and 120 SNPs."""
    rows = []
    for position, alleles in regions:
        r2, middle = np.corrcoef(alleles) ** 2, np.searchsorted(position, LENGTH / 2)
        windows = (alleles[max(0, middle - half) : middle + half].T for half in (5, 20, 60))
        counts = (np.unique(window, axis=0, return_counts=True)[1] for window in windows)
        identical = [(count * (count - 1)).sum() / (HAPLOTYPES * (HAPLOTYPES - 1)) for count in counts]
        rows.append([*(r2.diagonal(lag).mean() for lag in (1, 10, 50)), *identical])
    return np.mean(rows, axis=0)


@pytest.mark.parametrize("reached", [None, 0.5])
def test_haplotypes_have_msprimes_linkage_and_shared_runs(reached):
    size, rate = 5000, 5e-8
    epochs = build_epochs(History(), reached and Sweep(4 * size * 0.02, 0, reached))
    mine = [(p, bits) for p, _, bits in haplotypes_of(epochs, flat(4 * size * rate, 4 * size * rate), 800)]
    models = [msprime.StandardCoalescent()]
    if reached:
        ends = {"start_frequency": 0.5 / size, "end_frequency": reached}
        models.insert(0, msprime.SweepGenicSelection(position=LENGTH / 2, s=0.04, dt=0.025 / size, **ends))
    options = {
        "population_size": size,
        "recombination_rate": rate,
        "sequence_length": LENGTH,
        "model": models,
    }
    oracle = []
    for seed in range(1, 401):
        trees = msprime.sim_ancestry(HAPLOTYPES // 2, random_seed=seed, **options)
        trees = msprime.sim_mutations(trees, rate, discrete_genome=False, model="binary", random_seed=seed)
        oracle.append((trees.sites_position, trees.genotype_matrix()))
    # Our trajectory is not random, and leaves up to a fifth fewer identical pairs than msprime's.
    assert linkage(mine) == pytest.approx(linkage(oracle), rel=0.25 if reached else 0.12, abs=0.004)


@pytest.mark.parametrize("recurrence", [0.5, 2.0])
def test_recurrent_mutation_gives_the_origins_that_ewens_formula_does(recurrence):
    """Two haplotypes are of different origin, and so keep their diversity, with chance 4Nu / (1 + 4Nu).

    The sweep's trajectory is taken in steps, which overstates that chance by up to 0.05.
    """
    epochs = build_epochs(History(), Sweep(50_000, recurrence=recurrence))
    swept, neutral = (
        by_distance(ours(e, flat(0.0005, 0), 10_000))[0].sum() for e in (epochs, build_epochs(History()))
    )
    assert swept / neutral == pytest.approx(recurrence / (1 + recurrence), abs=0.06)
