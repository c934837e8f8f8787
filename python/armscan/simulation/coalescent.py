"""The structured sequential coalescent (SMC'), reduced to what the network sees: allele counts.

A tree is held as one lineage a sample, each running back from the present until it merges into its
parent. Lineages are ranked by that time, oldest first, so those alive at any moment are a prefix of
the ranking. Most branch length lies where few are alive, which makes a recombination or a mutation
cost about n / log(n) simple steps, and no genotype is ever written.

Time is in units of 4N generations, and rates are 4Nr and 4Nu a base, as in ms.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from armscan.jit import kernel
from armscan.simulation.epochs import Epochs


@dataclass(frozen=True)
class Rates:
    """Piecewise constant rates along a region."""

    edges: np.ndarray  # (cells + 1,) bases, ascending
    mutation: np.ndarray  # (cells,) 4Nu a base
    recombination: np.ndarray  # (cells,) 4Nr a base

    @classmethod
    def flat(cls, length: float, mutation: float, recombination: float) -> "Rates":
        return cls(np.array([0.0, length]), np.array([mutation], float), np.array([recombination], float))


def simulate_counts(
    haplotypes: int, epochs: Epochs, rates: Rates, site: float, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Ascending positions (bases) and derived allele counts of one region's SNPs.

    `site` is the selected position, inside the region. Trees are built outward from it.
    """
    tree = _Tree(
        np.full(haplotypes, np.inf),
        np.arange(haplotypes),
        np.full(haplotypes, -1),
        np.ones(haplotypes, np.int64),
        np.zeros((haplotypes, len(epochs.favoured)), np.uint8),
    )
    _plant(tree, epochs, rng)
    sides = []
    for sign in (-1, 1):
        reach = (sign * (rates.edges - site))[::sign][1:]
        cells = reach > 0
        outward = (reach[cells], rates.mutation[::sign][cells], rates.recombination[::sign][cells])
        distance, count = _walk(_Tree(*(part.copy() for part in tree)), epochs, *outward, rng)
        sides.append(((site + sign * distance)[::sign], count[::sign]))
    position, derived = (np.concatenate(part) for part in zip(*sides, strict=True))
    return position, derived


class _Tree(NamedTuple):
    merged: np.ndarray  # (n,) by rank: when the lineage merges into its parent; infinite for the root
    lineage: np.ndarray  # (n,) by rank
    parent: np.ndarray  # (n,) by lineage; -1 for the root
    leaves: np.ndarray  # (n,) by lineage: samples below it when it merges
    state: np.ndarray  # (n, epochs) by lineage: its class in each epoch


@kernel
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


@kernel
def _background(epochs: Epochs, epoch: int, state: int, rng: Generator) -> int:
    """The class of a lineage that has just recombined away from the selected site."""
    carrier = epochs.moves.shape[1] - 1
    if epochs.favoured[epoch] > 0 and (state == 0 or state == carrier):
        return carrier if rng.random() < epochs.favoured[epoch] else 0
    return state


@kernel
def _extend_root(tree: _Tree, epochs: Epochs, epoch: int, linkage: float, rng: Generator) -> None:
    """Redraw the root's classes after `epoch`: the tree holds no recombination above its top."""
    root = tree.lineage[0]
    for later in range(epoch + 1, len(epochs.favoured)):
        tree.state[root, later] = _next_state(epochs, later, int(tree.state[root, later - 1]), linkage, rng)


@kernel
def _float(
    tree: _Tree,
    epochs: Epochs,
    path: np.ndarray,
    time: float,
    epoch: int,
    alive: int,
    linkage: float,
    rng: Generator,
) -> tuple[int, float, int]:
    """Follow a loose lineage back until it joins the tree: the lineage joined, the time and its epoch.

    `path` holds its class in `epoch`, and receives the later ones. Partners are proposed from all
    that were alive at the last step, and refused if they have merged since or are of another class.
    """
    state = int(path[epoch])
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
            state = _next_state(epochs, epoch, state, linkage, rng)
            path[epoch] = state
        while tree.merged[alive - 1] <= time:
            alive -= 1


@kernel
def _attach(tree: _Tree, lineage: int, rank: int, partner: int, time: float, count: int) -> None:
    """Merge `lineage` into `partner`, moving it from the vacant `rank` among `count` to its own."""
    while tree.merged[rank - 1] < time:
        tree.merged[rank], tree.lineage[rank] = tree.merged[rank - 1], tree.lineage[rank - 1]
        rank -= 1
    while rank + 1 < count and tree.merged[rank + 1] > time:
        tree.merged[rank], tree.lineage[rank] = tree.merged[rank + 1], tree.lineage[rank + 1]
        rank += 1
    tree.merged[rank], tree.lineage[rank], tree.parent[lineage] = time, lineage, partner
    while partner >= 0:
        tree.leaves[partner] += tree.leaves[lineage]
        partner = tree.parent[partner]


@kernel
def _plant(tree: _Tree, epochs: Epochs, rng: Generator) -> None:
    """Build the tree at the selected site, a sample at a time."""
    # Not the literal 0, for which each kernel would be compiled a second time.
    first = len(tree.lineage) * 0
    for sample in range(len(tree.lineage)):
        tree.state[sample, 0] = _background(epochs, first, first, rng)
        if sample == 0:
            _extend_root(tree, epochs, first, 0.0, rng)
        else:
            partner, time, _ = _float(tree, epochs, tree.state[sample], 0.0, first, sample, 0.0, rng)
            _attach(tree, sample, sample, partner, time, sample + 1)


@kernel
def _epoch_at(epochs: Epochs, time: float) -> int:
    epoch = len(epochs.favoured) - 1
    while epochs.edges[epoch] > time:
        epoch -= 1
    return epoch


@kernel
def _walk(
    tree: _Tree,
    epochs: Epochs,
    reach: np.ndarray,
    mutation: np.ndarray,
    recombination: np.ndarray,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Distances and derived counts of the SNPs on one side, through cells that end at `reach`."""
    merged, lineages, parent, leaves, state = tree
    count, last = len(lineages), len(epochs.favoured) - 1
    distances, derived = [0.0 for _ in range(0)], [0 for _ in range(0)]
    path = np.zeros(last + 1, np.uint8)
    start = linked = 0.0
    for cell in range(len(reach)):
        rate, distance = mutation[cell] + recombination[cell], start
        below_root = 0.0
        for rank in range(1, count):
            below_root += merged[rank]
        while rate > 0:
            length = below_root + merged[1]
            distance += rng.standard_exponential() / (rate * length)
            if distance >= reach[cell]:
                break
            time, rank, span = rng.random() * length, 0, merged[1]
            while time >= span and rank < count - 1:
                time -= span
                rank += 1
                span = merged[rank]
            time = min(time, span * (1 - 1e-12))
            cut = lineages[rank]
            below, alive, heir_rank = leaves[cut], 0, -1
            while alive < count and merged[alive] > time:
                if parent[lineages[alive]] == cut:
                    below -= leaves[lineages[alive]]
                    heir_rank = alive
                alive += 1
            if rng.random() * rate < mutation[cell]:
                distances.append(distance)
                derived.append(below)
                continue

            linkage = linked + (distance - start) * recombination[cell]
            if merged[1] < epochs.edges[last]:
                _extend_root(tree, epochs, _epoch_at(epochs, merged[1]), linkage, rng)
            epoch = _epoch_at(epochs, time)
            path[epoch] = _background(epochs, epoch, int(state[cut, epoch]), rng)
            partner, joined, joined_epoch = _float(tree, epochs, path, time, epoch, alive, linkage, rng)
            if partner != cut or (heir_rank >= 0 and joined > merged[heir_rank]):
                ancestor = parent[cut]
                while ancestor >= 0:
                    leaves[ancestor] -= below
                    ancestor = parent[ancestor]
                if heir_rank >= 0:
                    # The first lineage to join above the cut inherits the rest of the cut one.
                    heir = lineages[heir_rank]
                    for other in range(heir_rank):
                        if parent[lineages[other]] == cut:
                            parent[lineages[other]] = heir
                    for later in range(_epoch_at(epochs, merged[heir_rank]) + 1, last + 1):
                        state[heir, later] = state[cut, later]
                    parent[heir], leaves[heir], lineages[rank] = parent[cut], leaves[cut] - below, heir
                    partner, rank = heir if partner == cut else partner, heir_rank
                leaves[cut] = below
                below_root += joined - merged[rank]
                _attach(tree, cut, rank, partner, joined, count)
            for later in range(epoch, joined_epoch + 1):
                state[cut, later] = path[later]
        linked += (reach[cell] - start) * recombination[cell]
        start = reach[cell]
    return np.array(distances), np.array(derived)
