"""Karyotypes from each format, from few reads, and from repeated samples."""

import numpy as np
import pytest
from support import genotypes, haplotypes, vcfs
from support.haplotypes import called, carriers, copies, inverted, neutral

import armscan
from armscan.core.tables import read_table

START, END = 1_000_000, 3_000_000


@pytest.fixture(scope="module")
def cohort():
    """The alleles, their positions, and the karyotypes."""
    carries = carriers(80, 0.35)
    arm = inverted(neutral(80), START, END, carries)
    return genotypes.diploids(arm), arm.position, copies(carries)


def only_call(path, folder):
    results = called(armscan.ingest(path, folder / "store"), folder)
    (row,) = results.calls
    assert haplotypes.dice(row, START, END) > 0.95
    return results.karyotypes(row), results.table("karyotypes.tsv", row)


@pytest.mark.parametrize("kind", genotypes.FORMATS)
def test_every_format_gives_the_same_karyotypes(kind, cohort, tmp_path):
    alleles, position, truth = cohort
    path = genotypes.write_as(kind, tmp_path, alleles[::2], position[::2])
    assert np.array_equal(only_call(path, tmp_path)[0], truth)


def test_one_read_a_site_is_enough_and_confidence_follows_the_reads(cohort, tmp_path):
    alleles, position, truth = cohort
    reads = genotypes.draw_reads(np.random.default_rng(1), alleles, [0.002] * 4 + [1] * 36)
    path = genotypes.write_fields(tmp_path / "c.vcf", {"AD": genotypes.cells(reads)}, position)
    found, rows = only_call(path, tmp_path)
    assert np.array_equal(found[4:], truth[4:]) and np.all((found == truth) | (found < 0))
    confidence = [float(row["confidence"].replace("NA", "0")) for row in rows]
    assert max(confidence[:4]) < min(confidence[4:])


def test_the_noise_of_half_a_read_is_not_taken_for_ld_within_an_arrangement(cohort, tmp_path):
    alleles, position, truth = cohort
    reads = genotypes.draw_reads(np.random.default_rng(1), alleles, 0.5)
    path = genotypes.write_beagle(tmp_path / "c.gz", genotypes.likelihoods_of(reads), position)
    assert np.array_equal(only_call(path, tmp_path)[0], truth)


def test_pseudo_haploid_samples_get_diploid_karyotypes(cohort, tmp_path):
    alleles, position, truth = cohort
    one = np.take_along_axis(alleles, np.random.default_rng(1).integers(2, size=(len(alleles), 40, 1)), 2)
    path = genotypes.write_fields(tmp_path / "c.vcf", {"GT": genotypes.calls_text(one)}, position)
    assert np.array_equal(only_call(path, tmp_path)[0], truth)


def test_hard_calls_from_one_read_on_average_give_no_further_call(cohort, tmp_path):
    alleles, position, truth = cohort
    reads = genotypes.draw_reads(np.random.default_rng(1), alleles, 1)
    hard = np.where(reads.any(2, keepdims=True), np.stack([reads[..., 0] == 0, reads[..., 1] > 0], 2), -1)
    assert np.array_equal(only_call(genotypes.write_as("bed", tmp_path, hard, position), tmp_path)[0], truth)


def test_duplicates_count_once_and_all_get_a_karyotype(cohort, tmp_path):
    alleles, position, truth = cohort
    path = genotypes.write_as("bed", tmp_path, alleles[:, :20].repeat(3, axis=1), position)
    assert np.array_equal(only_call(path, tmp_path)[0], truth[:20].repeat(3))
    rows = read_table(armscan.run(path, tmp_path / "results", only="inversions") / "samples.tsv")
    assert [(row["used_for"], row["note"]) for row in rows[3:6]] == [
        ("inversions", "NA"),
        *[("NA", "duplicate of s3")] * 2,
    ]
    assert "duplicate of s3" in (tmp_path / "results" / "report.html").read_text()
    assert read_table(tmp_path / "results" / "inversions.tsv")[0]["samples_called"] == "20"


@vcfs.needs_shared
@pytest.mark.parametrize("name", ["silverside.vcf.gz", "silverside_60.beagle.gz"])
def test_real_low_coverage(name, tmp_path):
    path = vcfs.SHARED / "real" / name
    store = armscan.ingest(
        path, tmp_path / "store", samples=path.with_name(f"{name.split('.')[0]}.samples.tsv")
    )
    assert store.uses_likelihoods and not store.traits.duplicates
    arm = store.arms[0]
    results = called(store, tmp_path, regions=[f"{arm.chrom}:1000000-{arm.end}"])
    (row,) = (row for row in results.rows if row["region"] != "NA")
    found, southern = results.karyotypes(row), store.populations["JIGA"]
    (theirs,) = set(found[southern])
    assert theirs in (0, 2) and set(np.delete(found, southern)) <= {1, 2 - theirs}
