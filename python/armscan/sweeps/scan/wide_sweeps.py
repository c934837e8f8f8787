"""The shape of a sweep that is wider than the network sees.

The network sees about 2,000 SNPs at once. The core of a wider sweep then looks like a stretch that does not
recombine, and its score dips, which would leave a peak on each flank. Thinned SNPs show it as one hill.
"""

import numpy as np

from armscan.sweeps.fit.thinning import THINNING
from armscan.sweeps.network.model import ScoreTrack
from armscan.sweeps.scan.peaks import find_peaks

# Thinned SNPs show a hill better if its summit is higher with them by this much, in log odds.
_CLEARLY_HIGHER = 1.0


def with_wide_hills(track: ScoreTrack, thinned: ScoreTrack) -> ScoreTrack:
    """`track`, in which each hill that `thinned` shows better has that shape, and keeps its own height.

    The null knows only the heights of `track`: its regions are too short to be thinned.
    """
    wide, *described = (
        np.interp(track.snp, THINNING * thinned.snp, values)
        for values in (thinned.score, *thinned.descriptions)
    )
    score, descriptions = track.score.copy(), track.descriptions.copy()
    for peak in find_peaks(wide, 0.0, 0.0):
        hill = slice(peak.rise[0], peak.rise[1] + 1)
        height = track.score[hill].max()
        if 0 < height < peak.score - _CLEARLY_HIGHER:
            score[hill] = wide[hill] - (peak.score - height)
            descriptions[:, hill] = [values[hill] for values in described]
    return ScoreTrack(track.snp, score, descriptions)
