"""report.html, and the main figures as files."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from armscan.core.names import bases_text, counted
from armscan.core.tables import plain
from armscan.report.figures import quality as quality_figures
from armscan.report.figures.chart import FULL_WIDTH, Figure
from armscan.report.figures.colours import PALETTE
from armscan.report.figures.inversions import InversionFigures
from armscan.report.figures.overview import Overview
from armscan.report.figures.svg import sheet
from armscan.report.figures.sweeps import sweep_figures
from armscan.report.methods import methods_paragraph
from armscan.report.results import InversionRow, Results, SweepCall, number
from armscan.report.samples import SampleRow
from armscan.report.search_index import gene_index, sample_table
from armscan.report.summary import inversion_events, was_searched
from armscan.report.windows import TITLES

_TEMPLATES = Path(__file__).with_name("templates")
# With the genome's tracks, these keep the page under 10 MB. The tables beside it hold every call.
_MOST_ROWS = 1000
_SWEEP_BYTES, _INVERSION_BYTES, _MODEL_BYTES = 1_600_000, 1_000_000, 700_000
# The best calls of each kind also get files in figures/.
_FILED_CALLS = 10
_ROUND = 100


def write_page(results: Results, summary: dict[str, Any], samples: list[SampleRow], folder: Path) -> None:
    figures = folder / "figures"
    figures.mkdir()
    overview = Overview(results)
    for page, drawing in enumerate(overview.figures(), 1):
        drawing.save(figures / ("genome" if page == 1 else f"genome{page}"))
    sweeps = sorted(results.sweeps, key=lambda sweep: (sweep.p_value, -sweep.score))[:_MOST_ROWS]
    candidates = _by_importance(results.candidates)[:_MOST_ROWS] if results.has_inversions else []

    quality = quality_figures.missing_calls(results)
    if results.inversions:
        pca = quality_figures.genome_pca(results.inversions, results.inversion_facts["pca_variance"])
        for figure in pca:
            figure.drawing.save(figures / "pca")
        quality += pca
    trained = bool(summary["options"].get("train")) or summary["options"].get("network") == "fast-nn"
    models = ((scan.population, "", quality_figures.model_figures(scan, trained)) for scan in results.scans)
    listed = sample_table(results, samples, candidates)
    data = overview.page_data() | {"samples": listed, "genes": gene_index(results, overview.layout.names)}
    html = (
        _environment()
        .get_template("page.html")
        .render(
            palette=PALETTE,
            has_masks=bool(len(overview.masked) or summary["regions_not_scanned"]),
            results=results,
            summary=summary,
            sweeps=sweeps,
            samples=listed,
            noted=sum(bool(row.note) for row in samples),
            methods=methods_paragraph(summary),
            titles=TITLES,
            candidates=candidates,
            searched=was_searched(results),
            events=len(inversion_events(results)),
            details=_drawn(_sweeps(results, sweeps), _SWEEP_BYTES, figures)
            | _drawn(_inversions(results, candidates), _INVERSION_BYTES, figures),
            quality=_inline(quality),
            models=_drawn(models, _MODEL_BYTES, figures),
            data=_script_json(data),
        )
    )
    (folder / "report.html").write_text(html, encoding="utf-8")


def _by_importance(candidates: list[InversionRow]) -> list[InversionRow]:
    """Each event's first piece, and only then the others. Calls lead, the largest first."""
    ranked = sorted(candidates, key=lambda c: (not c.is_inversion, (c.start - c.end) * c.is_inversion))
    largest = {c.event: c for c in reversed(ranked)}
    return sorted(ranked, key=lambda c: largest[c.event] is not c)


def _sweeps(results: Results, sweeps: list[SweepCall]) -> Iterator[tuple[str, str, list[Figure]]]:
    """One population's track is in memory at a time, so the best calls are taken in rounds."""
    for first in range(0, len(sweeps), _ROUND):
        chosen, drawn = sweeps[first : first + _ROUND], dict[str, list[Figure]]()
        for scan in results.scans:
            if own := [sweep for sweep in chosen if sweep.population == scan.population]:
                track, frequencies = scan.track(), dict(np.load(scan.folder / "frequencies.npz"))
                drawn |= {s.id: sweep_figures(results, scan, s, track[s.chrom], frequencies) for s in own}
        for rank, sweep in enumerate(chosen, first):
            title = f"{sweep.id} in {sweep.population}: {_span(sweep)}"
            yield sweep.id, title if rank < _FILED_CALLS else "", drawn[sweep.id]


def _inversions(results: Results, candidates: list[InversionRow]) -> Iterator[tuple[str, str, list[Figure]]]:
    if results.inversions and candidates:
        figures = InversionFigures(results)
        saved = {kind: set[str]() for kind in ("inversion", "unresolved", "region")}
        for candidate in candidates:
            kind = "region" if candidate.row["region"] != "NA" else candidate.verdict
            filed = kind in saved and len(saved[kind]) < _FILED_CALLS and candidate.event not in saved[kind]
            if filed:
                saved[kind].add(candidate.event)
            title = f"{candidate.id}: {_span(candidate)} ({candidate.verdict})"
            yield candidate.id, title if filed else "", figures.of(candidate)


def _drawn(items: Iterator[tuple[str, str, list[Figure]]], budget: int, folder: Path) -> dict[str, Markup]:
    """The figures of each (key, title, figures) until the budget is spent. Those with a title are saved."""
    drawn = {}
    for key, title, figures in items:
        drawn[key] = _inline(figures)
        if title:
            sheet(title, [figure.drawing for figure in figures], FULL_WIDTH).save(folder / key)
        if (budget := budget - len(drawn[key])) < 0:
            break
    return drawn


def _inline(figures: list[Figure]) -> Markup:
    element = Markup('<figure style="width:{}px">{}<figcaption>{}</figcaption></figure>')
    return Markup().join(element.format(f.drawing.width, Markup(f.drawing.svg()), f.note) for f in figures)


def _script_json(document: Any) -> Markup:
    """JSON that no name can turn into the end of its script element."""
    return Markup(json.dumps(plain(document), separators=(",", ":")).replace("<", "\\u003c"))


def _span(call: SweepCall | InversionRow) -> str:
    return f"{call.chrom}:{call.start:,}-{call.end:,}"


def _rounded(value: float | str | None, pattern: str = ".2g") -> str:
    value = number(value) if isinstance(value, str) else value
    return "NA" if value is None or math.isnan(value) else format(value, f"z{pattern}")


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True)
    environment.filters.update(
        span=_span, bases=bases_text, rounded=_rounded, counted=counted, grouped="{:,}".format
    )
    environment.globals["source"] = lambda name: Markup((_TEMPLATES / name).read_text(encoding="utf-8"))
    return environment
