"""The options of a run, each declared once.

The commands, the Python functions, summary.json and nextflow_schema.json all follow from `RunOptions`. This
module imports nothing numerical, so that `--help` stays instant.
"""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar

from armscan.core.errors import InputError

File = str | Path
# Where a stage takes a model, this word stands for the network that comes with armscan.
SHIPPED = "shipped"


@dataclass(frozen=True)
class Option:
    """How users give one option."""

    kind: type  # Path for a file that is read, or list for text that may be given several times
    metavar: str | None
    commands: str  # those that take it besides `run`, with spaces between. "part" stands for `ingest --part`
    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    above: float | None = None
    maximum: float | None = None
    flag: str = ""  # where it is not the option's name with dashes
    affects_results: bool = True  # only such options are recorded, and the workflow hands them to its stages

    def check(self, flag: str, value: Any) -> None:
        if self.kind is Path and (Path(value).is_dir() or not os.access(value, os.R_OK)):
            raise InputError(f"{flag}: {value} is not a file that can be read.")
        if self.choices and value not in self.choices:
            raise InputError(f"{flag} is {value!r}. Give one of: {', '.join(self.choices)}.")
        limits = {"from": self.minimum, "above": self.above, "up to": self.maximum}
        holds = {"from": float.__le__, "above": float.__lt__, "up to": float.__ge__}
        given = {word: limit for word, limit in limits.items() if limit is not None}
        if not all(holds[word](float(limit), value) is True for word, limit in given.items()):
            allowed = " ".join(f"{word} {limit:g}" for word, limit in given.items())
            raise InputError(f"{flag} is {value}. Give a number {allowed}.")


def _option(default: Any, *described: Any, **rules: Any) -> Any:
    return field(default=default, metadata={"option": Option(*described, **rules)})


_SCANNING = "train evaluate calibrate scan search"
_RANDOM = "demo inversions fit simulate train calibrate scan search simulate-dfe"
_THREADED = "ingest part inversions fit simulate train evaluate calibrate scan report genotype simulate-dfe"


@dataclass(frozen=True)
class RunOptions:
    """Values of the options, which are checked as soon as they are given."""

    samples: File | None = _option(
        None,
        Path,
        "FILE",
        "ingest part merge inversions",
        "Samples to use: columns `sample` and, optionally, `population`.",
    )
    arms: File | None = _option(
        None, Path, "BED", "ingest merge", "A BED file of named arms. Otherwise each contig is one."
    )
    mask: File | None = _option(None, Path, "BED", "ingest merge", "A BED file of stretches to leave out.")
    callable: File | None = _option(
        None, Path, "BED", "ingest merge", "A BED file of the only stretches to use."
    )
    ancestral: File | None = _option(
        None,
        Path,
        "FASTA",
        "ingest merge",
        "A FASTA of ancestral alleles. Otherwise INFO/AA, or folded frequencies.",
    )
    min_depth: int | None = _option(
        None, int, "N", "ingest part genotype", "Treat calls with fewer reads as missing.", minimum=0
    )
    min_gq: int | None = _option(
        None, int, "N", "ingest part genotype", "Treat calls with a lower GQ as missing.", minimum=0
    )
    max_missing: float | None = _option(
        None,
        float,
        "SHARE",
        "ingest part",
        "Leave out sites at which a larger share of the samples lack a call.",
        minimum=0,
        maximum=1,
    )
    genes: File | None = _option(
        None, Path, "GFF3/GTF", "report", "Name the genes of this GFF3 or GTF at each call."
    )
    genetic_map: File | None = _option(
        None, Path, "FILE", "fit", "Recombination rates: a HapMap or PLINK map."
    )
    model: File | None = _option(
        None, Path, "FILE.onnx", "check", "Scan with this model, not the shipped one."
    )
    train: bool = _option(False, bool, None, "check", "Train a network for this cohort. It needs PyTorch.")
    demography: File | None = _option(
        None, str, "FILE|NAME", "fit", "Simulate this Demes file or stdpopsim model, and fit no history."
    )
    only: str | None = _option(None, str, None, "check report", "Report one half.", ("sweeps", "inversions"))
    regions: Sequence[str] = _option(
        (), list, "CHROM:START-END", "inversions", "Also genotype this known inversion.", flag="--region"
    )
    traits: Sequence[str] = _option(
        (),
        list,
        "COLUMN",
        "inversions",
        "Test each inversion against this column of --samples.",
        flag="--trait",
    )
    fdr: float = _option(
        0.05, float, "SHARE", "report", "False discovery rate of the sweep calls.", above=0, maximum=1
    )
    network: str = _option(
        "wide",
        str,
        None,
        "check train",
        "The network to train. fast-nn is the paper's, and implies --train.",
        ("wide", "fast-nn"),
    )
    device: str = _option(
        "auto", str, None, f"check {_SCANNING}", "Where to train and scan.", ("auto", "cpu", "cuda")
    )
    seed: int = _option(1, int, "N", _RANDOM, "Random seed.", minimum=0)
    threads: int | None = _option(
        None, int, "N", _THREADED, "Cores to use. Otherwise all.", minimum=1, affects_results=False
    )
    workdir: File | None = _option(
        None, str, "DIR", "", "Keep each stage's folder here.", affects_results=False
    )
    # No option: `armscan genotype` needs the calls of records at which every sample is REF.
    reads_reference_calls: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if option.kind is list:
                object.__setattr__(self, name, [value] if isinstance(value, str) else list(value or ()))
            elif value is not None:
                option.check(flag_of(name), value)
        if self.traits and self.only == "sweeps":
            raise InputError(
                "--trait tests inversions, and --only sweeps leaves those out. Give one of the two."
            )
        if self.train and self.model is not None:
            raise InputError("--train makes a model, and --model gives one. Leave out one of the two.")

    @property
    def trains(self) -> bool:
        return self.model is None and (self.train or self.network == "fast-nn")

    def of(self, command: str) -> dict[str, Any]:
        """The keywords to hand to the function of one command."""
        return {name: getattr(self, name) for name in options_of(command)}

    def files(self, command: str) -> list[File]:
        """The files that one command is to read."""
        given = {name: value for name, value in self.of(command).items() if value is not None}
        return [value for name, value in given.items() if OPTIONS[name].kind is Path or name == "demography"]

    def recorded(self) -> dict[str, Any]:
        """The values for summary.json. A report gets shared, so files are named without their folders."""
        files = self.files("run")
        values = {name: value for name, value in self.of("run").items() if OPTIONS[name].affects_results}
        return {
            flag_of(name)[2:].replace("-", "_"): Path(value).name if value in files else value
            for name, value in values.items()
        }


OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in fields(RunOptions)}


def flag_of(name: str) -> str:
    return OPTIONS[name].flag or f"--{name.replace('_', '-')}"


def options_of(command: str) -> list[str]:
    return [name for name, option in OPTIONS.items() if command in ("run", *option.commands.split())]


def signature_with_options(
    function: Callable,
    command: str,
    annotate: Callable[[str], Any] = lambda name: RunOptions.__annotations__[name],
) -> inspect.Signature:
    """The signature of `function`, with a keyword for each option of `command` in place of `chosen`."""
    signature = inspect.signature(function)
    own = [parameter for name, parameter in signature.parameters.items() if name != "chosen"]
    added = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(RunOptions, name), annotation=annotate(name)
        )
        for name in options_of(command)
    ]
    return signature.replace(parameters=sorted(own + added, key=lambda parameter: parameter.kind))


def takes_options[Result](command: str) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Let a function take the options of `command` as keywords, and receive them checked as `chosen`."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        @wraps(function)
        def with_keywords(*arguments: Any, **keywords: Any) -> Result:
            given = {name: keywords.pop(name) for name in options_of(command) if name in keywords}
            return function(*arguments, chosen=RunOptions(**given), **keywords)

        with_keywords.__dict__["__signature__"] = signature_with_options(function, command)
        return with_keywords

    return decorate
