"""Thinned SNPs are what thinning by hand gives, and they show a sweep that is wider than the network sees."""

import msprime
import numpy as np
import pytest
from support.cohorts import haplotypes, make_store

import armscan
from armscan.core.sharing import Subsample
from armscan.core.snps import Sampling
from armscan.core.tables import read_json, read_table
from armscan.sweeps.fit.groups import Segment
from armscan.sweeps.fit.observed import count_segment
from armscan.sweeps.fit.populations import fit_populations
from armscan.sweeps.fit.thinning import THINNING, thinned_stretch
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.network.model import ScoreTrack
from armscan.sweeps.scan.peaks import find_peaks
from armscan.sweeps.scan.wide_sweeps import with_wide_hills


def test_thinned_snps_are_read_as_a_file_of_only_those_is(tmp_path):
    position, alleles = haplotypes(60, 2_000_000, 1)
    varies = alleles.any(1) & ~alleles.all(1)
    stretches = []
    for step in (1, THINNING):
        store = make_store(
            tmp_path / str(step), {"1": (position[varies][::step], alleles[varies][::step])}, 30
        )
        counted = count_segment(store, Segment(0, 0, store.snps, 1, 2_000_000), range(30))
        arguments = Sampling(60, subsample=Subsample(30)), np.arange(store.snps), range(30)
        plain = SnpStretch.of(counted.with_sharing(store, *arguments))
        stretches.append(thinned_stretch(store, counted, *arguments) if step == 1 else plain)
    thinned, plain = stretches
    assert len(thinned) > 1000
    assert np.array_equal(thinned.sharing, plain.sharing) and np.array_equal(thinned.rows[1], plain.rows[1])


@pytest.mark.parametrize(
    ("length", "stretched", "thinned"), [(2_000_000, 1, True), (2_000_000, 10, False), (750_000, 1, False)]
)
def test_only_many_dense_snps_are_thinned(tmp_path, length, stretched, thinned):
    position, alleles = haplotypes(60, length, 1)
    store = make_store(tmp_path, {"1": (stretched * position, alleles)}, 30)
    (group,) = next(fit_populations(store, None, None, 1, 1)).groups
    assert (group.thinned_background is not None) == thinned


def track(points, *hills):
    snp = 4 + 8 * np.arange(points)
    score = sum(
        height * np.exp(-(((snp / snp[-1] - middle) / width) ** 2)) for middle, height, width in hills
    )
    return ScoreTrack(snp, (score - 4).astype(np.float32), np.zeros((5, points), np.float32))


def test_peaks_on_both_flanks_become_one_hill_that_is_no_higher():
    flanks = track(2000, (0.4, 10, 0.03), (0.6, 9, 0.03))
    joined = with_wide_hills(flanks, track(500, (0.5, 14, 0.2)))
    assert len(find_peaks(flanks.score, -4, 0)) == 2
    (peak,) = find_peaks(joined.score, -4, 0)
    assert peak.centre == pytest.approx(1000, abs=10) and peak.score == pytest.approx(flanks.score.max())


@pytest.mark.parametrize(("own", "thinned"), [(10, 9), (3, 14)])
def test_thinned_snps_neither_blur_narrow_sweeps_nor_make_one(own, thinned):
    narrow = track(2000, (0.4, own, 0.03), (0.6, own, 0.03))
    assert np.array_equal(with_wide_hills(narrow, track(500, (0.5, thinned, 0.2))).score, narrow.score)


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
