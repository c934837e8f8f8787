"""Garud's H12: the chance that two haplotypes match, with the two commonest counted as one."""

import numpy as np

from armscan.core.kernels import integer, kernel
from armscan.core.sharing import CALLED, FIRST, SECOND
from armscan.core.simd import bit_count

# An odd number whose multiples spread over all 64 bits.
_MIXER = -0x61C8864680B583EB


@kernel
def h12_by_window(
    bits: np.ndarray, edges: np.ndarray, snps: np.ndarray, sample: np.ndarray, planes: np.ndarray
) -> np.ndarray:
    """`bits` are from `Store.sample_bits`, and each window is the blocks between two `edges`, with so many
    `snps`.

    Each haplotype is the (haplotypes, 2) `planes` of one `sample`: one plane twice, or both for a whole
    genotype. One with missing calls joins the largest group that it could belong to, and one that lacks half
    is left out.
    """
    count = len(sample)
    found, known = np.empty(len(snps)), np.empty(count, np.int64)
    keys, size = np.empty(count, np.int64), np.empty(count, np.int64)
    # The places of a table, for twice as many keys as there can be, hold the first haplotype of each group.
    table = np.empty(1 << int(np.log2(count + 1)) + 2, np.int64)
    for window in range(len(snps)):
        own = bits[edges[window] : edges[window + 1]]
        table[:], incomplete = -1, False
        for one in range(count):
            key = called = 0
            for block in range(len(own)):
                seen = own[block, CALLED, sample[one]]
                called += bit_count(seen)
                for word in (
                    own[block, planes[one, 0], sample[one]] & seen,
                    own[block, planes[one, 1], sample[one]] & seen,
                    seen,
                ):
                    key = (key ^ word) * _MIXER
                    key ^= key >> 29 & (1 << 35) - 1
            keys[one], known[one], size[one] = key, called, 0
            if 2 * called > snps[window]:
                place = key & len(table) - 1
                while table[place] >= 0 and keys[table[place]] != key:
                    place = place + 1 & len(table) - 1
                table[place] = one if table[place] < 0 else table[place]
                size[table[place]] += 1
                incomplete |= called < snps[window]
        if incomplete:
            _join_matching(own, sample, planes, known, size)
        total = squares = first = second = 0
        for members in size:
            members = integer(members)
            total, squares = total + members, squares + members * members
            first, second = max(first, members), max(second, min(first, members))
        found[window] = (squares + 2 * first * second) / total**2 if total > 1 else np.nan
    return found


@kernel
def _join_matching(
    bits: np.ndarray, sample: np.ndarray, planes: np.ndarray, known: np.ndarray, size: np.ndarray
) -> None:
    """From the best-called group down, add each to the largest earlier one that it contradicts nowhere."""
    order, leaders = np.empty(len(size), np.int64), 0
    for one in range(len(size)):
        if size[one]:
            place = leaders
            while place and known[order[place - 1]] < known[one]:
                order[place], place = order[place - 1], place - 1
            order[place], leaders = one, leaders + 1
    # Each leader's words lie side by side, so that most are ruled out by their first.
    words, groups, leaders = np.empty((leaders + 1, len(bits), 3), np.int64), leaders, 0
    for one in order[:groups]:
        own, best = words[leaders], -1
        for block in range(len(bits)):
            own[block, FIRST] = bits[block, planes[one, 0], sample[one]]
            own[block, SECOND] = bits[block, planes[one, 1], sample[one]]
            own[block, CALLED] = bits[block, CALLED, sample[one]]
        for leader in range(leaders):
            block = 0
            while block < len(bits) and not (
                (
                    own[block, FIRST] ^ words[leader, block, FIRST]
                    | own[block, SECOND] ^ words[leader, block, SECOND]
                )
                & own[block, CALLED]
                & words[leader, block, CALLED]
            ):
                block += 1
            if block == len(bits) and (best < 0 or size[order[leader]] > size[best]):
                best = order[leader]
        if best < 0:
            order[leaders], leaders = one, leaders + 1
        else:
            size[best], size[one] = size[best] + size[one], 0
