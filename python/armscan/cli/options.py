"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option


def folder_argument(metavar: str, text: str) -> Any:
    return Argument(metavar=metavar, help=text, exists=True, file_okay=False)


def folder_option(text: str, *names: str) -> Any:
    return Option(*names, metavar="DIR", help=text, exists=True, file_okay=False)


Inputs = Annotated[list[Path], Argument(metavar="VCF", help="VCF (plain, gzip or bgzip) or BCF files.")]
Store = Annotated[Path, folder_argument("STORE", "Folder from `armscan ingest`.")]
Outdir = Annotated[
    Path, Option(metavar="DIR", help="Folder to write. Only armscan's own files are replaced.")
]

Samples = Annotated[
    Path | None,
    Option(metavar="FILE", help="Samples to use: columns `sample` and, optionally, `population`."),
]
Arms = Annotated[
    Path | None, Option(metavar="BED", help="Named chromosome arms. Otherwise each contig is an arm.")
]
Mask = Annotated[Path | None, Option(metavar="BED", help="Stretches to leave out.")]
Callable = Annotated[Path | None, Option(metavar="BED", help="The only stretches to use.")]
Ancestral = Annotated[
    Path | None, Option(metavar="FASTA", help="Ancestral alleles. Otherwise INFO/AA, or folded frequencies.")
]
Genes = Annotated[Path | None, Option(metavar="GFF3/GTF", help="Name the genes at each call.")]
GeneticMap = Annotated[
    Path | None, Option(metavar="FILE", help="Local recombination rates: a HapMap or PLINK map.")
]
Model = Annotated[Path | None, Option(metavar="FILE.onnx", help="Scan with this model and skip training.")]
Inversions = Annotated[Path | None, folder_option("Folder from `armscan inversions`.")]
Fit = Annotated[Path | None, folder_option("Folder from `armscan fit`.")]

Demography = Annotated[
    str | None,
    Option(metavar="FILE|NAME", help="Simulate this Demes file or stdpopsim model, and fit no history."),
]
Only = Annotated[Literal["sweeps", "inversions"] | None, Option(help="Report one half.")]
Regions = Annotated[
    list[str] | None,
    Option("--region", metavar="CHROM:START-END", help="Also genotype this known inversion. Repeatable."),
]
Fdr = Annotated[float, Option(metavar="SHARE", help="False discovery rate of the sweep calls.")]
Network = Annotated[Literal["wide", "fast-nn"], Option(help="The network to train; fast-nn is the paper's.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train and scan.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="Random seed.")]
Threads = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use.  [default: all]")]
