"""The statistics of windows, against scikit-allel and against plain loops."""

from collections import Counter

import allel
import numpy as np
import pytest
from support.cohorts import haplotypes, make_store
from support.genotypes import calls_text, random_alleles, write_fields
from support.vcfs import SHARED, needs_shared

from armscan.core.sharing import CALLED, FIRST, SECOND
from armscan.diversity.windows import window_statistics
from armscan.store.building.ingest import ingest


def assert_agrees_with_scikit_allel(store, position, genotypes, phased, accessible=None):
    """Missing calls make its Tajima's D and H12 wrong, so those are compared only without any."""
    found = window_statistics(store, store.populations, False, 1)
    windows, is_whole = np.column_stack([found.start, found.end]), not genotypes.is_missing().any()
    assert found.phased == phased and len(windows) > 20
    everyone = np.concatenate(list(store.populations.values()))
    for name, members in store.populations.items():
        snps, pi, tajimas_d, h12, fst = found.values[name]
        counts = genotypes.count_alleles(1, members.tolist())
        others = genotypes.count_alleles(1, np.setdiff1d(everyone, members).tolist())
        expected = allel.windowed_diversity(position, counts, windows=windows, is_accessible=accessible)[0]
        usable = [
            (counts.sum(1) > 1)[(position >= start) & (position <= end)].mean() for start, end in windows
        ]
        np.testing.assert_allclose(pi * usable, np.where(usable, expected, np.nan), rtol=1e-6)
        both = (counts.sum(1) > 1) & (others.sum(1) > 1)
        expected = allel.windowed_hudson_fst(position[both], counts[both], others[both], windows=windows)[0]
        np.testing.assert_allclose(fst, expected, atol=1e-6)
        np.testing.assert_array_equal(
            snps, allel.windowed_count(position[counts.is_segregating()], windows=windows)[0]
        )
        if is_whole:
            np.testing.assert_allclose(
                tajimas_d, allel.windowed_tajima_d(position, counts, windows=windows)[0], atol=1e-6
            )
            own = genotypes.take(members, axis=1)
            rows = own.to_haplotypes() if phased else allel.HaplotypeArray(own.to_n_alt())
            expected = allel.windowed_statistic(
                position, rows, lambda h: allel.garud_h(h)[1], windows=windows
            )[0]
            np.testing.assert_allclose(h12, expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("phased", "missing"), [(False, 0), (True, 0), (False, 0.3)])
def test_a_simulated_cohort_agrees_with_scikit_allel(tmp_path, phased, missing, monkeypatch):
    monkeypatch.setattr("armscan.diversity.windows._CHUNK_CALLS", 70 * 900)
    position, alleles = haplotypes(140, 3_000_000, 1)
    accessible = np.ones(3_000_000, bool)
    accessible[400_000:407_000] = accessible[1_010_000:1_100_000] = False
    (tmp_path / "mask.bed").write_text("chr1\t400000\t407000\nchr1\t1010000\t1100000\n")
    (tmp_path / "samples.tsv").write_text("".join(f"s{n}\t{'abc'[(n > 3) + (n > 30)]}\n" for n in range(70)))
    pairs = alleles.reshape(len(position), 70, 2)
    pairs[np.random.default_rng(1).random(pairs.shape[:2]) < missing] = -1
    vcf = write_fields(tmp_path / "c.vcf", {"GT": calls_text(pairs, "|" if phased else "/")}, position)
    store = ingest(vcf, tmp_path / "store", samples=tmp_path / "samples.tsv", mask=tmp_path / "mask.bed")
    kept = np.isin(position, store.sites(store.arms[0]).position)
    assert_agrees_with_scikit_allel(
        store, position[kept], allel.GenotypeArray(pairs[kept]), phased, accessible
    )


@needs_shared
@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("name", "phased"), [("human_EDAR", True), ("human_chr17", False)])
def test_a_real_cohort_agrees_with_scikit_allel(tmp_path, name, phased):
    vcf = SHARED / "real" / f"{name}.vcf.gz"
    read = allel.read_vcf(str(vcf), ["samples", "POS", "GT"])
    samples = read["samples"].tolist()
    (tmp_path / "samples.tsv").write_text("".join(f"{s}\tp{n % 3}\n" for n, s in enumerate(samples)))
    store = ingest(vcf, tmp_path / "store", samples=tmp_path / "samples.tsv")
    kept = np.isin(read["variants/POS"], store.sites(store.arms[0]).position)
    genotypes = read["calldata/GT"][kept][:, [samples.index(sample) for sample in store.samples]]
    assert_agrees_with_scikit_allel(store, read["variants/POS"][kept], allel.GenotypeArray(genotypes), phased)


def test_missing_calls_hardly_move_the_statistics(tmp_path):
    position, alleles = haplotypes(80, 3_000_000, 2)
    lost = (np.random.default_rng(1).random((len(position), 40)) < 0.1).repeat(2, axis=1)
    means = []
    for name, calls in (("whole", alleles), ("patchy", np.where(lost, -1, alleles))):
        store = make_store(tmp_path / name, {"1": (position, calls)}, 40)
        means.append(
            np.nanmean(window_statistics(store, store.populations, False, 1).values["all"][1:4], axis=1)
        )
    (pi, tajimas_d, h12), (patchy_pi, patchy_d, patchy_h12) = means
    assert patchy_pi == pytest.approx(pi, rel=0.02) and patchy_d == pytest.approx(tajimas_d, abs=0.05)
    assert patchy_h12 == pytest.approx(h12, rel=0.15)


def test_a_haplotype_with_gaps_joins_the_largest_that_it_could_be(tmp_path):
    kinds = np.random.default_rng(1).integers(2, size=(3, 20))
    kinds[2, 1:], kinds[:, 0] = kinds[1, 1:], (1, 0, 1)
    kinds[0, 1:] = 1 - kinds[1, 1:]
    alleles = kinds[[0] * 2 + [1] * 3 + [2] * 5 + [1, 0, 0]].T
    # The first could be of either larger kind, and the last lacks too much to count.
    alleles[0, 10] = alleles[5:9, 11] = alleles[:15, 12] = -1
    store = make_store(tmp_path, {"1": (np.arange(1, 21), alleles)}, 13)
    (h12,) = window_statistics(store, store.populations, False, 1).values["all"][3]
    assert h12 == pytest.approx(((6 + 3) ** 2 + 3**2) / 12**2)


def test_haploid_males_count_once(tmp_path):
    rng = np.random.default_rng(1)
    alleles = rng.integers(2, size=(4, 20))[rng.integers(4, size=30)].T
    alleles[:, :2] = 0, 1
    text = [
        [f"{row[2 * s]}|{row[2 * s + 1]}" for s in range(10)] + list(map(str, row[20:])) for row in alleles
    ]
    store = ingest(write_fields(tmp_path / "c.vcf", {"GT": text}, np.arange(1, 21)), tmp_path / "store")
    first, second, *rest = sorted(Counter(map(tuple, alleles.T)).values(), reverse=True)
    (h12,) = window_statistics(store, store.populations, False, 1).values["all"][3]
    assert h12 == pytest.approx(((first + second) ** 2 + sum(size**2 for size in rest)) / 30**2)


@pytest.mark.parametrize("use_phase", [False, True])
def test_the_bits_of_each_sample_are_its_calls(tmp_path, use_phase):
    rng = np.random.default_rng(1)
    alleles, phased = random_alleles(rng, 150, 70, missing=0.05), rng.random((150, 70)) < 0.8
    # Half a call gives its row the wide layout.
    alleles[::7, 5] = 1, -1
    text = np.where(phased, calls_text(alleles, "|"), calls_text(alleles)).tolist()
    store, edges = (
        ingest(write_fields(tmp_path / "c.vcf", {"GT": text}), tmp_path / "store"),
        [3, 67, 70, 131],
    )
    bits = store.sample_bits(store.arms[0], np.array(edges), np.full(70, 2, np.uint8), use_phase)
    for block, rows in enumerate(map(range, edges, edges[1:], strict=False)):
        for bit, row in enumerate(rows):
            got, pair = bits[block] >> bit & 1, alleles[row] if use_phase else np.sort(alleles[row])
            called = (pair >= 0).all(1) & (phased[row] | (pair[:, 0] == pair[:, 1]) | (not use_phase))
            assert np.array_equal(got[CALLED], called)
            assert np.array_equal(got[[FIRST, SECOND]].T[called], pair[called])


@pytest.mark.parametrize("separator", "/|")
def test_scaffolds_that_are_read_together_get_the_windows_of_each_alone(tmp_path, monkeypatch, separator):
    rng = np.random.default_rng(1)
    snps = np.r_[rng.integers(5, 90, 30), 700, rng.integers(5, 90, 10)]
    chroms = np.repeat([f"scaffold{number}" for number in range(len(snps))], snps)
    position = np.concatenate([np.cumsum(rng.integers(1, 50, count)) for count in snps])
    alleles = random_alleles(rng, len(position), 12, missing=0.05)
    text = np.array(calls_text(alleles, separator))
    # One scaffold is haploid in some samples, as an X is.
    text[chroms == "scaffold3", :4] = alleles[chroms == "scaffold3", :4, 0].clip(0).astype(str)
    (tmp_path / "mask.bed").write_text("scaffold1\t100\t300\nscaffold20\t0\t150\n")
    vcf = write_fields(tmp_path / "c.vcf", {"GT": text.tolist()}, position, chroms)
    store = ingest(vcf, tmp_path / "store", mask=tmp_path / "mask.bed")
    assert store.joined(store.arms[4:9]) and not store.joined(store.arms[:5])
    found = []
    for joined_snps in (1, 400):
        monkeypatch.setattr("armscan.diversity.windows._JOINED_SNPS", joined_snps)
        windows = window_statistics(store, store.populations, False, 1)
        found.append(np.vstack([windows.arm, windows.start, windows.end, windows.values["all"]]))
    np.testing.assert_allclose(*found)
