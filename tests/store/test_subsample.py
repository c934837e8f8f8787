"""A subsample's alleles from the store, against the alleles that were written."""

import numpy as np
import pytest
from support.cohorts import make_store
from support.genotypes import calls_text, cells, draw_reads, random_alleles, write_fields

from armscan.store.building.ingest import ingest

SUBSAMPLE = [69, 3, 64, 0, 17]


def read(store, rows, phased, ploidy=2):
    alleles = np.concatenate(list(store.alleles(store.arms[0], rows, SUBSAMPLE, ploidy, phased)))
    bits = np.unpackbits(alleles, axis=0, bitorder="little").astype(bool)
    assert not bits[len(rows) :].any() and not bits[:, :, len(SUBSAMPLE) :].any()
    return bits[: len(rows), :, : len(SUBSAMPLE)].transpose(1, 0, 2)


@pytest.mark.parametrize("use_phase", [False, True])
def test_a_heterozygote_without_phase_is_uncalled_only_where_phase_is_used(use_phase, tmp_path, monkeypatch):
    monkeypatch.setattr("armscan.store.reading._BLOCK_CALLS", 70 * 20)
    rng = np.random.default_rng(1)
    alleles, phased = random_alleles(rng, 300, 70, missing=0.05), rng.random((300, 70)) < 0.8
    text = np.where(phased, calls_text(alleles, "|"), calls_text(alleles)).tolist()
    store = ingest(write_fields(tmp_path / "c.vcf", {"GT": text}), tmp_path / "store")
    rows = np.flatnonzero(rng.random(300) < 0.6)
    chosen, phased = alleles[rows][:, SUBSAMPLE], phased[rows][:, SUBSAMPLE]
    called = (chosen >= 0).all(2) & (phased | (chosen[..., 0] == chosen[..., 1]) | (not use_phase))
    first, second = (chosen if use_phase else np.sort(chosen)).transpose(2, 0, 1) == 1
    assert np.array_equal(read(store, rows, use_phase), [first & called, second & called, called])


@pytest.mark.parametrize("ploidy", [1, 4])
def test_any_ploidy_gives_whether_all_and_whether_any_alleles_are_alt(ploidy, tmp_path):
    alleles = (np.random.default_rng(1).random((100, 70 * ploidy)) < 0.5).astype(int)
    store = make_store(tmp_path, {"1": (np.arange(1, 101), alleles)}, 70)
    chosen = alleles.reshape(100, 70, ploidy)[:, SUBSAMPLE] == 1
    first, second, called = read(store, np.arange(100), ploidy == 1, ploidy)
    assert np.array_equal([first, second], [chosen.all(2), chosen.any(2)]) and called.all()


def test_half_a_call_is_not_taken_for_a_homozygote(tmp_path):
    rng = np.random.default_rng(1)
    alleles = rng.choice([-1, 0, 1], (100, 140), p=[0.1, 0.45, 0.45])
    store = make_store(tmp_path, {"1": (np.arange(1, 101), alleles)}, 70)
    whole = (alleles.reshape(100, 70, 2)[:, SUBSAMPLE] >= 0).all(2)
    assert np.array_equal(read(store, np.arange(100), False)[2], whole)


def test_few_reads_give_the_genotype_that_they_show(tmp_path):
    rng = np.random.default_rng(1)
    reads = draw_reads(rng, random_alleles(rng, 300, 70), 1.0).clip(max=2)
    reads[:, 1], reads[:, 2] = (9, 0), (0, 9)
    store = ingest(write_fields(tmp_path / "c.vcf", {"AD": cells(reads)}), tmp_path / "store")
    ref, alt = (reads[:, SUBSAMPLE] > 0).transpose(2, 0, 1)
    assert np.array_equal(read(store, np.arange(300), False), [alt & ~ref, alt, ref | alt])
