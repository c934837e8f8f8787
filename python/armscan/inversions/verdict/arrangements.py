"""Which arrangement each row counts, and the karyotypes of places that have three arrangements or more."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.events import Event
from armscan.inversions.genotyping.karyotypes import GENE_FLUX, Karyotypes
from armscan.inversions.statistics.tags import regress
from armscan.inversions.verdict.judging import Finding

# Beside a call, an event that is likelier than this to be an inversion counts as a further arrangement.
_LIKELY = 0.5


@dataclass(frozen=True)
class Arrangements:
    """One event's view of its place. Arrangements are lettered from A, which is the most like the
    reference.
    """

    karyotypes: Karyotypes  # copies of the counted arrangements together
    counts_rarer: bool
    counted: str  # their letters
    copies: np.ndarray  # (arrangements, samples); -1 for a sample that is undecided
    place: int  # the number of the first finding that has these arrangements

    def letters(self) -> list[str | None]:
        """Each sample's arrangements, as in A/C."""
        kinds, kind = np.unique(self.copies, axis=1, return_inverse=True)
        written = [
            "".join(map(str.__mul__, ascii_uppercase, copies, strict=False)) for copies in kinds.T.tolist()
        ]
        return ["/".join(written[number]) or None for number in kind.ravel().tolist()]


def arrange(genome: Genome, findings: Sequence[Finding]) -> list[Arrangements]:
    """For each of the findings, in which calls come first."""
    events = [finding.examined.event for finding in findings]
    places: list[list[int]] = []
    for number, event in enumerate(events):
        for place in places if findings[number].probability > _LIKELY else ():
            if findings[place[0]].verdict == "inversion" and _joins(
                [events[other] for other in place], event
            ):
                place.append(number)
                break
        else:
            places.append([number])
    arranged = {}
    for place in places:
        copies, carries = _decomposed([events[number].karyotypes for number in place])
        counts_rarer = np.array([_rarer_has_alt(genome, events[number]) for number in place])
        counted = carries == counts_rarer
        order = np.lexsort([*counted.T, counted.sum(1)])
        copies = np.where((copies >= 0).all(0), copies[order], -1)
        for number, rarer, column in zip(place, counts_rarer.tolist(), counted[order].T, strict=True):
            own, letters = events[number].karyotypes, [ascii_uppercase[k] for k in np.flatnonzero(column)]
            arranged[number] = Arrangements(
                own if rarer else own.mirrored(), rarer, ",".join(letters), copies, place[0]
            )
    return [arranged[number] for number in range(len(findings))]


def _rarer_has_alt(genome: Genome, event: Event) -> bool:
    """Whether the best tags are mostly ALT in the rarer arrangement. No cohort's frequencies change which
    is.
    """
    if event.source == "missing":
        return True
    fit = regress(genome.calls(event.tags), event.karyotypes.share)
    return bool(np.sign(fit.slope) @ fit.r2**4 >= 0)


def _joins(place: Sequence[Event], event: Event) -> bool:
    """Whether an event lies in this place, and next to no sample contradicts its being one more
    arrangement.
    """
    if not any(event.shared(other) > min(event.span, other.span) / 2 for other in place):
        return False
    karyotypes = [each.karyotypes for each in (*place, event)]
    decided = np.all([each.copies >= 0 for each in karyotypes], axis=0)
    contradictions = int(np.count_nonzero((_decomposed(karyotypes)[0] < 0).any(0) & decided))
    return len(karyotypes) < len(ascii_uppercase) and contradictions <= GENE_FLUX * min(
        k.carriers for k in karyotypes
    )


def _decomposed(karyotypes: Sequence[Karyotypes]) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's copies of each arrangement, and whether each arrangement has each event's rarer
    haplotype.

    Those are (events + 1, samples) and (events + 1, events). Arrangements do not recombine, so they form a
    tree: one event's carriers are among another's, or apart from them. Copies are negative where a sample is
    undecided, or fits no such tree.
    """
    counts = np.array([karyotypes[0].ploidy, *(each.copies for each in karyotypes)])
    decided = (counts >= 0).all(0)
    copies, carries = counts.copy(), np.eye(len(counts), dtype=bool)
    order = np.argsort(-counts[:, decided].sum(1), kind="stable")
    for rank, node in enumerate(order[1:], 1):
        exceeds = (counts[node] > counts[order[:rank]])[:, decided].sum(1)
        parent = order[np.flatnonzero(exceeds <= GENE_FLUX * np.count_nonzero(counts[node] > 0))[-1]]
        copies[parent] -= counts[node]
        carries[node] |= carries[parent]
    return np.where(decided, copies, -1), carries[:, 1:]
