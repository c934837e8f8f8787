"""The vectorised shared runs and LD against plain counts, pair by pair."""

import numpy as np
import pytest

from armscan.core.linkage import COMMON, LAGS
from armscan.core.sharing import (
    LEVELS_A_DOUBLING,
    RUN_STEPS,
    STEP_SNPS,
    SUBSAMPLE_SAMPLES,
    TRIO_STEPS,
    Subsample,
    shared_runs,
    sharing_among,
)


def random_subsample(samples, snps, phased, rng):
    """(snps, 3, samples) bits, from a few founders with some noise so that there are runs of all lengths."""
    founders = rng.random((snps, 4)) < 0.3
    pairs = founders[:, rng.integers(0, 4, (2, samples))] ^ (rng.random((snps, 2, samples)) < 0.002)
    called = rng.random((snps, 1, samples)) > 0.05
    return np.concatenate([pairs if phased else np.sort(pairs, axis=1), called], axis=1)


def packed(bits):
    padded = np.pad(bits, [(0, 0), (0, 0), (0, SUBSAMPLE_SAMPLES - bits.shape[2])])
    return np.packbits(padded, axis=0, bitorder="little")


def plain_levels(values, called, lanes, halvings):
    units, steps = values.shape[1], len(values) // STEP_SNPS
    partners = min(16, (units - 1) // 2)
    runs = []
    for lane in range(lanes):
        for shift in range(1, partners + 1):
            one, other = lane % units, (lane + shift) % units
            differ = (values[:, one] != values[:, other]) & called[:, one] & called[:, other]
            run, lengths = 0, []
            for mismatches in differ.reshape(steps, -1).sum(1).tolist():
                run = min(run + 1, 255) if mismatches == 0 else run >> halvings if mismatches == 1 else 0
                lengths.append(run)
            runs.append(lengths)
    pairs = (np.array(runs)[:, :, None] >= RUN_STEPS).sum(0) * 2048 // len(runs)
    degree = (np.reshape(runs, (lanes, partners, steps, 1)) >= TRIO_STEPS).sum(1)
    trios = (degree * (degree - 1)).sum(0) * 2048 // (len(runs) * (partners - 1))
    return centred_levels(pairs, RUN_STEPS), centred_levels(trios, TRIO_STEPS)


def centred_levels(ending, lengths):
    at = np.minimum(np.maximum(np.arange(len(ending))[:, None] + lengths // 2, lengths - 1), len(ending) - 1)
    return np.rint(LEVELS_A_DOUBLING * np.log2(1 + np.take_along_axis(ending, at, 0)))


@pytest.mark.parametrize("phased", [False, True])
@pytest.mark.parametrize(("samples", "snps"), [(6, 2400), (37, 400), (64, 1200)])
def test_shared_runs_equal_a_plain_count_however_the_steps_are_cut(samples, snps, phased):
    bits = random_subsample(samples, snps, phased, np.random.default_rng(samples))
    first, second, called = bits.transpose(1, 0, 2)
    opposite = plain_levels(first, called & (first == second), 64, 2)
    if phased:
        identical = plain_levels(np.hstack([first, second]), np.hstack([called, called]), 128, 1)
    else:
        identical = plain_levels(first.astype(int) + second, called, 64, 1)
    found = shared_runs(np.array_split(packed(bits), 3), Subsample(samples, 2, phased))
    assert np.array_equal(found[:, :22], np.hstack([opposite[0], identical[0], opposite[1], identical[1]]))


def test_a_long_common_haplotype_raises_long_runs_where_it_lies():
    rng = np.random.default_rng(1)
    haplotypes = rng.random((4000, 100)) < 0.3
    haplotypes[1500:2500, :40] = haplotypes[1500:2500, :1]
    long_runs = sharing_among(haplotypes)[:, 8 + 5]
    assert long_runs[:150].max() == long_runs[350:].max() == 0
    assert long_runs[225:275].min() > 8 * LEVELS_A_DOUBLING


def test_which_allele_is_alt_does_not_matter():
    rng = np.random.default_rng(1)
    haplotypes = random_subsample(30, 800, True, rng)[:, :2].reshape(800, -1)
    turned = haplotypes ^ (rng.random((800, 1)) < 0.5)
    assert np.array_equal(sharing_among(haplotypes), sharing_among(turned))


@pytest.mark.parametrize("phased", [False, True])
@pytest.mark.parametrize("samples", [7, 64])
def test_ld_equals_plain_covariances(samples, phased):
    bits = random_subsample(samples, 800, phased, np.random.default_rng(samples))
    alleles, called = bits[:, :2], bits[:, 2]
    alt, total = (alleles & called[:, None]).sum((1, 2)), 2 * called.sum(1)
    common = np.flatnonzero(np.minimum(alt, total - alt) >= np.maximum(2, COMMON * total))
    sums = np.zeros((4, len(LAGS), 100))
    for number, lag in enumerate(LAGS):
        for one, middle, other in zip(common, common[lag // 2 :], common[lag:], strict=False):
            x, y = (alleles[snp][:, called[one] & called[other]].astype(float) for snp in (one, other))
            p, q, n = x.mean(), y.mean(), x.size
            d = (x * y).mean() - p * q if phased else np.cov(x.sum(0), y.sum(0), bias=True)[0, 1] / 2
            most = min(p * (1 - q), q * (1 - p)) if d > 1e-12 else min(p * q, (1 - p) * (1 - q))
            terms = n**4 * d**2, n**4 * p * (1 - p) * q * (1 - q), n**2 * min(abs(d), most), n**2 * most
            sums[:, number, middle // STEP_SNPS] += terms
    sums = np.apply_along_axis(np.convolve, 2, sums, np.ones(5), "same")
    for number, lag in enumerate(LAGS):
        if len(common) > lag:
            fitting = np.arange(100).clip(*common[[lag // 2, -1 - lag // 2]] // STEP_SNPS)
            sums[:, number] = sums[:, number, fitting]
    r2, d_prime = sums[0] / sums[1].clip(1), sums[2] / sums[3].clip(1)
    found = shared_runs(np.array_split(packed(bits), 3), Subsample(samples, 2, phased))[:, 22:]
    assert pytest.approx(255 * np.vstack([np.sqrt(r2.clip(0, 1)), d_prime]) - 0.5, abs=0.51) == found.T
