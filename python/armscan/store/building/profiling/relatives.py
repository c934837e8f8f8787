"""Duplicates, clones and first-degree relatives.

Kinship is one less the chance that random alleles of two samples differ, over that chance in unrelated ones.
For outbred diploids the latter is their own heterozygosity, which makes this the KING-robust estimator.
Since it needs only one allele of each sample, it also holds at low depth.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from armscan.core.kernels import bare_kernel
from armscan.core.simd import bit_count
from armscan.store.building.profiling.survey import LARGE_COHORT, Survey

_ROUNDS, _NEIGHBOURS, _KEY_ALLELES = 128, 2, 3
_REFERENCE_SAMPLES, _PAIR_ROWS = 64, 64
# Two samples are compared only if both are called at this many common SNPs.
_FEWEST_SHARED = 200
# Halfway on a log scale between the kinship of first-degree relatives, 0.25, and of second-degree ones.
_FIRST_DEGREE = 0.177
# Where calls are uncertain, duplicates are known only by a kinship near 0.5.
_DUPLICATE_KINSHIP = 0.4
# It is higher only if the very same reads were given twice.
_COPIED_KINSHIP = 0.75
# Certain calls of duplicates differ by under this share of their heterozygosity; those of siblings by 0.45.
# For inbred samples the limit is the second share of their usual difference from others.
_DUPLICATE_DIFFERENCE, _INBRED_DIFFERENCE = 0.15, 0.05
# A relative's kinship must also lie this many standard deviations above that of unrelated pairs.
_DEVIATIONS = 4.5


@dataclass(frozen=True)
class Relatives:
    closest: np.ndarray  # (samples,) the sample of highest kinship, or -1
    kinship: np.ndarray  # with that one
    relationship: list[str | None]  # "duplicate", "first-degree" or None
    duplicates: list[list[int]]


def find_relatives(survey: Survey, uncertain: np.ndarray, called: np.ndarray, genome_wide: bool) -> Relatives:
    """`uncertain` marks the samples with few reads, and `called` counts each sample's calls.

    Unless the SNPs are `genome_wide`, unrelated samples can be alike throughout, as inside an inversion or a
    sweep. Then duplicates must have two like chromosomes each, and stand clear of the other pairs.
    """
    samples, own = len(called), survey.common_heterozygosity
    references = np.linspace(0, samples - 1, min(samples, _REFERENCE_SAMPLES)).astype(int)
    unrelated, usual_difference = np.empty((2, samples))
    for part in np.array_split(np.arange(samples), -(-samples // LARGE_COHORT)):
        each, reference = np.repeat(part, len(references)), np.tile(references, len(part))
        mismatch, difference = (values.reshape(len(part), -1) for values in _compare(survey, each, reference))
        # The nearer others stand for a sample's own population.
        unrelated[part], usual_difference[part] = (
            _row_quantiles(mismatch, 0.25),
            _row_quantiles(difference, 0.5),
        )
    outbred = own > unrelated / 2
    baseline = np.where(outbred | (uncertain & np.isfinite(own)), own, unrelated)
    judged = outbred | (uncertain & genome_wide)

    def kinship_of(first: np.ndarray, second: np.ndarray, mismatch: np.ndarray) -> np.ndarray:
        return 1 - 2 * mismatch / np.maximum(baseline[first] + baseline[second], 1e-6)

    # The last of those parts is enough to show how kinship scatters among unrelated pairs.
    upper, highest = (
        _row_quantiles(kinship_of(each, reference, mismatch.ravel())[None], q)[0] for q in (0.75, 0.9)
    )
    # These two quantiles of a normal distribution are 0.607 standard deviations apart.
    noise = upper + _DEVIATIONS * (highest - upper) / 0.607
    # Heterokaryotypes share their many heterozygous calls, which must not make their differences look few.
    ceiling = np.inf if genome_wide else _row_quantiles(np.where(outbred, own, np.nan)[None], 0.25)[0]
    nearly_alike = 0
    closest, best, links = np.full(samples, -1), np.full(samples, -np.inf), [np.zeros((2, 0), int)]
    for first, second in _candidate_pairs(survey):
        mismatch, difference = _compare(survey, first, second)
        kinship = kinship_of(first, second, mismatch)
        limit = np.fmax(
            _DUPLICATE_DIFFERENCE * np.minimum((own[first] + own[second]) / 2, ceiling),
            _INBRED_DIFFERENCE * np.minimum(usual_difference[first], usual_difference[second]),
        )
        few_reads = uncertain[first] | uncertain[second]
        least_kinship = _DUPLICATE_KINSHIP if genome_wide else max(_DUPLICATE_KINSHIP, noise)
        alike = np.where(few_reads, kinship > least_kinship, difference < limit)
        alike &= genome_wide | (outbred[first] & outbred[second])
        nearly_alike += int(np.count_nonzero(~few_reads & ~alike & (difference < 2 * limit)))
        links.append(np.array([first[alike], second[alike]]))
        _keep_closest(first, second, kinship, closest, best)
    pairs = np.concatenate(links, axis=1)
    duplicates = _sets_of(pairs, called) if genome_wide or 2 * nearly_alike < pairs.shape[1] else []
    # Single reads cannot tell many libraries of one individual from a small population of low diversity.
    doubtful = uncertain & ~outbred & (best < _COPIED_KINSHIP)
    duplicates = [members for members in duplicates if len(members) <= 3 or not doubtful[members].any()]
    first_degree = (best > max(_FIRST_DEGREE, noise)) & judged & judged[closest]
    relationship: list[str | None] = ["first-degree" if related else None for related in first_degree]
    for sample in (sample for members in duplicates for sample in members):
        relationship[sample] = "duplicate"
    return Relatives(closest, np.where(closest >= 0, best, np.nan), relationship, duplicates)


def _row_quantiles(values: np.ndarray, level: float) -> np.ndarray:
    """Each row's quantile without its NaNs, or NaN if it has nothing else."""
    rank = (level * np.maximum(np.isfinite(values).sum(1) - 1, 0)).round().astype(int)
    return np.sort(values, axis=1)[np.arange(len(values)), rank]


def _candidate_pairs(survey: Survey) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs to compare. In a large cohort their number follows the samples', and not its square.

    Each round gives every sample a key: the first few minor alleles that it carries, in a random order that
    favours the rarer SNPs (MinHash). Relatives share a key far more often than others do.
    """
    samples, frequency = len(survey.genotypes), survey.frequency
    if samples <= LARGE_COHORT:
        for first in range(0, samples, _PAIR_ROWS):
            rows, others = np.triu_indices(min(_PAIR_ROWS, samples - first), first + 1, samples)
            yield first + rows, others
        return
    rng, keys = np.random.default_rng(1), np.empty(samples, np.int64)
    for _ in range(_ROUNDS):
        _first_alleles(
            survey.genotypes, np.argsort(rng.exponential(size=len(frequency)) * frequency**4), keys
        )
        order = np.argsort(keys)
        for step in range(1, _NEIGHBOURS + 1):
            yield order[:-step], order[step:]


def _compare(survey: Survey, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the chance that random alleles differ, and the mean difference in share of an allele."""
    mismatch, difference = np.empty((2, len(first)))
    _compare_pairs(
        survey.genotypes, np.ascontiguousarray(first), np.ascontiguousarray(second), mismatch, difference
    )
    return mismatch, difference


def _sets_of(links: np.ndarray, called: np.ndarray) -> list[list[int]]:
    """The sets of samples that `links` (2, pairs) join, each with its best-called sample first."""
    if not links.size:
        return []
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(called),) * 2)
    labels, sets = csgraph.connected_components(graph, directed=False)[1], dict[int, list[int]]()
    for sample in sorted(np.unique(links).tolist(), key=lambda sample: -called[sample]):
        sets.setdefault(labels[sample], []).append(sample)
    return sorted(sets.values())


@bare_kernel
def _compare_pairs(
    genotypes: np.ndarray, first: np.ndarray, second: np.ndarray, mismatch: np.ndarray, difference: np.ndarray
) -> None:
    for pair in range(len(first)):
        one, other = genotypes[first[pair]], genotypes[second[pair]]
        shared = opposite = either = both = 0
        for word in range(genotypes.shape[2]):
            called = one[0, word] & other[0, word]
            mixed = (one[1, word] | other[1, word]) & called
            shared, either = shared + bit_count(called), either + bit_count(mixed)
            both += bit_count(one[1, word] & other[1, word])
            opposite += bit_count((one[2, word] ^ other[2, word]) & called & ~mixed)
        scale = 1 / shared if shared >= _FEWEST_SHARED and first[pair] != second[pair] else np.nan
        mismatch[pair], difference[pair] = (
            (opposite + either / 2) * scale,
            (opposite + (either - both) / 2) * scale,
        )


@bare_kernel
def _keep_closest(
    first: np.ndarray, second: np.ndarray, kinship: np.ndarray, closest: np.ndarray, best: np.ndarray
) -> None:
    for pair in range(len(first)):
        for one, other in ((first[pair], second[pair]), (second[pair], first[pair])):
            if kinship[pair] > best[one]:
                closest[one], best[one] = other, kinship[pair]


@bare_kernel
def _first_alleles(genotypes: np.ndarray, snps: np.ndarray, keys: np.ndarray) -> None:
    """Set each sample's key from its first few minor alleles among `snps`, which number under 65,536."""
    for sample in range(len(keys)):
        planes, key, found = genotypes[sample], 0, 0
        for place in range(len(snps)):
            word, bit = snps[place] // 64, snps[place] % 64
            if (planes[1, word] | planes[2, word]) >> bit & 1:
                key, found = key << 16 | place, found + 1
                if found == _KEY_ALLELES:
                    break
        keys[sample] = key
