"""The search of one arm for long haplotypes that split the samples."""

import math
from dataclasses import dataclass, replace

import numpy as np

from armscan.core.spacing import evenly
from armscan.inversions.genome import MIN_CARRIERS, Genome, Stretch
from armscan.inversions.search.background import Background, few_carriers_factor
from armscan.inversions.search.missingness import poorly_called_group
from armscan.inversions.search.seeds import Seed, component_seeds, partner_seeds
from armscan.inversions.statistics.association import chance_r2
from armscan.inversions.statistics.change_points import best_run
from armscan.inversions.statistics.dosage import alt_frequency, centred, quantile, unit, unit_rows
from armscan.inversions.statistics.tags import choose_tags, peak_r2, score_samples
from armscan.store.calls import weight_of

# The search thins an arm to this many SNPs for each LD decay length, within a limit on memory.
_SNPS_PER_DECAY_LENGTH, _MIN_PANEL_SNPS, _PANEL_CELLS = 12, 4096, 1 << 23
# Tags must lie at this many places that ordinary LD does not link. Two may be a misplaced contig.
MIN_PLACES = 3
# A probability that is extrapolated from the tail of a sample is never put below this.
_RAREST_CHANCE = 1e-6
# The search is allowed a false candidate on one arm in this many.
ODDS = 1000
# An axis that was fitted to the SNPs has a few times more tags than a shuffled one, whatever they hold.
MIN_ENRICHMENT = 8
# A young haplotype is tagged by a few per cent of SNPs, the rare alleles that its founder happened to
# carry. One with this share, and this many, has gathered mutations of its own.
_OLD_SHARE, _OLD_TAGS = 0.1, 12
# Two axes with this r2 or more stand for the same haplotype.
SAME_AXIS_R2 = 0.8
# Every clade of a cold spot is a long haplotype. Three allow for four arrangements in one place.
_MAX_OVERLAPPING = 3


@dataclass(frozen=True)
class Candidate:
    stretch: Stretch
    axis: np.ndarray  # (panel samples,)
    tags: np.ndarray  # SNPs to genotype with, by their index in the genome
    strength: float  # summed r2 of its tags, as if the arm had not been thinned
    source: str = "scan"  # or "missing", "region", "asaph"


@dataclass(frozen=True)
class Panel:
    """An arm's informative SNPs, thinned."""

    index: np.ndarray  # (snps,) in the genome
    position: np.ndarray
    calls: np.ndarray  # (snps, panel samples)
    values: np.ndarray  # the same as unit rows
    removed: np.ndarray | None = None  # (axes, panel samples) that were taken out of the values

    def without(self, axes: np.ndarray) -> Panel:
        return replace(self, values=_beside(self.values, axes), removed=axes)

    def axis_of(self, share: np.ndarray) -> np.ndarray:
        """The axis that the values are tested against, for these shares of an arrangement."""
        return unit(share) if self.removed is None else _beside(unit(share)[None], self.removed)[0]


def _beside(values: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return unit_rows(values - (values @ axes.T) @ axes)


@dataclass(frozen=True)
class _Haplotype:
    axis: np.ndarray  # of the samples' scores
    tested: np.ndarray  # the same, less what was taken out of the panel
    rows: slice
    tags: np.ndarray
    stands_out: bool


def load_panel(genome: Genome, background: Background, stretch: Stretch) -> Panel:
    wanted = max(_MIN_PANEL_SNPS, int(_SNPS_PER_DECAY_LENGTH * stretch.span / background.ld_decay))
    wanted = min(wanted, _PANEL_CELLS // len(genome.panel_samples))
    tried = genome.spread([stretch], int(wanted / max(background.informative_share, 0.1)))
    index, calls = genome.informative(tried, wanted)
    return Panel(index, genome.position_of(index), calls, unit_rows(centred(calls)))


def why_not_searched(genome: Genome, background: Background, arm: int) -> str | None:
    found = genome.arms[arm]
    if found.end - found.start < background.shortest:
        return "too short for an inversion to stand out from ordinary LD"
    return None


def search_arm(genome: Genome, background: Background, arm: int) -> list[Candidate]:
    """Candidates of one arm, whatever their cause."""
    if why_not_searched(genome, background, arm):
        return []
    panel = load_panel(genome, background, genome.whole(arm))
    if len(panel.index) < MIN_PLACES:
        return []
    thinning = max(1.0, genome.arms[arm].snps * background.informative_share / len(panel.index))

    def stretch(rows: slice) -> Stretch:
        return Stretch(arm, int(panel.position[rows.start]), int(panel.position[rows.stop - 1]))

    def candidate(haplotype: _Haplotype) -> Candidate:
        rows, axis = haplotype.rows, haplotype.axis
        r2 = np.square(panel.values[rows] @ axis)
        strength = float(r2[r2 >= peak_r2(r2) / 2].sum()) * thinning
        return Candidate(stretch(rows), axis, panel.index[haplotype.tags], strength)

    # An inversion that follows ancestry has clean ends only once that is taken out. One that is fixed between
    # populations shows only while it is left in.
    beside = []
    if len(background.ancestry):
        beside = _haplotypes(panel.without(background.ancestry), background, genome.random())
    along = _haplotypes(panel, background, genome.random())
    along = [h for h in along if not any(_is_same(h, other) for other in beside)]
    found = [candidate(haplotype) for haplotype in beside + along]
    if batch := poorly_called_group(panel.calls):
        members, rows = batch
        if stretch(rows).span >= background.min_span(0.5):
            index = panel.index[rows]
            found.append(
                Candidate(stretch(rows), unit(members), index[evenly(len(index), 512)], len(index), "missing")
            )
    return found


def all_seeds(panel: Panel, far: np.ndarray) -> list[Seed]:
    call_rate = float(weight_of(panel.calls[evenly(len(panel.calls), 1024)]).mean())
    return partner_seeds(panel.values, panel.position, far, call_rate) + component_seeds(panel.values)


def _haplotypes(panel: Panel, background: Background, random: np.random.Generator) -> list[_Haplotype]:
    seeds = all_seeds(panel, background.min_span(alt_frequency(panel.calls)) / 3)
    shuffles = shuffled_samples(panel.calls.shape[1], random)
    tried: list[_Haplotype] = []
    found: list[_Haplotype] = []
    for seed in seeds:
        if seed.score and len(tried) >= 24 + len(panel.index) // 500:
            continue
        if _repeats(seed.rows, seed.axis, tried):
            continue
        if sum(_overlap(seed.rows, h.rows) > 0.8 for h in found) >= _MAX_OVERLAPPING + (not seed.score):
            continue
        grown = _grow(panel, background, seed, shuffles)
        tried.append(grown)
        if grown.stands_out and not _repeats(grown.rows, grown.tested, found):
            # A longer run on the same axis does not replace those within it. It may be their whole, which
            # the karyotypes will show, but it may be the ancestry that an inversion follows.
            found.append(grown)
    return found


def _is_same(one: _Haplotype, other: _Haplotype) -> bool:
    shared = max(_overlap(one.rows, other.rows), _overlap(other.rows, one.rows))
    return shared > 0.5 and (one.axis @ other.axis) ** 2 > SAME_AXIS_R2


def _repeats(rows: slice, axis: np.ndarray, known: list[_Haplotype]) -> bool:
    near = (other for other in known if other.rows.start < rows.stop and rows.start < other.rows.stop)
    return any(
        _overlap(rows, other.rows) > 0.8 and (axis @ other.tested) ** 2 > SAME_AXIS_R2 for other in near
    )


def _overlap(rows: slice, other: slice) -> float:
    """The share of `rows` that `other` holds."""
    return max(0, min(rows.stop, other.stop) - max(rows.start, other.start)) / (rows.stop - rows.start)


def shuffled_samples(samples: int, random: np.random.Generator) -> np.ndarray:
    """(samples, k) orders, which give an axis the null that suits its own shape, however few its carriers."""
    return np.stack([random.permutation(samples) for _ in range(8)], axis=1)


def chance_rate(r2: np.ndarray, threshold: float) -> float:
    """The share of SNPs like these that reach a threshold. Beyond the sample, the tail is exponential."""
    top = np.sort(r2, axis=None)[-21:]
    if len(top) < 2:
        return 0.5
    scale = max(float(top[1:].mean() - top[0]), 1e-6)
    tail = len(top) / r2.size * math.exp(-max(threshold - float(top[0]), 0) / scale)
    return max(np.count_nonzero(r2 >= threshold) / r2.size, min(tail, 1 / r2.size), _RAREST_CHANCE)


def tag_threshold(peak: float, samples: int, null_r2: np.ndarray | None = None) -> float:
    """The r2 that makes a SNP a tag. With few carriers, chance reaches higher than the normal theory says."""
    chance = (
        chance_r2(samples) if null_r2 is None else max(chance_r2(samples), quantile(null_r2, 0.999) + 1e-3)
    )
    return max(peak / 2, chance)


def is_old(tags: int, snps: int, carriers: float) -> bool:
    """Whether a haplotype has too many tags for youth to explain its length, however rare it is.

    The few chromosomes that escape a sweep look old too, so it takes twice the usual carriers.
    """
    return tags >= max(_OLD_TAGS, _OLD_SHARE * snps) and carriers >= 2 * MIN_CARRIERS


def count_places(position: np.ndarray, ld_decay: float) -> int:
    """How many of these sorted positions lie more than `ld_decay` apart."""
    following = np.searchsorted(position, position + ld_decay, side="right").tolist()
    places = row = 0
    while row < len(following):
        places, row = places + 1, following[row]
    return places


def poisson_log_ratio(observed: int, expected: float) -> float:
    """Log likelihood ratio of a Poisson count that exceeds its expectation."""
    return observed * math.log(observed / expected) - observed + expected if observed > expected else 0.0


def _grow(panel: Panel, background: Background, seed: Seed, shuffles: np.ndarray) -> _Haplotype:
    """Fit the run of SNPs to the axis and the axis to the run, in turn."""
    axis, rows, samples = seed.axis, seed.rows, len(seed.axis)
    null_r2 = (panel.values[evenly(len(panel.values), 1024)] @ axis[shuffles]) ** 2
    for _ in range(3):
        # Most seeds stay short, so SNPs are only tested near the run; three rounds can grow it 700-fold.
        margin = 4 * max(rows.stop - rows.start, 128)
        first = max(0, rows.start - margin)
        r2 = (panel.values[first : rows.stop + margin] @ axis) ** 2
        run = slice(rows.start - first, rows.stop - first)
        threshold = tag_threshold(peak_r2(r2[run]), samples, null_r2)
        is_tag, by_chance = r2 >= threshold, chance_rate(null_r2, threshold)
        inside = min(is_tag[run].mean(), 0.9)
        others = len(r2) - (run.stop - run.start)
        outside = max(by_chance, 1e-4, min((is_tag.sum() - is_tag[run].sum()) / max(others, 1), inside / 8))
        if inside <= outside:
            return _Haplotype(axis, axis, rows, np.empty(0, int), stands_out=False)
        run = best_run(
            np.where(is_tag, math.log(inside / outside), math.log((1 - inside) / (1 - outside))), run
        )
        rows, before = slice(first + run.start, first + run.stop), rows
        tags, slices = choose_tags(r2[run], panel.position[rows], samples)
        tags += rows.start
        share = score_samples(panel.calls[tags], slices, axis).value
        axis, last = panel.axis_of(share), axis
        span = panel.position[rows.stop - 1] - panel.position[rows.start]
        # 1 for one carrier, and about k for k of many. A component of noise often rests on a sample or two.
        carriers = 1 / float(np.sum(unit(share) ** 4))
        needed = float(background.min_span(float(share.mean())))
        if old := is_old(int(is_tag[run].sum()), run.stop - run.start, carriers):
            needed = background.shortest
        needed *= few_carriers_factor(2 * carriers)
        if span < needed / 2 or (_overlap(rows, before) > 0.9 and (axis @ last) ** 2 > 0.98):
            break
    tagged = panel.position[rows][is_tag[run]]
    places = count_places(tagged, background.ld_decay)
    expected = by_chance * (rows.stop - rows.start)
    # The seed's own place is no evidence, and any of the arm's SNPs could have been the seed.
    unlikely = poisson_log_ratio(places - 1, expected) > math.log(ODDS * len(panel.index))
    stands_out = bool(
        # So many tags are no chance, though a panel or a linkage map may put them all at a few places.
        (old or (places >= MIN_PLACES and unlikely))
        and carriers >= MIN_CARRIERS - 1
        and len(tagged) >= MIN_ENRICHMENT * expected
        and tagged[-1] - tagged[0] >= needed
    )
    return _Haplotype(unit(share), axis, rows, tags, stands_out)
