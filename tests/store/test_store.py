import json
from pathlib import Path

import numpy as np
import pytest
from support import vcfs

import armscan
from armscan.core.errors import InputError
from armscan.core.tables import read_table
from armscan.store import disk
from armscan.store import reading as store_module
from armscan.store.arms import MIN_ARM_SNPS, Arm, batches_of
from armscan.store.building.ingest import ingest
from armscan.store.reading import Store


@pytest.mark.parametrize("seed", range(12))
def test_every_view_agrees_with_the_matrix(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "_BLOCK_CALLS", 500)
    monkeypatch.setattr(store_module, "_TAKEN_ROWS", 4)
    monkeypatch.setattr(store_module, "_GAP_BYTES", 60)
    monkeypatch.setattr(disk, "_SEARCHED_ITEMS", 3)
    rng, samples = np.random.default_rng(seed), [5, 64, 70][seed % 3]
    path = vcfs.write_vcf(tmp_path / "calls.vcf", vcfs.random_records(rng, samples, 150), samples)
    store = vcfs.any_store([path], tmp_path / "store")
    missing = np.zeros(samples, int)
    for arm in store.arms:
        calls = store.calls(arm)
        alt, called = calls & 15, calls >> 4
        missing += (calls == 0).sum(0)
        assert np.array_equal(np.concatenate([block for _, block in store.blocks(arm, 2)]), calls[2:])
        assert store.calls(arm, 3, 3).shape == store.calls_at(np.empty(0, int)).shape == (0, samples)
        position = store.sites(arm).position
        assert np.array_equal(store.sites(arm, 2, 9).position, position[2:9])
        wanted = [0, *position, *(position + 1)]
        assert store.rows_before(arm, wanted) == np.searchsorted(position, wanted).tolist()

        chosen = np.flatnonzero(rng.random(samples) < 0.6)
        counts = store.counts(arm, chosen, 1)
        assert np.array_equal(counts.alt, alt[1:, chosen].sum(1))
        assert np.array_equal(counts.called, called[1:, chosen].sum(1))
        assert np.array_equal(counts.heterozygous, ((alt > 0) & (alt < called))[1:, chosen].sum(1))

        for sample, ploidy in enumerate(store.ploidy(arm)):
            seen = [copies for copies in called[:, sample].tolist() if copies]
            assert ploidy == max(seen, key=lambda copies: (seen.count(copies), copies), default=0)
    assert list(json.loads((store.path / "ingest.json").read_text())["missing_calls"].values()) == [*missing]
    arms, positions = map(np.concatenate, zip(*store.positions(), strict=True))
    assert np.array_equal(positions, np.concatenate([store.sites(arm).position for arm in store.arms]))
    assert np.bincount(arms).tolist() == [arm.snps for arm in store.arms]
    index = rng.integers(len(positions), size=30)
    assert np.array_equal(store.sites_at(index).position, positions[index])
    assert np.array_equal(store.calls_at(index), np.concatenate(list(map(store.calls, store.arms)))[index])


def test_scattered_reads_of_a_file_cut_short_are_refused(tmp_path):
    np.arange(100).tofile(tmp_path / "items")
    with pytest.raises(InputError, match="cut short"):
        disk.read_ranges(tmp_path / "items", np.dtype(int), np.array([0, 50, 98]), np.full(3, 4))


def test_diploids_take_two_bits_a_call(tmp_path):
    records = vcfs.plain_records(np.random.default_rng(1), 128, 40)
    store = ingest(vcfs.write_vcf(tmp_path / "calls.vcf", records, 128), tmp_path / "store")
    assert (store.path / "calls.bin").stat().st_size == 40 * 128 // 4


def test_small_scaffolds_share_a_batch():
    sizes = [500_000, *[MIN_ARM_SNPS - 1, 100] * 1500, 200_000, 50]
    batches = batches_of([Arm(k, f"c{k}", f"c{k}", 1, 9, snps) for k, snps in enumerate(sizes)])
    assert [len(batch) for batch in batches] == [1, 1000, 500, 1, 1]


def test_other_folders_and_formats_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"no readable store.json"):
        Store.open(tmp_path)
    (tmp_path / "store.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="has format 99"):
        Store.open(tmp_path)


def test_a_saved_store_of_format_1_opens_whole():
    store = Store.open(Path(__file__).with_name("saved") / "store-format-1")
    snp, sample = np.arange(40)[:, None], np.arange(5)
    calls = np.where((snp + sample) % 7 == 0, 0, 32 + (snp + sample) % 3)
    calls[::10, 4] = 16 + 1
    assert store.samples == tuple("abcde") and store.polarised
    assert {name: members.tolist() for name, members in store.populations.items()} == {
        "x": [0, 1],
        "y": [2, 3, 4],
    }
    (arm,) = store.arms
    sites = store.sites(arm)
    assert np.array_equal(store.calls(arm), calls)
    assert sites.position.tolist() == list(range(100, 4100, 100)) and sites.ancestral.tolist() == [0, 1] * 20
    assert (sites.ref.tobytes(), sites.alt.tobytes()) == (b"A" * 40, b"G" * 40)
    assert store.excluded("chr1").tolist() == [[111, 120], [251, 280]]
    assert store.excluded_before("chr1", sites.position[:4]).tolist() == [0, 10, 40, 40]


def test_a_saved_store_of_format_2_opens_whole():
    """Each call is phased, and has two reads: one of each of its alleles."""
    store = Store.open(Path(__file__).with_name("saved") / "store-format-2")
    (arm,), snp = store.arms, np.arange(40)[:, None]
    copies, phase = (snp + np.arange(5)) % 3, store.phase(arm)
    assert np.array_equal(store.calls(arm), 32 + copies)
    assert np.array_equal(phase.order, 2 * (copies == 1))
    assert np.array_equal(phase.phase_set * (copies == 1), (1 + snp // 10) * (copies == 1))
    counts = store.counts(arm, range(5))
    assert store.uses_likelihoods and counts.alt / counts.called == pytest.approx(
        copies.mean(1) / 2, abs=0.05
    )


def test_a_store_of_format_1_can_be_reported_on(tmp_path):
    store = Path(__file__).with_name("saved") / "store-format-1"
    armscan.call_inversions(store, tmp_path / "inversions")
    results = armscan.write_report(store, tmp_path / "results", inversions=tmp_path / "inversions")
    assert [row["sample"] for row in read_table(results / "samples.tsv")] == list("abcde")
