"""What ingest finds out about the samples."""

import numpy as np
import pytest
from support import genotypes, haplotypes, vcfs
from support.genotypes import random_alleles, write_plink

from armscan.core.errors import InputError
from armscan.core.tables import read_json
from armscan.store.building.ingest import ingest
from armscan.store.building.profiling import relatives
from armscan.store.counts import inbreeding

SNPS = 4000
GENOME = {"position": 10_000 * np.arange(1, SNPS + 1), "chroms": np.repeat(["1", "2", "3", "4"], SNPS // 4)}


def unrelated(rng, samples, snps=SNPS):
    return random_alleles(rng, snps, samples + 2)[:, 2:]


def child(rng, alleles, mother, father):
    rows = np.arange(len(alleles))
    return np.stack(
        [alleles[rows, parent, rng.integers(2, size=len(rows))] for parent in (mother, father)], 1
    )


def family(rng, samples):
    """Sample 1 is 0 again, with errors. 4 and 5 are children of 2 and 3."""
    alleles = unrelated(rng, samples)
    alleles[:, 1] = alleles[:, 0] ^ (rng.random((SNPS, 2)) < 0.005)
    for number in (4, 5):
        alleles[:, number] = child(rng, alleles, 2, 3)
    return alleles


def profiled(folder, path):
    store = ingest(path, folder / "store")
    return store, read_json(store.path / "ingest.json")["sample_statistics"]


def bed(folder, alleles, **places):
    return profiled(folder, write_plink(folder / "c.bed", alleles, **places or GENOME))


@pytest.mark.parametrize("depth", [None, 2])
def test_duplicates_and_first_degree_relatives(depth, tmp_path):
    rng = np.random.default_rng(1)
    alleles = family(rng, 40)
    if depth:
        likelihoods = genotypes.likelihoods_of(genotypes.draw_reads(rng, alleles, depth))
        store, found = profiled(tmp_path, genotypes.write_beagle(tmp_path / "c.gz", likelihoods, **GENOME))
    else:
        store, found = bed(tmp_path, alleles)
    assert [sorted(members) for members in store.traits.duplicates] == [[0, 1]]
    assert found["relationship"] == ["duplicate"] * 2 + ["first-degree"] * 4 + [None] * 34
    assert found["kinship"][:6] == pytest.approx([0.5] * 2 + [0.25] * 4, abs=0.05)
    assert not store.traits.outliers and not store.traits.one_read


def test_a_large_cohort_compares_few_pairs_and_still_finds_relatives(tmp_path, monkeypatch):
    rng, compare, compared = np.random.default_rng(1), relatives._compare, []
    monkeypatch.setattr(relatives, "_compare", lambda s, a, b: compared.append(len(a)) or compare(s, a, b))
    alleles = unrelated(rng, 3000)
    for number in range(20):
        alleles[:, number] = alleles[:, 1000 + number]
        alleles[:, 20 + number] = child(rng, alleles, 2000 + number, 2500 + number)
    store, found = bed(tmp_path, alleles)
    assert sum(compared) < 400 * 3000
    assert store.traits.duplicates == [[number, 1000 + number] for number in range(20)]
    assert found["relationship"][20:40].count("first-degree") >= 19
    assert not any(found["relationship"][40:1000])


def test_single_reads_of_an_isolated_population_are_no_duplicates(tmp_path):
    rng = np.random.default_rng(1)
    alleles = unrelated(rng, 40)
    fixed = rng.random(SNPS) < 0.5
    alleles[fixed, :8], alleles[:, 9] = alleles[fixed, :1, :1], alleles[:, 8]
    alt = rng.binomial(1, alleles.mean(2))
    likelihoods = genotypes.likelihoods_of(np.stack([1 - alt, alt], 2))
    store, _ = profiled(tmp_path, genotypes.write_beagle(tmp_path / "c.gz", likelihoods, **GENOME))
    assert store.traits.duplicates == [[8, 9]]


def test_heterokaryotypes_of_an_old_inversion_are_no_duplicates(tmp_path):
    rng = np.random.default_rng(1)
    alleles, tags = unrelated(rng, 60), rng.random(SNPS) < 0.85
    alleles[tags] = rng.random((60, 2)) < 0.4
    store, _ = bed(tmp_path, alleles, position=1000 * np.arange(1, SNPS + 1))
    assert store.traits.duplicates == []


def test_outgroups_and_samples_without_calls_are_left_out_of_the_scan(tmp_path):
    rng, arm = np.random.default_rng(1), haplotypes.neutral(80)
    alleles = genotypes.diploids(arm).copy()
    diverged = rng.random(len(alleles)) < 0.3
    alleles[diverged], alleles[:, :2] = 0, 0
    alleles[diverged, :2] = 1
    alleles[rng.random(len(alleles)) < 0.97, 5] = -1
    store, _ = bed(tmp_path, alleles, position=arm.position)
    assert (store.traits.outliers, store.traits.barely_called) == ([0, 1], [5])
    assert not store.traits.duplicates and not store.traits.one_read
    assert store.traits.scanned(np.arange(8)).tolist() == [2, 3, 4, 6, 7]


@pytest.mark.parametrize("written", ["homozygous", "haploid"])
@pytest.mark.parametrize("count", [40, 10])
def test_single_reads_are_told_from_true_haploids(written, count, tmp_path):
    rng, arm = np.random.default_rng(1), haplotypes.neutral(80)
    alleles = genotypes.diploids(arm)[:6000]
    for name, chosen in (
        ("reads", rng.integers(2, size=(6000, 40, 1))),
        ("lines", np.zeros((6000, 40, 1), int)),
    ):
        one = np.take_along_axis(alleles, chosen, axis=2).repeat(1 + (written == "homozygous"), axis=2)
        calls = np.where(np.arange(40) < count, genotypes.calls_text(one), genotypes.calls_text(alleles))
        path = genotypes.write_fields(tmp_path / "c.vcf", {"GT": calls.tolist()}, arm.position[:6000])
        store = ingest(path, tmp_path / name)
        assert store.traits.one_read == (list(range(count)) if name == "reads" else [])
        if name == "reads":
            assert store.counts(store.arms[0], range(40)).called.max() == 80 - count


def test_males_written_as_diploids_on_x_count_one_allele(tmp_path):
    alleles = unrelated(np.random.default_rng(1), 40)
    alleles[:, :10, 1] = alleles[:, :10, 0]
    store, _ = bed(tmp_path, alleles, chroms="chrX")
    counts, ploidy = store.counts(store.arms[0], range(40)), store.ploidy(store.arms[0])
    assert ploidy.tolist() == [1] * 10 + [2] * 30 and set(counts.called) == {70}
    assert inbreeding([(counts, ploidy)]) == pytest.approx(0, abs=0.02)


@vcfs.needs_shared
@pytest.mark.parametrize("name", ["drosophila_3R", "plasmodium"])
def test_real_haploids_are_not_single_reads(name, tmp_path):
    assert not ingest(vcfs.SHARED / "real" / f"{name}.vcf.gz", tmp_path).traits.one_read


@vcfs.needs_shared
def test_real_males_on_x(tmp_path):
    store = ingest(vcfs.SHARED / "real" / "anopheles_X.vcf.gz", tmp_path)
    (arm,) = store.arms
    assert abs(inbreeding([(store.counts(arm, range(100)), store.ploidy(arm))], rarest=0.1)) < 0.05


def test_merged_single_sample_files_are_named_as_the_cause(tmp_path):
    alleles = unrelated(np.random.default_rng(1), 12, 300)
    alleles[alleles.sum(2) == 0] = -1
    with pytest.raises(InputError, match="merged without joint calling"):
        ingest(genotypes.write_as("vcf", tmp_path, alleles), tmp_path / "store")
