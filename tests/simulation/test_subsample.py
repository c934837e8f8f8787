"""Simulated haplotypes become the genotypes that they should, with faults at the rates asked for."""

import numpy as np
import pytest

from armscan.core.sharing import Subsample
from armscan.simulation.cohorts import draw_cohort
from armscan.simulation.prior import SWEEP_KINDS, draw_region
from armscan.simulation.subsample import CallFaults, genotype, subsample_samples

HAPLOTYPES = np.random.default_rng(1).random((4000, 128)) < 0.4
CARRIERS = np.packbits(HAPLOTYPES, axis=1, bitorder="little").view(np.int64)


def genotyped(subsample, **faults):
    """The true (snps, samples, ploidy) alleles, and the (snps, samples) bits FIRST, SECOND and CALLED."""
    genotyper = CallFaults(**{"miscalled": 0, "switched": 0} | faults).genotyper(subsample, 128)
    alleles = genotype(CARRIERS, genotyper, np.random.default_rng(2))
    bits = np.unpackbits(alleles, axis=0, bitorder="little")[:, :, : subsample.samples].astype(bool)
    return HAPLOTYPES[:, genotyper.sources], *bits.transpose(1, 0, 2)


@pytest.mark.parametrize(
    "subsample", [Subsample(64, 2, True), Subsample(50, 2, False), Subsample(32, 4), Subsample(64, 1, True)]
)
def test_without_faults_the_genotypes_are_the_haplotypes(subsample):
    true, first, second, called = genotyped(subsample)
    expected = (true[..., 0], true[..., -1]) if subsample.phased else (true.all(2), true.any(2))
    assert np.array_equal([first, second], expected) and called.all()


def test_each_fault_comes_at_its_rate():
    subsample = Subsample(64, 2, True)
    assert genotyped(subsample, missed=0.2)[3].mean() == pytest.approx(0.8, abs=0.01)
    true, first, *_ = genotyped(subsample, miscalled=0.01)
    assert (first != true[..., 0]).mean() == pytest.approx(0.01, rel=0.15)
    true, first, second, _ = genotyped(subsample, dropped=0.3)
    assert (first != second).sum() / (true[..., 0] != true[..., 1]).sum() == pytest.approx(0.7, abs=0.01)
    _, first, second, _ = genotyped(subsample, inbred=0.25)
    assert (first == second).all(0).sum() == 16
    true, first, second, _ = genotyped(subsample, switched=0.01)
    turned = [(first != true[..., 0])[first[:, s] != second[:, s], s] for s in range(64)]
    assert np.mean([np.diff(sample).mean() for sample in turned]) == pytest.approx(0.01, rel=0.15)


def test_a_subsample_never_uses_a_haplotype_twice():
    for haplotypes, ploidy, inbred in [(200, 2, 0), (30, 2, 0), (30, 2, 1), (45, 2, 0.5), (100, 4, 0)]:
        subsample = Subsample(subsample_samples(haplotypes, ploidy, inbred), ploidy)
        sources = CallFaults(inbred=inbred).genotyper(subsample, haplotypes).sources
        own = [source for sample in sources for source in set(sample)]
        assert len(own) == len(set(own)) > 0.9 * min(haplotypes, 128)


@pytest.mark.parametrize("seed", range(12))
def test_any_cohort_of_the_broad_prior_gives_whole_regions(seed):
    rng = np.random.default_rng(seed)
    profile, breadth = draw_cohort(rng)
    for kind in (None, *SWEEP_KINDS):
        region = draw_region(profile, breadth, kind, rng)
        snps = region.snps
        assert len(snps) == 8 * len(snps.sharing) and (np.diff(snps.position) >= 0).all()
        assert ((snps.frequency > 0) & (snps.frequency < 1)).all()
        assert (0.3 <= region.carriers <= 1 and 0 < region.footprint < np.inf) == (kind is not None)
