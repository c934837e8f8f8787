"""The verdict's model, its simulations, and what the table makes of its probabilities."""

from dataclasses import asdict, fields, replace

import numpy as np
import pytest
from support.haplotypes import carriers, cold, dice, inverted, neutral, run
from verdict_training.chromosome import Chromosome, Lineage
from verdict_training.cohorts import write_cohort
from verdict_training.copying import MUTATION
from verdict_training.examples import cohort_examples
from verdict_training.fitting import MEASURES, as_trees, fit_classifier

from armscan.inversions.genome import Genome
from armscan.inversions.search.background import survey
from armscan.inversions.search.haplotypes import search_arm
from armscan.inversions.statistics.equilibrium import sex_linked_chance
from armscan.inversions.verdict.evidence import Evidence
from armscan.inversions.verdict.judging import CALLED, LISTED
from armscan.inversions.verdict.model import shipped_trees
from armscan.inversions.verdict.reasons import doubts
from armscan.store.building.ingest import ingest


def typical(**changed):
    trees = shipped_trees()
    return replace(
        Evidence(**dict(zip(trees.measures.tolist(), trees.typical.tolist(), strict=True))), **changed
    )


def test_the_trees_give_scikit_learns_log_odds():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(600, len(MEASURES)))
    labels = values[:, 0] - values[:, 2] + values[:, 1] ** 2 + rng.normal(size=600) > 1
    values[(rng.random(values.shape) < 0.2) & (np.arange(len(MEASURES)) != 1)] = np.nan
    classifier = fit_classifier(values, labels, 1, trees=30)
    values[::5, 1] = np.nan
    np.testing.assert_allclose(
        as_trees(classifier, values[labels]).log_odds(values), classifier.decision_function(values), atol=2e-3
    )


def test_the_shipped_model_reads_todays_measures_each_in_its_own_direction():
    trees, rng = shipped_trees(), np.random.default_rng(1)
    assert trees.measures.tolist() == [field.name for field in MEASURES]
    values = (trees.typical + 0.01) * rng.lognormal(0, 1, (50, len(MEASURES)))
    for column, field in enumerate(MEASURES):
        higher = np.where(np.arange(len(MEASURES)) == column, 2 * values, values)
        assert (field.metadata["direction"] * (trees.log_odds(higher) - trees.log_odds(values))).min() > -0.01


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"ld_within": 0.3, "ld_within_nearer": 0.4, "ld_with_rivals": 0.3}, "cold spot"),
        ({"tag_ld_kept": 0.6, "recombinants": 0.15, "sharpness": 0.1, "end_level": 0.3}, "frays"),
        ({"outside_ratio": 0.8, "outside_tags": 0.8, "ancestry_r2": 0.98}, "populations"),
    ],
)
def test_the_reason_names_what_counts_against_a_call(changed, words):
    assert words in doubts(typical(**changed))


def test_every_topic_of_the_evidence_has_words():
    from armscan.inversions.verdict.reasons import _DOUBTS

    assert {field.metadata["topic"] for field in fields(Evidence)} - {None} == _DOUBTS.keys()
    assert all(text.format(**asdict(typical())) for text in _DOUBTS.values())


def test_the_counts_of_karyotypes_tell_a_sex_linked_block():
    chances = [
        sex_linked_chance(np.array(counts))
        for counts in ([50, 50, 0], [98, 141, 1], [150, 48, 0], [49, 42, 9])
    ]
    assert min(chances[:2]) > 0.99 and max(chances[2:]) < 0.02
    assert 0.1 < sex_linked_chance(np.array([11, 9, 0])) < 0.9
    assert sex_linked_chance(np.array([20, 20])) == 0


def test_calls_come_first_and_unresolved_rows_follow_from_the_likeliest_down(tmp_path):
    short = neutral(seed=2)
    for number in range(4):
        start, carries = 400_000 + 900_000 * number, carriers(160, 0.3, number)
        short = inverted(short, start, start + 110_000 + 25_000 * number, carries, mutated=0.02)
    large = inverted(neutral(seed=3), 1_000_000, 3_000_000, carriers(160, 0.3, 9))
    results = run(tmp_path, {"chr1": cold(neutral(), 1_000_000, 2_000_000), "chr2": short, "chr3": large})
    ranks = [{"inversion": 0, "unresolved": 1}.get(verdict, 2) for verdict in results.verdicts]
    assert ranks == sorted(ranks) and set(ranks) == {0, 1, 2}
    doubtful = [float(row["probability"]) for row in results.rows if row["verdict"] == "unresolved"]
    assert doubtful == sorted(doubtful, reverse=True) and LISTED <= doubtful[-1] <= doubtful[0] < CALLED
    assert min(float(row["probability"]) for row in results.calls) >= CALLED


def test_copied_haplotypes_have_the_coalescents_spectrum_and_decay_of_ld():
    sites = 100_000
    alleles = Chromosome.neutral(np.arange(sites) * 0.2, 40, np.random.default_rng(1)).alleles
    counts = alleles.sum(0)
    minor = np.bincount(np.minimum(counts, 40 - counts), minlength=21)[1:20]
    expected = 1 / np.arange(1, 20) + 1 / np.arange(39, 20, -1)
    # A site mutates only once, which loses a tenth of the mutations.
    assert minor.sum() == pytest.approx(MUTATION * sites * expected.sum(), rel=0.15)
    assert abs(minor / minor.sum() - expected / expected.sum()).sum() < 0.15
    common = np.flatnonzero(np.minimum(counts, 40 - counts) >= 4)[:1500]
    r2, apart = np.corrcoef(alleles[:, common].T) ** 2, 0.2 * (common[:, None] - common)
    near, middle, far = (
        r2[(apart > low) & (apart < high)].mean() for low, high in ((0, 1), (8, 12), (500, 900))
    )
    assert near > 0.3 and 0.06 < middle < 0.2 and far == pytest.approx(1 / 39, abs=0.005)


def test_a_simulated_inversion_stays_whole_through_a_pedigree():
    rng = np.random.default_rng(1)
    made = Chromosome.neutral(np.arange(20_000.0), 60, rng)
    inversion = Lineage(5_000, 15_000, np.arange(60) % 3 == 0, age=2, size=0.3, divergence=2)
    made.plant(inversion, rng)
    made.inversions = [inversion]
    tags = np.flatnonzero((inversion.carriers == made.alleles.T).all(1))
    assert len(tags) > 300 and 4_950 < tags[0] < tags[-1] < 15_050
    for _ in range(3):
        made.breed(2 * rng.integers(30, size=(60, 1)) + np.arange(2), 3, rng)
    assert (inversion.carriers == made.alleles.T[tags[(tags >= 5_000) & (tags < 15_000)]]).all()


def test_the_examples_of_a_seed_can_be_repeated():
    first, second = (
        np.array([row for number in (2, 5, 6) for row in cohort_examples(7, number)]) for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)
    assert set(first[:, 1]) == {0, 1} and first.shape[1] == 2 + len(fields(Evidence))


def test_an_inversion_within_a_longer_run_on_its_axis_stays_a_candidate(tmp_path):
    """In this cohort an inversion follows ancestry, whose axis spans the whole chromosome."""
    truth = write_cohort(tmp_path / "cohort.vcf", np.random.default_rng([77, 143]))
    true = next(true for true in truth if len(true.position) == 100)
    genome = Genome(ingest([tmp_path / "cohort.vcf"], tmp_path / "store", threads=1), 1)
    (arm,) = (arm.index for arm in genome.arms if arm.chrom == f"c{true.contig[0]}")
    found = (vars(candidate.stretch) for candidate in search_arm(genome, survey(genome), arm))
    assert max(dice(stretch, *np.quantile(true.position, [0.1, 0.9])) for stretch in found) > 0.7
