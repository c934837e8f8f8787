"""The report stage: the folders of the other stages in, the results folder out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.tables import write_json
from armscan.formats.side_files.genes import Annotation, read_genes
from armscan.report import exports
from armscan.report.page import write_page
from armscan.report.results import load_results
from armscan.report.samples import sample_rows, write_samples
from armscan.report.summary import summarise
from armscan.store.reading import Store

RESULT_FILES = (
    *(
        "sweeps.tsv",
        "sweep_candidates.tsv",
        "sweeps.bed",
        "inversions.tsv",
        "karyotypes.tsv",
        "inversions.bed",
    ),
    *("call_genes.tsv", "samples.tsv", "windows.tsv.gz", "summary.json", "report.html"),
    *("figures/genome.svg", "figures/genome.png", "figures/pca.svg", "figures/pca.png"),
    "inversions/inversions.json",
)


@takes_options("report")
def write_report(
    store: Store | File,
    outdir: File,
    *,
    inversions: File | None = None,
    fit: File | None = None,
    scans: Sequence[File] = (),
    options: dict[str, Any] | None = None,
    annotation: Annotation | None = None,
    keep: File | None = None,
    chosen: RunOptions,
) -> Path:
    """Write the tables, tracks, figures and report.html to `outdir`, and return it.

    `options` are recorded in summary.json. `annotation` stands for `genes` where those were read already, and
    `keep` is a model in `outdir` that must stay as it is.
    """
    store = Store.open(store)
    if chosen.genes and not annotation:
        annotation = read_genes(chosen.genes, store)
    searched, fitted = (None if folder is None else Path(folder) for folder in (inversions, fit))
    results = load_results(
        store, searched, fitted, list(map(Path, scans)), annotation, chosen.fdr, chosen.only, chosen.threads
    )
    inputs = [store, inversions, fit, *scans, chosen.genes]
    with output_directory(outdir, RESULT_FILES, inputs, keep) as folder:
        if results.has_sweeps:
            exports.write_sweeps(results, folder)
        if results.has_inversions and results.inversions:
            exports.write_inversions(results, results.inversions, folder)
        if results.annotation:
            exports.write_genes(results, folder)
        results.windows.write(folder / "windows.tsv.gz")
        summary = summarise(results, options or {})
        write_json(folder / "summary.json", summary)
        samples = sample_rows(results)
        write_samples(samples, folder)
        write_page(results, summary, samples, folder)
    return Path(outdir)
