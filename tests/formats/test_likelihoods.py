"""Likelihoods and dosages, in VCF, BCF and Beagle files, and the filters on calls."""

import gzip

import numpy as np
import pytest
from support import genotypes
from support.genotypes import (
    calls_text,
    cells,
    draw_reads,
    hard_calls,
    likelihoods_of,
    random_alleles,
    write_beagle,
    write_fields,
)

from armscan.core.errors import InputError
from armscan.core.tables import read_json
from armscan.store.building.ingest import ingest
from armscan.store.calls import alleles_called, alt_copies, weight_of


def plain_em(likelihoods):
    frequency = np.full(len(likelihoods), 0.3)
    for _ in range(2000):
        p = frequency[:, None, None]
        posterior = likelihoods * np.concatenate([(1 - p) ** 2, 2 * p * (1 - p), p**2], axis=2)
        frequency = (posterior @ [0, 0.5, 1] / posterior.sum(2)).mean(1)
    return frequency


def write_reads(kind, folder, reads):
    values = likelihoods_of(reads)
    if kind == "beagle":
        return write_beagle(folder / "c.beagle.gz", values)
    key, suffix = kind.split(".")
    written = {"AD": reads, "PL": np.rint(-10 * np.log10(values)) + 0, "GL": np.log10(values).round(3)}[key]
    return write_fields(folder / f"c.{suffix}", {key: cells(written)})


def frequencies(store, members):
    """The frequency at each SNP that the store kept, and those SNPs' rows in the input."""
    counts = store.counts(store.arms[0], members)
    return counts.alt / counts.called, store.sites(store.arms[0]).position // 100 - 1


@pytest.mark.parametrize("kind", genotypes.FORMATS)
def test_certain_genotypes_give_hard_calls_at_two_bits_each(kind, tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 60, 64, missing=0.1)
    store = ingest(genotypes.write_as(kind, tmp_path, alleles), tmp_path / "store")
    assert np.array_equal(store.calls(store.arms[0], expected=True), hard_calls(alleles))
    assert (store.path / "calls.bin").stat().st_size == 60 * 64 // 4


@pytest.mark.parametrize("kind", ["beagle", "AD.vcf", "PL.vcf", "GL.vcf", "AD.bcf", "PL.bcf", "GL.bcf"])
@pytest.mark.parametrize("seed", [1, 2])
def test_frequencies_match_a_plain_em(kind, seed, tmp_path):
    rng = np.random.default_rng(seed)
    reads = draw_reads(rng, random_alleles(rng, 80, 50), seed)
    store = ingest(write_reads(kind, tmp_path, reads), tmp_path / "store")
    assert "likelihoods were used" in read_json(store.path / "ingest.json")["warnings"][0]
    for members in (np.arange(50), np.arange(1, 50, 2)):
        found, rows = frequencies(store, members)
        assert len(rows) > 75
        assert found == pytest.approx(plain_em(likelihoods_of(reads)[rows][:, members]), abs=0.004)


@pytest.mark.parametrize("depth", [0.5, 1, 2, 4])
def test_frequencies_are_unbiased(depth, tmp_path):
    rng = np.random.default_rng(1)
    levels = np.repeat([0.1, 0.3, 0.8], 400)
    alleles = rng.random((1200, 100, 2)) < levels[:, None, None]
    store = ingest(write_reads("beagle", tmp_path, draw_reads(rng, alleles, depth)), tmp_path / "store")
    found, rows = frequencies(store, range(100))
    for level in np.unique(levels):
        assert found[levels[rows] == level].mean() == pytest.approx(level, abs=0.007)


def test_expected_calls_follow_the_plain_posterior_mean_and_the_reads(tmp_path):
    rng = np.random.default_rng(1)
    reads = draw_reads(rng, random_alleles(rng, 60, 80), 2)
    store = ingest(write_reads("AD.vcf", tmp_path, reads), tmp_path / "store")
    frequency, rows = frequencies(store, range(80))
    p, calls, depth = frequency[:, None], store.calls(store.arms[0], expected=True), reads[rows].sum(2)
    posterior = likelihoods_of(reads[rows]) * np.stack([(1 - p) ** 2, 2 * p * (1 - p), p**2], axis=2)
    deviation = posterior @ [0, 1, 2] / posterior.sum(2) - 2 * p
    assert alt_copies(calls) - p * alleles_called(calls) == pytest.approx(deviation, abs=0.04)
    weights = [weight_of(calls)[depth == count].mean() for count in range(5)]
    assert weights[:2] == pytest.approx([0, 0.5], abs=0.03) and weights == sorted(weights)


@pytest.mark.parametrize("suffix", ["vcf", "bcf"])
@pytest.mark.parametrize("key", ["DS", "GP", "GT:DS"])
def test_uncertain_dosages_are_summed_as_given(key, suffix, tmp_path):
    chances = np.random.default_rng(1).dirichlet([0.5] * 3, (40, 30)).round(3)
    dosages = (chances @ [0, 1, 2]).clip(0, 2).round(3)
    fields = {
        "GT": calls_text((np.rint(dosages)[..., None] > [1, 0]).astype(int)),
        "DS": cells(dosages[..., None]),
        "GP": cells(chances),
    }
    store = ingest(
        write_fields(tmp_path / f"c.{suffix}", {k: fields[k] for k in key.split(":")}), tmp_path / "s"
    )
    assert read_json(store.path / "ingest.json")["genotypes"] == "dosages"
    assert frequencies(store, range(30))[0] == pytest.approx(dosages.mean(1) / 2, abs=0.005)


@pytest.mark.parametrize("suffix", ["vcf", "bcf"])
@pytest.mark.parametrize("key", ["DP", "AD"])
def test_filters_match_a_plain_oracle(key, suffix, tmp_path):
    rng = np.random.default_rng(1)
    alleles = random_alleles(rng, 200, 20)
    reads, quality = rng.integers(3, 15, (200, 20, 2)), rng.integers(0, 99, (200, 20, 1))
    reads[:, :2], quality[:, :2] = 20, 99
    depth = reads.sum(2, keepdims=True)
    fields = {"GT": calls_text(alleles), key: cells(depth if key == "DP" else reads), "GQ": cells(quality)}
    path = write_fields(tmp_path / f"c.{suffix}", fields)
    store = ingest(path, tmp_path / "store", min_depth=12, min_gq=20, max_missing=0.25)
    expected = hard_calls(alleles) * ((depth >= 12) & (quality >= 20))[..., 0]
    kept = (expected == 0).sum(1) <= 5
    assert 50 < kept.sum() < 150 and np.array_equal(store.calls(store.arms[0]), expected[kept])
    statistics = read_json(store.path / "ingest.json")["sample_statistics"]
    assert statistics["depth"] == pytest.approx(depth.mean(0)[:, 0], abs=0.01)


def test_a_filter_without_its_field_is_named(tmp_path):
    path = genotypes.write_as("bed", tmp_path, random_alleles(np.random.default_rng(1), 30, 8))
    (warning,) = read_json(ingest(path, tmp_path / "store", min_gq=20).path / "ingest.json")["warnings"]
    assert "--min-gq changed nothing" in warning


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\t0\t2\t", "\tA\tG\t"),
        lambda text: text.replace("chr1_2000\t", text.partition("\n")[0] + "\nchr1_2000\t"),
    ],
)
def test_beagle_files_as_users_save_them(edit, tmp_path):
    rng = np.random.default_rng(1)
    clean = write_reads("beagle", tmp_path, draw_reads(rng, random_alleles(rng, 40, 12), 2))
    (tmp_path / "edited.txt").write_bytes(edit(gzip.decompress(clean.read_bytes()).decode()).encode())
    assert ingest(tmp_path / "edited.txt", tmp_path / "a").identity == ingest(clean, tmp_path / "b").identity


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("chr1_300\t", "rs300\t", "line 4: its marker is not named CONTIG_POSITION"),
        ("chr1_300\t0\t2\t1", "chr1_300\t0\t2", "line 4: it does not have two alleles and three"),
        ("chr1_300\t0\t2\t1", "chr1_300\t0\t2\t-1", "line 4: a likelihood is not a number"),
        ("\ts0\ts0", "\ts0", "line 1: .* three columns"),
        ("chr1_300\t", "marker\tallele1\tallele2\tother\nchr1_300\t", "line 4: a second header"),
    ],
)
def test_a_damaged_beagle_file_is_refused(old, new, cause, tmp_path):
    path = genotypes.write_as("beagle", tmp_path, random_alleles(np.random.default_rng(1), 30, 8))
    path.write_text(gzip.decompress(path.read_bytes()).decode().replace(old, new))
    with pytest.raises(InputError, match=cause):
        ingest(path, tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_a_dosage_above_two_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 5: a dosage is outside 0 to 2"):
        ingest(write_fields(tmp_path / "c.vcf", {"DS": [["0", "1", "2", "3.5"]] * 30}), tmp_path / "store")
