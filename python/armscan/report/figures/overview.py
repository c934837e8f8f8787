"""The whole genome on one axis: its tracks, as a figure and as data for the page's zoomable plot."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from armscan.report.figures import colours, svg
from armscan.report.figures.chart import FULL_WIDTH, Axis, Chart, averaged, axis, keys, position_axis, thinned
from armscan.report.figures.inversions import associations
from armscan.report.figures.svg import Drawing, sheet, shortened, text_width
from armscan.report.results import Results, Scan
from armscan.report.windows import TITLES

# These keep the page under 10 MB: a point takes 8 bytes, and a stretch 11.
_SCORE_POINTS, _STATISTIC_POINTS, _ASSOCIATION_POINTS, _STRETCHES = 160_000, 100_000, 20_000, 15_000
_DENSITY_BINS, _BIN_SNPS = 3000, 10
# Points go to the page as whole numbers in these ranges.
_X_STEPS, _Y_STEPS = 2**32 - 1, 2**16 - 1
_FIGURE_TRACKS = 12
_NONE = np.empty((0, 2))


class ContigLayout:
    """Contigs end to end, each from the start of its first scanned arm to the end of its last."""

    def __init__(self, results: Results) -> None:
        extents: dict[str, tuple[int, int]] = {}
        pieces = [(arm.chrom, arm.start, arm.end) for batch in results.store.batches for arm in batch]
        for chrom, start, end in pieces + [(c.chrom, c.start, c.end) for c in results.candidates]:
            low, high = extents.get(chrom, (start, end))
            extents[chrom] = min(low, start), max(high, end)
        self.names = list(extents)
        self.index = {name: index for index, name in enumerate(extents)}
        self.starts, self.ends = np.array(list(extents.values())).T
        lengths = self.ends - self.starts + 1
        self.gap = int(lengths.sum() * min(0.004, 0.05 / len(lengths)))
        self.offsets = np.cumsum(lengths + self.gap) - lengths - self.gap
        self.length = int(self.offsets[-1] + lengths[-1])

    def place(self, chrom: str, positions: Any) -> np.ndarray:
        k = self.index[chrom]
        return np.clip(positions, self.starts[k], self.ends[k]) - self.starts[k] + self.offsets[k]

    def stretches(self, rows: list[tuple[str, int, int]]) -> np.ndarray:
        """(rows, 2) places of (contig, start, end) rows."""
        placed = [self.place(chrom, (start, end)) for chrom, start, end in rows if chrom in self.index]
        return np.array(placed).reshape(-1, 2)


@dataclass(frozen=True)
class Track:
    title: str
    y: Axis
    x: np.ndarray  # rising places on the layout
    values: np.ndarray
    called: np.ndarray  # (calls, 2) places of the stretches whose points stand out
    colour: str  # of those points
    skipped: np.ndarray  # (stretches, 2) places that were masked or not scanned
    threshold: float = np.nan
    bar_width: float = 0  # in places; 0 draws dots
    kind: str = ""  # the page shows or hides the tracks of one kind together
    population: str | None = None


class Overview:
    def __init__(self, results: Results) -> None:
        self.results, self.layout = results, ContigLayout(results)
        self.masked = self._masked()
        self.tracks = _on_one_scale([self._scores(scan) for scan in results.scans])
        if results.has_inversions and results.candidates:
            self.tracks.append(self._associations())
        self.tracks.append(self._density())

    def _masked(self) -> np.ndarray:
        store = self.results.store
        excluded = ((chrom, store.excluded(chrom)) for chrom in self.layout.names if store.has_exclusions)
        return _longest(
            np.concatenate([_NONE, *(self.layout.place(c, rows) for c, rows in excluded if len(rows))])
        )

    def _scores(self, scan: Scan) -> Track:
        layout, track = self.layout, scan.track()
        pieces = [
            (layout.place(chrom, (t["start"] + t["end"]) // 2), t["score"]) for chrom, t in track.items()
        ]
        x, values = _joined(pieces, _SCORE_POINTS // len(self.results.scans))
        sweeps = [sweep for sweep in self.results.sweeps if sweep.population == scan.population]
        peaks = [(layout.place(sweep.chrom, [sweep.peak]), np.array([sweep.score])) for sweep in sweeps]
        x, values = _joined([(x, values), *peaks], len(x) + len(peaks))
        skipped = layout.stretches(
            [(s["chrom"], s["start"], s["end"]) for s in scan.facts.get("not_scanned", [])]
        )
        return Track(
            title=f"Sweep score: {scan.population}",
            y=axis("Log odds", values, scan.threshold, ticks=5),
            x=x,
            values=values,
            called=layout.stretches([(sweep.chrom, sweep.start, sweep.end) for sweep in sweeps]),
            colour=colours.VERMILION,
            skipped=_longest(skipped, _STRETCHES // len(self.results.scans)),
            threshold=scan.threshold,
            kind="Sweep score",
            population=scan.population,
        )

    def _statistics(self) -> Iterator[Track]:
        windows, layout = self.results.windows, self.layout
        middle = (windows.found.start + windows.found.end) // 2
        x = np.concatenate([layout.place(chrom, middle[own]) for chrom, own in windows.chroms.items()])
        # A sliver at an arm's end has so few SNPs that its values would set the scale.
        bases = windows.found.end - windows.found.start + 1
        whole = 4 * bases >= np.median(bases)
        most = _STATISTIC_POINTS // max(len(windows.statistics) * len(windows.populations), 1)
        for statistic in windows.statistics:
            title, tracks = TITLES[statistic], []
            label, factor = ("Differences per kb", 1000) if statistic == "pi" else ("", 1)
            for population in windows.populations:
                places, values = averaged(
                    x[whole], factor * windows.values(population, statistic)[whole], most
                )
                called = [
                    (s.chrom, s.start, s.end) for s in self.results.sweeps if s.population == population
                ]
                own = (
                    axis(label, values, 0),
                    places,
                    values,
                    layout.stretches(called),
                    colours.VERMILION,
                    _NONE,
                )
                tracks.append(Track(f"{title}: {population}", *own, kind=title, population=population))
            yield from _on_one_scale(tracks)

    def _arms(self) -> list[tuple[Any, ...]]:
        """The name and the places of each arm that --arms named."""
        arms = [arm for batch in self.results.store.batches for arm in batch if arm.name != arm.chrom]
        return [(arm.name, *self.layout.place(arm.chrom, [arm.start, arm.end]).tolist()) for arm in arms]

    def _associations(self) -> Track:
        folder, candidates = self.results.inversions, self.results.candidates
        assert folder is not None
        pieces, bases = [], sum(c.end - c.start + 1 for c in candidates)
        for candidate in candidates:
            position, r2 = associations(folder, candidate)
            shown = thinned(r2, max(20, _ASSOCIATION_POINTS * (candidate.end - candidate.start) // bases))
            pieces.append((self.layout.place(candidate.chrom, position[shown]), r2[shown]))
        called = self.layout.stretches([(c.chrom, c.start, c.end) for c in candidates if c.is_inversion])
        x, values = _joined(pieces, 2 * _ASSOCIATION_POINTS)
        title = "Association with the karyotype, around each candidate inversion"
        return Track(
            title, axis("r²", 0, 1, ticks=3), x, values, called, colours.BLUE, _NONE, kind="Association"
        )

    def _density(self) -> Track:
        """Bins start again on each contig, so that none spans two."""
        layout, store = self.layout, self.results.store
        bins = int(np.clip(store.snps // _BIN_SNPS, 20, _DENSITY_BINS))
        lengths = layout.ends - layout.starts + 1
        counts = np.maximum(1, np.rint(lengths * bins / lengths.sum())).astype(int)
        firsts, widths = np.cumsum(counts) - counts, lengths / counts
        contig_of = np.array([layout.index.get(arm.chrom, -1) for arm in store.arms])
        snps = np.zeros(counts.sum())
        for arms, positions in store.positions():
            k = contig_of[arms]
            shown = (k >= 0) & (positions >= layout.starts[k]) & (positions <= layout.ends[k])
            k, positions = k[shown], positions[shown]
            snps += np.bincount(
                firsts[k] + ((positions - layout.starts[k]) / widths[k]).astype(int), minlength=len(snps)
            )
        k = np.repeat(np.arange(len(counts)), counts)
        x = layout.offsets[k] + (np.arange(len(k)) - firsts[k] + 0.5) * widths[k]
        unit, name = (1e3, "kb") if snps.sum() / lengths.sum() > 1e-3 else (1e6, "Mb")
        x, values = _joined([(x, unit * snps / widths[k])], 2 * _DENSITY_BINS)
        return Track(
            "SNP density",
            axis(f"SNPs per {name}", values, 0, ticks=4),
            x,
            values,
            _NONE,
            "",
            _NONE,
            bar_width=widths.mean(),
            kind="SNP density",
        )

    def _bands(self, inversions: bool) -> np.ndarray:
        """Structure is no place in the genome, and its band would cover the others."""
        local = (c for c in self.results.candidates if c.verdict != "structure")
        return self.layout.stretches(
            [(c.chrom, c.start, c.end) for c in local if c.is_inversion == inversions]
        )

    def figures(self) -> list[Drawing]:
        """One figure, or several where there are many populations."""
        groups = [
            self.tracks[first : first + _FIGURE_TRACKS]
            for first in range(0, len(self.tracks), _FIGURE_TRACKS)
        ]
        x = self._axis()
        return [
            sheet(
                "Along the genome",
                [self._chart(track, x, track is group[0], track is group[-1]) for track in group],
                FULL_WIDTH,
            )
            for group in groups
        ]

    def _axis(self) -> Axis:
        layout = self.layout
        if len(layout.names) == 1:
            x = position_axis(layout.names[0], layout.starts[0], layout.ends[0], 12)
            return Axis(x.label, 0, layout.length, [(at - layout.starts[0], text) for at, text in x.ticks])
        ticks, free = [], -np.inf
        for name, middle in zip(
            layout.names, layout.offsets + (layout.ends - layout.starts) / 2, strict=True
        ):
            half = (text_width(name := shortened(name, 16)) / 2 + 3) * layout.length / FULL_WIDTH
            if middle - half >= free:
                ticks.append((middle, name))
                free = middle + half
        return Axis(f"{len(layout.names):,} contigs", 0, layout.length, ticks)

    def _chart(self, track: Track, x: Axis, first: bool, last: bool) -> Drawing:
        bands = [
            ("Masked or not scanned", colours.MASK_BAND, np.concatenate([self.masked, track.skipped])),
            ("Inversion", colours.INVERSION_BAND, self._bands(True)),
            ("Other candidate", colours.CANDIDATE_BAND, self._bands(False)),
        ]
        legend = [(name, colour, True) for name, colour, rows in bands if len(rows)] if first else []
        if np.isfinite(track.threshold) and first:
            legend += keys(("Called sweep; the dashed line is its threshold", colours.VERMILION))
        elif track.kind == "Association" and len(track.called):
            legend += keys(("SNP inside a called inversion", colours.BLUE))
        x = x if last else replace(x, label="", ticks=[])
        chart = Chart(track.title, x, track.y, width=FULL_WIDTH, height=(180 if last else 140), legend=legend)
        for _, colour, rows in bands:
            wide = np.diff(rows).ravel() > self.layout.length / FULL_WIDTH / 4
            rows = rows[wide | (colour != colours.MASK_BAND)]
            chart.bands(rows[:, 0], rows[:, 1], colour)
        odd = np.searchsorted(self.layout.offsets, track.x, "right") % 2 == 1
        called = np.zeros(len(track.x), bool)
        for start, end in track.called:
            called[np.searchsorted(track.x, start) : np.searchsorted(track.x, end, "right")] = True
        for colour, shown in (
            (colours.GREY, odd & ~called),
            (colours.LIGHT_GREY, ~odd & ~called),
            (track.colour, called),
        ):
            places, values, half = track.x[shown], track.values[shown], track.bar_width / 2
            if half:
                chart.boxes(places - half, places + half, 0, values, colour)
            else:
                chart.dots(places, values, colour, 1.3 if len(track.x) > 2000 else 2)
        if np.isfinite(track.threshold):
            chart.level(track.threshold, colours.VERMILION)
        for name, start, end in self._arms():
            chart.mark(start, colours.LIGHT_GREY)
            if last and text_width(name := shortened(name, 16)) < np.ptp(chart.across([start, end])):
                chart.add(svg.text(float(chart.across(start)) + 4, chart.top + 10, name, colour=colours.INK))
        return chart.drawing

    def page_data(self) -> dict[str, Any]:
        layout = self.layout
        unit, scans = max(1, layout.length / _X_STEPS), len(self.results.scans)
        tracks = [*self.tracks[:scans], *self._statistics(), *self.tracks[scans:]]

        def places(x: np.ndarray) -> str:
            return base64.b64encode((x / unit).astype("<u4").tobytes()).decode()

        def heights(track: Track) -> str:
            shares = (track.values - track.y.low) / (track.y.high - track.y.low)
            return base64.b64encode(np.rint(shares * _Y_STEPS).astype("<u2").tobytes()).decode()

        return {
            "length": layout.length,
            "unit": unit,
            "gap": layout.gap,
            "contigs": {"names": layout.names, "starts": layout.starts, "ends": layout.ends},
            "arms": self._arms(),
            "masked": places(self.masked),
            "inversions": places(self._bands(True)),
            "candidates": places(self._bands(False)),
            "tracks": [
                {
                    **{"title": track.title, "colour": track.colour, "threshold": track.threshold},
                    **{"kind": track.kind, "population": track.population},
                    **{
                        "label": track.y.label,
                        "low": track.y.low,
                        "high": track.y.high,
                        "ticks": track.y.ticks,
                    },
                    **{"bar": track.bar_width, "x": places(track.x), "y": heights(track)},
                    **{"called": places(track.called), "skipped": places(track.skipped)},
                }
                for track in tracks
            ],
        }


def _on_one_scale(tracks: list[Track]) -> list[Track]:
    """Populations can be compared only if their tracks share an axis."""
    if not tracks:
        return []
    y = axis(
        tracks[0].y.label,
        *(track.values for track in tracks),
        [track.threshold for track in tracks],
        0,
        ticks=4,
    )
    return [replace(track, y=y) for track in tracks]


def _joined(pieces: list[tuple[np.ndarray, np.ndarray]], most: int) -> tuple[np.ndarray, np.ndarray]:
    """The pieces' points in order, thinned to about `most`."""
    x, values = (np.concatenate([np.empty(0), *(piece[k] for piece in pieces)]) for k in range(2))
    order = np.argsort(x, kind="stable")
    order = order[np.isfinite(values[order])]
    order = order[thinned(values[order], most)]
    return x[order], values[order]


def _longest(stretches: np.ndarray, most: int = _STRETCHES) -> np.ndarray:
    lengths = stretches[:, 1] - stretches[:, 0]
    return stretches[np.sort(np.argsort(-lengths, kind="stable")[: min(most, int((lengths > 0).sum()))])]
