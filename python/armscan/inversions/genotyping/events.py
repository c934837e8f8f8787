"""Candidates of all arms, joined into events: one set of karyotypes, in one or more pieces."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from armscan.core.parallel import forked_map
from armscan.core.spacing import evenly
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.karyotypes import Karyotypes, genotype, groups_by_missing_calls
from armscan.inversions.search.background import Background
from armscan.inversions.search.haplotypes import (
    MIN_ENRICHMENT,
    ODDS,
    SAME_AXIS_R2,
    Candidate,
    chance_rate,
    count_places,
    poisson_log_ratio,
    shuffled_samples,
    tag_threshold,
)
from armscan.inversions.search.seeds import component_seeds
from armscan.inversions.statistics.association import squared_correlation
from armscan.inversions.statistics.dosage import centred, unit, unit_rows
from armscan.inversions.statistics.tags import choose_tags, peak_r2, slice_of

# Every other arm is tested for further pieces of an event at this many SNPs.
_SCREENED_SNPS = 512
# Each piece is a row, with a karyotype for every sample, so only the longest are listed.
MAX_PIECES = 500
# The pieces of one inversion differ up to so many times in their density of tags.
_DENSITY_RANGE = 4


@dataclass(frozen=True)
class Event:
    pieces: tuple[Stretch, ...]  # the strongest first
    tags: np.ndarray  # SNPs that gave the karyotypes, by their index in the genome
    karyotypes: Karyotypes
    axis: np.ndarray  # their share of the rarer arrangement in the panel samples, centred, of length 1
    strength: float
    density: float  # strength for each SNP, where it was first found
    source: str  # as for a Candidate
    region: str | None = None
    unlisted: tuple[int, ...] = ()  # further arms that hold pieces, beyond MAX_PIECES

    @cached_property
    def span(self) -> int:
        return sum(piece.span for piece in self.pieces)

    @cached_property
    def _by_arm(self) -> dict[int, list[Stretch]]:
        pieces = defaultdict(list)
        for piece in self.pieces:
            pieces[piece.arm].append(piece)
        return dict(pieces)

    def on_arm(self, arm: int) -> Sequence[Stretch]:
        return self._by_arm.get(arm, ())

    def shared(self, other: Event) -> int:
        """Bases in both."""
        if self._by_arm.keys().isdisjoint(other._by_arm.keys()):
            return 0
        fewer, more = sorted((self, other), key=lambda event: len(event.pieces))
        return sum(piece.shared(theirs) for piece in fewer.pieces for theirs in more.on_arm(piece.arm))

    def likeness(self, other: Event) -> float:
        return float(self.axis @ other.axis) ** 2

    def repeats(self, other: Event) -> bool:
        """Whether both are one haplotype in one place."""
        return self.likeness(other) >= SAME_AXIS_R2 and self.shared(other) > min(self.span, other.span) / 2

    def continues(self, other: Event) -> bool:
        """Whether both are parts of one rearrangement. Two that follow one ecotype are alike, but not the
        same.

        Populations may have the same groups as an inversion that is fixed between them, but far fewer tags.
        """
        low, high = sorted((self.density, other.density))
        one_arm = not self._by_arm.keys().isdisjoint(other._by_arm.keys())
        return (one_arm or high <= _DENSITY_RANGE * low) and self.karyotypes.same_as(other.karyotypes)


class Neighbours:
    """Events by their arms, so that each is compared with those near it, not with a whole genome's."""

    def __init__(self, events: Sequence[Event] = ()) -> None:
        self._events: dict[int, Event] = {}
        self._on_arm: dict[int, set[int]] = defaultdict(set)
        for number, event in enumerate(events):
            self.put(number, event)

    def put(self, number: int, event: Event) -> None:
        self._events[number] = event
        for piece in event.pieces:
            self._on_arm[piece.arm].add(number)

    def numbers(self, event: Event) -> list[int]:
        """Of those that share an arm with `event`, rising."""
        return sorted({number for piece in event.pieces for number in self._on_arm.get(piece.arm, ())})

    def of(self, event: Event) -> list[Event]:
        return [self._events[number] for number in self.numbers(event)]


def event_of(genome: Genome, candidate: Candidate) -> Event:
    """Genotype every sample at a candidate's tags."""
    calls = genome.calls(candidate.tags)
    if candidate.source == "missing":
        karyotypes = groups_by_missing_calls(calls, genome.panel_samples, candidate.axis > 0)
    else:
        values = centred(calls)
        rough = (unit_rows(values[:, genome.panel_samples]) @ candidate.axis) @ values
        karyotypes = genotype(calls, slice_of(genome.coordinate(candidate.tags)), rough)
    return Event(
        pieces=(candidate.stretch,),
        tags=candidate.tags,
        karyotypes=karyotypes,
        axis=unit(karyotypes.share[genome.panel_samples]),
        strength=candidate.strength,
        density=candidate.strength / max(len(genome.rows(candidate.stretch)), 1),
        source=candidate.source,
    )


def joined(stretches: Sequence[Stretch]) -> tuple[Stretch, ...]:
    """Bridge gaps on an arm that are under twice the parts beside them: gene flux erodes the middle."""
    merged: list[Stretch] = []
    for stretch in sorted(stretches, key=lambda s: (s.arm, s.start)):
        last = merged[-1] if merged else None
        if last and last.arm == stretch.arm and stretch.start - last.end <= 2 * (last.span + stretch.span):
            merged[-1] = Stretch(last.arm, last.start, max(last.end, stretch.end))
        else:
            merged.append(stretch)
    return tuple(sorted(merged, key=lambda piece: not piece.shared(stretches[0])))


def gather_events(genome: Genome, candidates: Sequence[Candidate], threads: int) -> list[Event]:
    """Events whose samples fall into groups, strongest first."""
    ordered = sorted(candidates, key=lambda c: (-c.strength, c.stretch.arm, c.stretch.start))
    found = forked_map(lambda candidate: event_of(genome, candidate), ordered, threads)
    grouped = [event for event in found if event.karyotypes.form_groups]
    events: list[Event] = []
    neighbours = Neighbours()
    for group in same_karyotypes(grouped):
        event = united_event([grouped[number] for number in group])
        if not _follows_from(event, neighbours.of(event)):
            neighbours.put(len(events), event)
            events.append(event)
    return events


def same_karyotypes(events: Sequence[Event]) -> list[list[int]]:
    """The events' numbers, in groups that each repeat or continue their first."""
    groups: list[list[int]] = []
    axes = np.zeros((len(events), len(events[0].axis) if events else 0), np.float32)
    for number, event in enumerate(events):
        for alike in np.flatnonzero(np.square(axes[: len(groups)] @ event.axis) >= SAME_AXIS_R2).tolist():
            first = events[groups[alike][0]]
            if first.source == event.source and (first.repeats(event) or first.continues(event)):
                groups[alike].append(number)
                break
        else:
            axes[len(groups)] = event.axis
            groups.append([number])
    return groups


def united_event(parts: Sequence[Event]) -> Event:
    """One event with the first part's karyotypes, and the pieces of all."""
    first = parts[0]
    strength = first.strength + sum(part.strength for part in parts[1:] if not part.shared(first))
    return replace(
        first, pieces=joined([piece for part in parts for piece in part.pieces]), strength=strength
    )


def _follows_from(event: Event, stronger: Sequence[Event]) -> bool:
    """Three arrangements in one place give three axes, of which any two imply the third."""
    axes = [o.axis for o in stronger if o.source == event.source and o.shared(event) > event.span / 4]
    if not axes:
        return False
    basis = np.transpose(axes)
    return float(np.square(basis @ np.linalg.lstsq(basis, event.axis)[0]).sum()) >= 0.9


def scattered_candidates(genome: Genome, background: Background, searched: np.ndarray) -> list[Candidate]:
    """Axes of the arms too small to search one by one, taken together. `searched` is (arms,) bool."""
    rows = ~searched[genome.arm_of(background.index)]
    index, values = background.index[rows], unit_rows(centred(background.calls[rows]))
    found = []
    for seed in component_seeds(values):
        r2 = np.square(values @ seed.axis)
        tags, _ = choose_tags(r2, index, len(seed.axis))
        arm = int(genome.arm_of(index[r2.argmax()]))
        found.append(Candidate(genome.whole(arm), seed.axis, index[tags], float(r2[tags].sum())))
    return found


def with_all_pieces(
    genome: Genome, background: Background, events: Sequence[Event], threads: int
) -> list[Event]:
    """Add the pieces that are too short to be found alone: on small scaffolds, or across an arm's end."""
    open_events = [number for number, event in enumerate(events) if event.source == "scan"]
    if not open_events or len(genome.arms) < 2:
        return list(events)
    axes = np.stack([events[number].axis for number in open_events], axis=1)
    levels = list(forked_map(lambda n: _tag_levels(genome, background, events[n]), open_events, threads))
    thresholds = np.array([threshold for threshold, _, _ in levels])
    needed = math.log(ODDS * len(genome.arms) * len(open_events))

    def screen(index: np.ndarray) -> list[tuple[int, Stretch]]:
        index, calls = genome.informative(index, len(index))
        r2 = squared_correlation(calls, axes)[0]
        is_tag = r2 >= thresholds
        arms, found = genome.arm_of(index), []
        for column in np.flatnonzero(is_tag.sum(0) >= 3):
            _, by_chance, density = levels[column]
            tagged, counts = np.unique(arms[is_tag[:, column]], return_counts=True)
            for arm in tagged[counts >= 3].tolist():
                here = np.flatnonzero(is_tag[:, column] & (arms == arm))
                position = genome.position_of(index[here])
                # On a short scaffold the tags need not be far apart, as the axis was not fitted to them.
                places = count_places(position, min(background.ld_decay, genome.whole(arm).span / 8))
                expected = by_chance * np.count_nonzero(arms == arm)
                unlikely = (
                    poisson_log_ratio(places, expected) > needed and places >= MIN_ENRICHMENT * expected
                )
                dense = _DENSITY_RANGE * len(here) / (here[-1] - here[0] + 1) >= density
                if places >= 3 and unlikely and dense and r2[here, column].max() >= 1.5 * thresholds[column]:
                    found.append((open_events[column], Stretch(arm, int(position[0]), int(position[-1]))))
        return found

    added, neighbours = [list[Stretch]() for _ in events], Neighbours(events)
    for hits in forked_map(screen, _screened_snps(genome), threads):
        for number, stretch in hits:
            piece = replace(events[number], pieces=(stretch,))
            # A stretch that was found with karyotypes of its own is another event.
            taken = any(o.shared(piece) and o.likeness(piece) > 0.25 for o in neighbours.of(piece))
            if not taken and not events[number].on_arm(stretch.arm):
                added[number].append(stretch)
    return [_with_pieces(event, more) for event, more in zip(events, added, strict=True)]


def _with_pieces(event: Event, more: Sequence[Stretch]) -> Event:
    first, *rest = joined([*event.pieces, *more])
    rest.sort(key=lambda piece: -piece.span)
    unlisted = tuple(piece.arm for piece in rest[MAX_PIECES - 1 :])
    return replace(event, pieces=(first, *rest[: MAX_PIECES - 1]), unlisted=unlisted)


def _tag_levels(genome: Genome, background: Background, event: Event) -> tuple[float, float, float]:
    """The r2 that makes a tag, and the share of SNPs that reach it by chance and inside the event."""
    axis = event.axis[:, None]
    peak = peak_r2(squared_correlation(genome.panel_calls(event.tags), axis)[0][:, 0])
    shuffled = event.axis[shuffled_samples(len(axis), genome.random())]
    null_r2 = squared_correlation(background.calls, shuffled)[0]
    threshold = tag_threshold(peak, len(axis), null_r2)
    inside = squared_correlation(genome.panel_calls(genome.spread(event.pieces[:1], 1024)), axis)[0]
    return threshold, chance_rate(null_r2, threshold), float(np.mean(inside >= threshold))


def _screened_snps(genome: Genome) -> list[np.ndarray]:
    """Chunks of SNPs that divide no arm. They hold all of a small arm, and a sample of a large one."""
    chunks, parts, size = [], [], 0
    for arm, first in zip(genome.arms, genome.offsets.tolist(), strict=False):
        if arm.snps <= 3 * _SCREENED_SNPS:
            rows = np.arange(arm.snps)
        else:
            end, middle = np.arange(_SCREENED_SNPS), arm.snps - 2 * _SCREENED_SNPS
            rows = np.r_[end, _SCREENED_SNPS + evenly(middle, _SCREENED_SNPS), _SCREENED_SNPS + middle + end]
        parts.append(first + rows)
        size += len(rows)
        if size >= 4 * _SCREENED_SNPS or arm is genome.arms[-1]:
            chunks.append(np.concatenate(parts))
            parts, size = [], 0
    return chunks
