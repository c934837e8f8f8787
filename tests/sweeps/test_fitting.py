"""The fit recovers what msprime was given, however the cohort is damaged."""

import numpy as np
import pytest
from support import genotypes
from support.cohorts import THETA, haplotypes, make_store

from armscan.core.errors import InputError
from armscan.core.tables import read_json, write_json, write_table
from armscan.simulation.prior import TYPICAL, draw_region
from armscan.store.building.ingest import ingest
from armscan.sweeps import stage
from armscan.sweeps.fit.plan import read_population
from armscan.sweeps.fit.populations import fit_populations
from armscan.sweeps.scan.scoring import segment_snps


@pytest.fixture(scope="module")
def contig():
    return haplotypes(60, 20_000_000, 1)


def fitted(store, inversions=None):
    (fit,) = fit_populations(store, inversions, None, 1, 1)
    return fit


def test_diversity_recombination_and_history_are_recovered(tmp_path, contig):
    profile = fitted(make_store(tmp_path / "a", {"1": contig}, 30)).groups[0].profile
    assert profile.mutation == pytest.approx(THETA, rel=0.12)
    assert 0.6 < profile.recombination / THETA < 1.8
    assert profile.history.spectrum(60) == pytest.approx(1 / np.arange(1, 60), rel=0.1)
    assert profile.damage.mispolarised < 0.02
    shrunk = {"1": haplotypes(60, 5_000_000, 2, recombination=THETA / 5, size_before=5)}
    profile = fitted(make_store(tmp_path / "b", shrunk, 30)).groups[0].profile
    assert profile.history.sizes[-1] > 2.5 * profile.history.sizes[0]
    assert profile.recombination / profile.mutation < 0.5


def test_simulations_share_a_filter_missing_calls_and_wrong_ancestors(tmp_path, contig):
    position, alleles = contig
    rng = np.random.default_rng(1)
    common = abs(alleles.mean(axis=1) - 0.5) <= 0.42
    alleles = np.where(rng.random((len(alleles), 1)) < 0.08, 1 - alleles, alleles)
    alleles = np.where((rng.random((len(alleles), 30)) < 0.1).repeat(2, axis=1), -1, alleles)
    store = make_store(tmp_path, {"1": (position[common], alleles[common])}, 30)
    group = fitted(store).groups[0]
    real = segment_snps(store, group, group.group.segments[0])[0]
    simulated = [draw_region(group.profile, TYPICAL, None, rng).snps for _ in range(60)]
    spectra = [
        group.profile.sampling.spectrum(m) for m in (real.minor, np.concatenate([s.minor for s in simulated]))
    ]
    assert spectra[0] / spectra[0].sum() == pytest.approx(spectra[1] / spectra[1].sum(), abs=0.02)
    assert np.mean(group.profile.damage.called) == pytest.approx(0.9, abs=0.01)
    assert group.profile.damage.mispolarised == pytest.approx(0.08, abs=0.04)


def test_an_arrays_choice_of_common_snps_is_not_taken_for_a_crash(tmp_path, contig):
    position, alleles = contig
    chosen = np.random.default_rng(1).random(len(position)) < 1 - 2 * abs(alleles.mean(axis=1) - 0.5)
    group = fitted(make_store(tmp_path, {"1": (position[chosen], alleles[chosen])}, 30)).groups[0]
    profile = group.profile
    assert group.account == "ascertained"
    assert profile.damage.kept[0] < 0.1 and 0.5 < profile.recombination / THETA < 2


def test_inbred_lines_count_once_and_large_samples_are_projected(tmp_path, contig):
    lines = fitted(make_store(tmp_path / "a", {"1": (contig[0], contig[1].repeat(2, axis=1))}, 60)).groups[0]
    assert (lines.inbreeding, lines.profile.sampling.haplotypes) == (pytest.approx(1), 60)
    many = fitted(make_store(tmp_path / "b", {"1": haplotypes(1200, 2_000_000, 3)}, 600)).groups[0].profile
    assert many.sampling.projected and many.sampling.haplotypes == 200
    assert many.mutation == pytest.approx(THETA, rel=0.25)


def test_ancestral_alleles_that_are_mostly_wrong_are_not_used(tmp_path, contig):
    fit = fitted(make_store(tmp_path, {"1": contig}, 30, ancestral="T"))
    assert fit.groups[0].profile.sampling.folded and "folded" in fit.warnings[0]


def test_unlike_contigs_get_their_own_null_or_a_reason(tmp_path, contig):
    position, alleles = contig
    contigs = {
        "1": (position[:25_000], alleles[:25_000]),
        "2": (position[25_000:], alleles[25_000:]),
        "haploid": (position[:4000], alleles[:4000, :30]),
        "poor": (position[::3], alleles[::3]),
        "MT": (position[:300], alleles[:300]),
        "tiny": (position[:50], alleles[:50]),
    }
    fit = fitted(make_store(tmp_path, contigs, 30))
    assert {g.group.name: g.profile.sampling.haplotypes for g in fit.groups} == {
        "genome": 60,
        "poor": 60,
        "haploid": 30,
    }
    reasons = {entry["chrom"]: entry["reason"] for entry in fit.not_scanned}
    assert reasons.keys() == {"MT", "tiny"} and "recombine" in reasons["MT"] and "128" in reasons["tiny"]


def test_inversions_are_fitted_apart_in_homokaryotypes_of_the_commoner_arrangement(tmp_path, contig):
    store = make_store(tmp_path, {"1": contig}, 30)
    rows = [("a", "1", 2_000_001, 6_000_000, "inversion"), ("b", "1", 9_000_001, 12_000_000, "inversion")]
    rows.append(("c", "1", 15_000_001, 16_000_000, "structure"))
    write_table(tmp_path / "inversions.tsv", ["id", "chrom", "start", "end", "verdict"], rows)
    karyotypes = {"a": [2] * 18 + [1] * 8 + [0] * 3 + [None], "b": [0] * 4 + [1] * 26, "c": [0] * 30}
    cells = [(name, f"s{n}", k) for name, copies in karyotypes.items() for n, k in enumerate(copies)]
    write_table(tmp_path / "karyotypes.tsv", ["inversion", "sample", "karyotype"], cells)
    write_json(tmp_path / "inversions.json", {"made_from": {"store": store.identity}})
    fit = fitted(store, tmp_path)
    outside, inside = (fitted.group for fitted in fit.groups)
    assert [segment.end for segment in outside.segments[:2]] == [2_000_000, 9_000_000] and len(
        outside.segments
    ) == 3
    assert (inside.inversion, inside.samples) == ("a", tuple(range(18)))
    assert [(entry["start"], entry["reason"][:15]) for entry in fit.not_scanned] == [
        (9_000_001, "too few samples")
    ]


def test_masked_bases_are_no_distance(tmp_path, contig):
    (tmp_path / "mask.bed").write_text("1\t1000000\t4000000\n")
    store = make_store(tmp_path, {"1": contig}, 30, mask=tmp_path / "mask.bed")
    group = fitted(store).groups[0]
    snps, position = segment_snps(store, group, group.group.segments[0])
    assert np.array_equal(position - snps.position, np.where(position > 1_000_000, 3_000_000, 0))


def test_like_populations_share_a_model_and_a_small_one_is_skipped(tmp_path, contig):
    names = ["north"] * 14 + ["south"] * 14 + ["pair"] * 2
    write_table(
        tmp_path / "samples.tsv", ["sample", "population"], [(f"s{n}", p) for n, p in enumerate(names)]
    )
    store = make_store(tmp_path, {"1": contig}, 30, samples=tmp_path / "samples.tsv")
    plan = read_json(stage.fit(store, tmp_path / "fit") / "plan.json")
    assert [(entry["name"], entry["model"]) for entry in plan["populations"]] == [
        ("north", "m1"),
        ("south", "m1"),
    ]
    assert read_population(tmp_path / "fit", "south").members == tuple(range(14, 28))
    with pytest.raises(InputError, match=r"not pair \(too few samples"):
        read_population(tmp_path / "fit", "pair")


def test_sparse_data_are_skipped_with_the_reason(tmp_path, contig):
    fit = fitted(make_store(tmp_path, {"1": (contig[0][:3000] * 500, contig[1][:3000])}, 30))
    assert not fit.groups and "too sparse" in fit.not_scanned[0]["reason"]


@pytest.mark.parametrize("rarest", [0.1, 0.19, 0.25, 0.35])
def test_a_cohort_without_rare_alleles_is_fitted_or_says_why_not(tmp_path, contig, rarest):
    position, alleles = contig
    common = abs(alleles.mean(axis=1) - 0.5) <= 0.5 - rarest
    fit = fitted(make_store(tmp_path, {"1": (position[common], alleles[common])}, 30))
    assert bool(fit.groups) == (rarest < 0.2)
    assert fit.groups or "no rare alleles" in fit.not_scanned[0]["reason"]


def test_the_noise_of_few_reads_is_not_taken_for_recombination(tmp_path, contig):
    position, alleles = contig[0][:20_000], contig[1][:20_000].reshape(-1, 30, 2)
    reads = genotypes.draw_reads(np.random.default_rng(1), alleles, 1.5)
    path = genotypes.write_fields(tmp_path / "c.vcf", {"AD": genotypes.cells(reads)}, position)
    group = fitted(ingest(path, tmp_path / "store")).groups[0]
    assert group.profile.sampling.haplotypes == 60 and abs(group.inbreeding) < 0.1
    assert 0.5 < group.profile.recombination / group.profile.mutation < 2


def test_duplicates_and_outgroups_are_not_fitted(tmp_path, contig):
    position, alleles = contig[0], np.hstack([contig[1], contig[1][:, :10], 0 * contig[1][:, :4]])
    diverged = np.random.default_rng(1).random(len(position)) < 0.3
    alleles[diverged] = np.arange(74) >= 70
    fit = fitted(make_store(tmp_path, {"1": (position, alleles)}, 37))
    assert len(fit.members) == 30 and fit.groups[0].group.samples == tuple(range(30))


def test_one_chromosome_of_an_array_is_fitted(tmp_path, contig):
    alleles = contig[1]
    common = np.flatnonzero(abs(alleles.mean(axis=1) - 0.5) < 0.45)[::20][:1000]
    group = fitted(make_store(tmp_path, {"1": (60_000 * np.arange(1, 1001), alleles[common])}, 30)).groups[0]
    assert (group.snps, group.profile.spacing) == (1000, 60_000)


@pytest.mark.parametrize(("written", "phased"), [("true", True), ("sorted", False), ("partly", False)])
def test_phase_is_used_only_where_it_is_real_and_nearly_whole(tmp_path, contig, written, phased):
    position, alleles = contig[0][:5000], contig[1][:5000].reshape(-1, 30, 2)
    text = np.array(genotypes.calls_text(np.sort(alleles) if written == "sorted" else alleles, "|"))
    if written == "partly":
        text[::2] = genotypes.calls_text(alleles[::2])
    path = genotypes.write_fields(tmp_path / "c.vcf", {"GT": text.tolist()}, position)
    assert fitted(ingest(path, tmp_path / "store")).groups[0].profile.sampling.subsample == (30, 2, phased)


def test_miscalls_are_not_taken_for_recombination(tmp_path, contig):
    position, alleles = contig
    wrong = np.random.default_rng(1).random(alleles.shape) < 0.005
    clean, noisy = (
        fitted(make_store(tmp_path / name, {"1": (position, called)}, 30)).groups[0].profile
        for name, called in (("clean", alleles), ("noisy", alleles ^ wrong))
    )
    assert noisy.damage.calls.miscalled > 3 * clean.damage.calls.miscalled
    assert noisy.recombination == pytest.approx(THETA, rel=0.5)
