"""The report stage: the folders of the other stages in, the results folder out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armscan.errors import InputError
from armscan.genotypes.store import Store
from armscan.outputs import output_directory
from armscan.report import exports
from armscan.report.genes import Annotation, read_genes
from armscan.report.page import write_page
from armscan.report.results import load_results
from armscan.report.summary import summarise
from armscan.tables import write_json

RESULT_FILES = (
    *("sweeps.tsv", "sweeps.bed", "inversions.tsv", "karyotypes.tsv", "inversions.bed"),
    *("call_genes.tsv", "summary.json", "report.html"),
    *("figures/genome.svg", "figures/genome.png", "figures/pca.svg", "figures/pca.png"),
    "inversions/inversions.json",
)


def check_options(fdr: float, only: str | None) -> None:
    if not 0 < fdr <= 1:
        raise InputError(f"--fdr is {fdr}. Give a share above 0 and up to 1, such as 0.05.")
    if only not in (None, "sweeps", "inversions"):
        raise InputError(f"--only is {only!r}. Give sweeps or inversions, or leave it out for both.")


def report(
    store: Store | str | Path,
    outdir: str | Path,
    *,
    inversions: str | Path | None = None,
    fit: str | Path | None = None,
    scans: Sequence[str | Path] = (),
    genes: str | Path | Annotation | None = None,
    fdr: float = 0.05,
    only: str | None = None,
    options: dict[str, Any] | None = None,
    keep: str | Path | None = None,
) -> Path:
    """Write the tables, tracks, figures and report.html to `outdir`, and return it.

    Sweeps are the scans' regions with a q-value of at most `fdr`. `only` reports "sweeps" or "inversions"
    alone, and `options` are recorded in summary.json. `keep` is a model in `outdir` that must stay as it is.
    """
    check_options(fdr, only)
    store = Store.open(store)
    results = load_results(
        store,
        None if inversions is None else Path(inversions),
        None if fit is None else Path(fit),
        [Path(folder) for folder in scans],
        genes if genes is None or isinstance(genes, Annotation) else read_genes(genes, store),
        fdr,
        only,
    )
    inputs = [store, inversions, fit, *scans, None if isinstance(genes, Annotation) else genes]
    with output_directory(outdir, RESULT_FILES, inputs, keep) as folder:
        if results.has_sweeps:
            exports.write_sweeps(results, folder)
        if results.has_inversions and results.inversions:
            exports.write_inversions(results, results.inversions, folder)
        if results.annotation:
            exports.write_genes(results, folder)
        summary = summarise(results, options or {})
        write_json(folder / "summary.json", summary)
        write_page(results, summary, folder)
    return Path(outdir)
