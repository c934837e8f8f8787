"""The structured sequential coalescent (SMC'), reduced to what the network sees.

That is each SNP's allele count, and which of the first 128 haplotypes carry it.

A tree is held as one lineage a sample, each running back from the present until it merges into its
parent. Lineages are ranked by that time, oldest first, so those alive at any moment are a prefix of
the ranking. Most branch length lies where few are alive, which makes a recombination or a mutation
cost about n / log(n) simple steps, and carriers are two words of bits.

Time is in units of 4N generations, and rates are 4Nr and 4Nu a base, as in ms.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from armscan.core.kernels import bare_kernel, inlined_kernel, integer, kernel, unsigned
from armscan.simulation.epochs import Epochs

# SNPs that there is room for at first.
_ROOM = 8192
# Some samples: their number, and the bits of those among the first 64 and among the next 64.
_Leaves = tuple[int, int, int]


class Rates(NamedTuple):
    """Piecewise constant rates along a region."""

    edges: np.ndarray  # (cells + 1,) bases, ascending
    mutation: np.ndarray  # (cells,) 4Nu a base
    recombination: np.ndarray  # (cells,) 4Nr a base


class _Tree(NamedTuple):
    merged: np.ndarray  # (n,) by rank: when the lineage merges into its parent; infinite for the root
    lineage: np.ndarray  # (n,) by rank
    parent: np.ndarray  # (n,) by lineage; -1 for the root
    leaves: np.ndarray  # (n, 3) by lineage: the samples below it when it merges, as a count and as bits
    state: np.ndarray  # (n + 1, epochs) by lineage: its class in each epoch. The last row is for a loose one


@kernel
def simulate_snps(
    haplotypes: int, epochs: Epochs, rates: Rates, site: float, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Ascending positions (bases) of one region's SNPs, and their carriers.

    Those are (snps, 3): the derived allele's count, and two words with a bit for each of the first
    haplotypes.

    `site` is the selected position, inside the region. Trees are built outward from it.
    """
    planted, tree = _bare_tree(haplotypes, epochs), _bare_tree(haplotypes, epochs)
    _plant(planted, epochs, rng)
    position, derived, snps = np.empty(_ROOM), np.empty((_ROOM, 3), np.int64), integer(0)
    for sign in range(-1, 2, 2):
        _copy(planted, tree)
        here, linkage = site, 0.0
        while not math.isnan(here):
            if snps == len(position):
                position, derived = _doubled(position, derived)
            snps, here, linkage = _walk(
                tree, epochs, rates, sign, here, linkage, position, derived, snps, rng
            )
        # The left side is found from right to left.
        for low in range(snps // 2 if sign < 0 else 0):
            high = snps - 1 - low
            position[low], position[high] = position[high], position[low]
            for word in range(3):
                derived[low, word], derived[high, word] = derived[high, word], derived[low, word]
    return position[:snps], derived[:snps]


@kernel
def _doubled(position: np.ndarray, derived: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    longer = np.empty(2 * len(position)), np.empty((2 * len(position), 3), np.int64)
    for snp in range(len(position)):
        longer[0][snp] = position[snp]
        _set(longer[1], snp, _get(derived, snp))
    return longer


@inlined_kernel
def _get(leaves: np.ndarray, row: int) -> _Leaves:
    return leaves[unsigned(row), 0], leaves[unsigned(row), 1], leaves[unsigned(row), 2]


@inlined_kernel
def _set(leaves: np.ndarray, row: int, to: _Leaves) -> None:
    leaves[unsigned(row), 0], leaves[unsigned(row), 1], leaves[unsigned(row), 2] = to


@inlined_kernel
def _with(leaves: _Leaves, others: _Leaves) -> _Leaves:
    return leaves[0] + others[0], leaves[1] ^ others[1], leaves[2] ^ others[2]


@inlined_kernel
def _without(leaves: _Leaves, some: _Leaves) -> _Leaves:
    return leaves[0] - some[0], leaves[1] ^ some[1], leaves[2] ^ some[2]


@kernel
def _bare_tree(haplotypes: int, epochs: Epochs) -> _Tree:
    lineage, parent = np.empty(haplotypes, np.int64), np.empty(haplotypes, np.int64)
    state = np.zeros((haplotypes + 1, len(epochs.favoured)), np.uint8)
    return _Tree(np.empty(haplotypes), lineage, parent, np.empty((haplotypes, 3), np.int64), state)


@bare_kernel
def _copy(tree: _Tree, to: _Tree) -> None:
    for row in range(len(tree.lineage)):
        to.merged[row], to.lineage[row] = tree.merged[row], tree.lineage[row]
        to.parent[row] = tree.parent[row]
        _set(to.leaves, row, _get(tree.leaves, row))
        for epoch in range(tree.state.shape[1]):
            to.state[row, epoch] = tree.state[row, epoch]


@bare_kernel
def _next_state(epochs: Epochs, epoch: int, state: int, linkage: float, rng: Generator) -> int:
    """A lineage's class as it enters `epoch`, at `linkage` (4Nr) from the selected site."""
    if epochs.moves[epoch, state, state] < 1:
        draw, old = rng.random(), state
        for state in range(epochs.moves.shape[1]):
            draw -= epochs.moves[epoch, old, state]
            if draw < 0:
                break
    exposure = linkage * epochs.exposure[epoch]
    if exposure > 0 and rng.standard_exponential() < exposure:
        return _background(epochs, epoch, state, rng)
    return state


@bare_kernel
def _background(epochs: Epochs, epoch: int, state: int, rng: Generator) -> int:
    """The class of a lineage that has just recombined away from the selected site."""
    carrier = epochs.moves.shape[1] - 1
    if epochs.favoured[epoch] > 0 and (state == 0 or state == carrier):
        return carrier if rng.random() < epochs.favoured[epoch] else 0
    return state


@bare_kernel
def _extend_root(tree: _Tree, epochs: Epochs, epoch: int, linkage: float, rng: Generator) -> None:
    """Redraw the root's classes after `epoch`: the tree holds no recombination above its top."""
    root = tree.lineage[0]
    for later in range(epoch + 1, epochs.mixed):
        tree.state[root, later] = _next_state(epochs, later, int(tree.state[root, later - 1]), linkage, rng)


@bare_kernel
def _float(
    tree: _Tree,
    epochs: Epochs,
    loose: int,
    time: float,
    epoch: int,
    alive: int,
    linkage: float,
    rng: Generator,
) -> tuple[int, float, int]:
    """Follow a lineage back until it joins the tree: the lineage joined, the time and its epoch.

    Row `loose` of the states holds its class in `epoch`, and receives the later ones. Partners are proposed
    from all that were alive at the last step, and refused if they have merged since or are of another class.
    """
    state = integer(tree.state[loose, epoch])
    hazard = rng.standard_exponential()
    while True:
        rate = alive * epochs.coalescence[epoch, state]
        end = epochs.edges[epoch + 1]
        if hazard < rate * (end - time):
            time += hazard / rate
            rank = int(rng.random() * alive)
            partner = tree.lineage[rank]
            if tree.merged[rank] > time and tree.state[partner, epoch] == state:
                return partner, time, epoch
            hazard = rng.standard_exponential()
        else:
            hazard -= rate * (end - time)
            time = end
            epoch += 1
            state = _next_state(epochs, epoch, state, linkage, rng) if epoch < epochs.mixed else 0
            tree.state[loose, epoch] = state
        while tree.merged[unsigned(alive - 1)] <= time:
            alive -= 1


@bare_kernel
def _attach(tree: _Tree, lineage: int, rank: int, partner: int, time: float, count: int) -> None:
    """Merge `lineage` into `partner`, moving it from the vacant `rank` among `count` to its own."""
    merged, lineages, at, one = tree.merged, tree.lineage, unsigned(rank), unsigned(1)
    while merged[at - one] < time:
        merged[at], lineages[at] = merged[at - one], lineages[at - one]
        at -= one
    while at + one < unsigned(count) and merged[at + one] > time:
        merged[at], lineages[at] = merged[at + one], lineages[at + one]
        at += one
    merged[at], lineages[at], tree.parent[lineage] = time, lineage, partner
    added = _get(tree.leaves, lineage)
    while partner >= 0:
        _set(tree.leaves, partner, _with(_get(tree.leaves, partner), added))
        partner = tree.parent[partner]


@bare_kernel
def _plant(tree: _Tree, epochs: Epochs, rng: Generator) -> None:
    """Build the tree at the selected site, a sample at a time."""
    first = integer(0)
    tree.merged[0], tree.lineage[0], tree.parent[0] = np.inf, 0, -1
    for sample in range(len(tree.lineage)):
        bit = 1 << sample % 64
        _set(tree.leaves, sample, (1, bit * (sample // 64 == 0), bit * (sample // 64 == 1)))
        tree.state[sample, 0] = _background(epochs, first, first, rng)
        if sample == 0:
            _extend_root(tree, epochs, first, 0.0, rng)
        else:
            partner, time, _ = _float(tree, epochs, sample, 0.0, first, sample, 0.0, rng)
            _attach(tree, sample, sample, partner, time, sample + 1)


@bare_kernel
def _epoch_at(epochs: Epochs, time: float) -> int:
    epoch = len(epochs.favoured) - 1
    while epochs.edges[epoch] > time:
        epoch -= 1
    return epoch


@bare_kernel
def _point_on(merged: np.ndarray, length: float) -> tuple[int, float]:
    """The rank and the time of the point `length` along the lineages, laid end to end."""
    if length < merged[1]:
        return 0, length
    length, rank = length - merged[1], 1
    while rank + 8 < len(merged):
        # Summed in pairs, as one running sum would make each step wait for the last.
        eight = merged[rank:]
        half = (eight[0] + eight[1]) + (eight[2] + eight[3])
        total = half + ((eight[4] + eight[5]) + (eight[6] + eight[7]))
        if length < total:
            break
        length, rank = length - total, rank + 8
    while length >= merged[unsigned(rank)] and rank < len(merged) - 1:
        length, rank = length - merged[unsigned(rank)], rank + 1
    return rank, min(length, merged[rank] * (1 - 1e-12))


@bare_kernel
def _walk(
    tree: _Tree,
    epochs: Epochs,
    rates: Rates,
    sign: int,
    here: float,
    linkage: float,
    position: np.ndarray,
    derived: np.ndarray,
    snps: int,
    rng: Generator,
) -> tuple[int, float, float]:
    """Add SNPs from `here` in the direction `sign`, until the region or the room for them ends.

    Returns their number, the place reached (NaN at the region's end), and its 4Nr from the selected site.
    """
    merged, lineages, parent, leaves, state = tree
    count, cells, below_root = len(lineages), len(rates.mutation), 0.0
    for rank in range(1, count):
        below_root += merged[rank]
    hazard = rng.standard_exponential()
    for passed in range(cells):
        cell = passed if sign > 0 else cells - 1 - passed
        mutation, recombination = rates.mutation[cell], rates.recombination[cell]
        rate, end = mutation + recombination, rates.edges[cell + (sign > 0)]
        while sign * (end - here) > 0:
            length, left = below_root + merged[1], abs(end - here)
            if hazard >= rate * length * left:
                hazard, here, linkage = hazard - rate * length * left, end, linkage + left * recombination
                break
            step = hazard / (rate * length)
            here, linkage = here + sign * step, linkage + step * recombination
            hazard = rng.standard_exponential()
            mutates = rng.random() * rate < mutation
            rank, time = _point_on(merged, rng.random() * length)
            cut = lineages[rank]
            below, alive, heir_rank = _get(leaves, cut), rank + 1, -1
            while alive < count and merged[unsigned(alive)] > time:
                other = unsigned(lineages[unsigned(alive)])
                if parent[other] == cut:
                    below, heir_rank = _without(below, _get(leaves, other)), alive
                alive += 1
            if mutates:
                position[snps] = here
                _set(derived, snps, below)
                snps += 1
                if snps == len(position):
                    return snps, here, linkage
                continue

            if merged[1] < epochs.edges[epochs.mixed]:
                _extend_root(tree, epochs, _epoch_at(epochs, merged[1]), linkage, rng)
            epoch = _epoch_at(epochs, time)
            state[count, epoch] = _background(epochs, epoch, integer(state[cut, epoch]), rng)
            partner, joined, joined_epoch = _float(tree, epochs, count, time, epoch, alive, linkage, rng)
            if partner != cut or (heir_rank >= 0 and joined > merged[heir_rank]):
                ancestor = parent[cut]
                while ancestor >= 0:
                    _set(leaves, ancestor, _without(_get(leaves, ancestor), below))
                    ancestor = parent[ancestor]
                if heir_rank >= 0:
                    # The first lineage to join above the cut inherits the rest of the cut one.
                    heir = lineages[heir_rank]
                    for between in range(rank + 1, heir_rank):
                        other = unsigned(lineages[unsigned(between)])
                        parent[other] = heir if parent[other] == cut else parent[other]
                    if merged[heir_rank] < epochs.edges[epochs.mixed]:
                        for later in range(_epoch_at(epochs, merged[heir_rank]) + 1, epochs.mixed):
                            state[heir, later] = state[cut, later]
                    parent[heir], lineages[rank] = parent[cut], heir
                    _set(leaves, heir, _without(_get(leaves, cut), below))
                    partner, rank = heir if partner == cut else partner, heir_rank
                _set(leaves, cut, below)
                below_root += joined - merged[rank]
                _attach(tree, cut, rank, partner, joined, count)
            for later in range(epoch, min(joined_epoch + 1, epochs.mixed)):
                state[cut, later] = state[count, later]
    return snps, np.nan, linkage
