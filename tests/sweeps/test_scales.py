"""Thinned SNPs are what thinning by hand gives, and they show a sweep that is wider than the network sees."""

import msprime
import numpy as np
import pytest
from support.cohorts import haplotypes, make_store

import armscan
from armscan.core.sharing import THINNING, Subsample, thinned_alleles
from armscan.core.snps import Sampling, Snps
from armscan.core.tables import read_json, read_table
from armscan.simulation.damage import Damage
from armscan.simulation.history import History
from armscan.simulation.prior import NULL, Profile, draw_region
from armscan.sweeps.fit.observed import count_segment
from armscan.sweeps.fit.populations import fit_populations
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.network.model import Model
from armscan.sweeps.network.scales import Backgrounds, needs_thinning, track_at_both_scales
from armscan.sweeps.scan.scoring import segment_snps


@pytest.mark.parametrize("steps", [0, 4, 40])
def test_thinned_alleles_are_those_of_every_fourth_snp(steps):
    bits = np.random.default_rng(1).random((8 * steps, 3, 64)) < 0.5
    every, thinned = (np.packbits(some, axis=0, bitorder="little") for some in (bits, bits[::THINNING]))
    assert np.array_equal(thinned_alleles(every), thinned)


def test_a_genomes_thinned_snps_are_read_as_if_they_were_all(tmp_path):
    store = make_store(tmp_path, {"1": haplotypes(60, 2_000_000, 1)}, 30)
    (group,) = next(fit_populations(store, None, None, 1, 1)).groups
    (segment,), sampling = group.group.segments, group.profile.sampling
    thinned = SnpStretch.thinned(segment_snps(store, group, segment, sharing=True)[0])
    counted = count_segment(store, segment, group.group.samples)
    rows = counted.seen_rows(sampling, group.fewest_called)[::THINNING][: len(thinned)]
    plain = counted.with_sharing(store, sampling, rows, group.subsample)
    assert len(thinned) > 1000
    assert np.array_equal(thinned.sharing, plain.sharing) and np.array_equal(thinned.rows[1], plain.frequency)


@pytest.mark.parametrize(
    ("lengths", "spacing", "needed"), [([4000], 200, True), ([4000], 5000, False), ([900] * 50, 200, False)]
)
def test_only_long_stretches_of_dense_snps_are_thinned(lengths, spacing, needed):
    assert needs_thinning([Snps(np.zeros(snps), np.zeros(snps)) for snps in lengths], spacing) == needed


def test_the_score_adds_the_two_likelihood_ratios():
    sampling, rng = Sampling(60, subsample=Subsample(30)), np.random.default_rng(1)
    profile, model = Profile(sampling, Damage(), History(), 1e-3, 1e-3, 215.0), Model.open("shipped", "cpu")
    parts = [draw_region(profile, NULL, kind, rng, thinned=True).snps for kind in (None, "partial", None)]
    backgrounds = Backgrounds.of(parts, profile.spacing, sampling)
    every = model.track(SnpStretch.join([SnpStretch.of(part) for part in parts]), backgrounds.every)
    thinned = model.track(SnpStretch.join([SnpStretch.thinned(part) for part in parts]), backgrounds.thinned)
    ratio = np.exp(every.score) + np.exp(np.interp(every.snp, THINNING * thinned.snp, thinned.score)) / 2
    assert track_at_both_scales(model, parts, backgrounds).score == pytest.approx(np.log(ratio), abs=1e-4)


def test_a_region_that_was_cut_out_around_a_wide_sweep_has_one_call(tmp_path):
    length, size = 5_000_000, 2000
    sweep = msprime.SweepGenicSelection(
        position=length / 2, start_frequency=0.5 / size, end_frequency=0.7, s=0.25, dt=1e-6
    )
    trees = msprime.sim_ancestry(
        50,
        sequence_length=length,
        recombination_rate=1.5e-8,
        population_size=size,
        model=[sweep, msprime.StandardCoalescent()],
        random_seed=1,
    )
    trees = msprime.sim_mutations(trees, 3e-7, model="binary", random_seed=1)
    make_store(tmp_path, {"1": (trees.sites_position.astype(int) + 1, trees.genotype_matrix())}, 50)
    results = armscan.run(tmp_path / "cohort.vcf", tmp_path / "results", only="sweeps")
    (call,) = read_table(results / "sweeps.tsv")
    assert int(call["start"]) < length / 2 < int(call["end"])
    assert read_json(results / "summary.json")["scans"][0]["groups"][0]["thinned"]
