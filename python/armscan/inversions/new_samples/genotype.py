"""`armscan genotype`: an earlier run's inversions in new samples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.names import in_natural_order
from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.tables import write_table
from armscan.formats.reader import GenotypeFile
from armscan.formats.registry import open_genotypes
from armscan.inversions.genotyping.karyotypes import MIN_CONFIDENCE
from armscan.inversions.new_samples.key import Key, read_keys
from armscan.inversions.new_samples.tag_calls import Site, calls_at
from armscan.store.calls import alt_copies

_COLUMNS = ("inversion", "sample", "karyotype", "confidence", "tags_called", "reason")
FEWEST_TAGS = 3


@takes_options("genotype")
def genotype(results: File, inputs: File | Sequence[File], outdir: File, *, chosen: RunOptions) -> Path:
    """Write karyotypes.tsv for the samples in `inputs`, from the tags in an earlier run's `results`.

    The files may hold different samples, or different parts of the genome. Returns `outdir`.
    """
    keys, files = read_keys(Path(results)), open_genotypes(inputs)
    if not keys:
        raise InputError(f"{results} holds no inversion, and no unresolved row, that could be genotyped.")
    # The results of a run have a file of this name too, and must not pass for an earlier output of this
    # command.
    if Path(outdir, "inversions.tsv").exists():
        raise InputError(f"{outdir} holds the results of another armscan command. Choose another --outdir.")
    samples = in_natural_order({name for file in files for name in file.samples})
    with output_directory(outdir, ["karyotypes.tsv"], [results, *(file.path for file in files)]) as folder:
        calls, doubted = _read(files, samples, keys, chosen)
        rows = (
            row for key, *own in zip(keys, calls, doubted, strict=True) for row in _rows(key, samples, *own)
        )
        write_table(folder / "karyotypes.tsv", _COLUMNS, rows)
    return Path(outdir)


def _read(
    files: Sequence[GenotypeFile], samples: list[str], keys: Sequence[Key], chosen: RunOptions
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each key: the calls at its tags, and which of those are there only because they are variants."""
    sites: list[Site] = [site for key in keys for site in key.sites]
    calls, doubted = (
        np.zeros((len(sites), len(samples)), np.uint8),
        np.zeros((len(sites), len(samples)), bool),
    )
    column = {name: number for number, name in enumerate(samples)}
    for file in files:
        found, columns = calls_at(file, sites, chosen), [column[name] for name in file.samples]
        carries = alt_copies(found.calls) > 0
        calls[:, columns] = np.where(found.calls, found.calls, calls[:, columns])
        doubted[:, columns] |= found.only_variants & carries & (carries.sum(1, keepdims=True) == 1)
    edges = np.cumsum([len(key.sites) for key in keys])[:-1]
    by_key = np.split(calls, edges)
    for key, own in zip(keys, by_key, strict=True):
        # Markers of a linkage map may share a position, and then cannot be told apart.
        repeats = Counter(key.sites)
        own[[repeats[site] > 1 for site in key.sites]] = 0
    return by_key, np.split(doubted, edges)


def _rows(
    key: Key, samples: list[str], calls: np.ndarray, doubted: np.ndarray
) -> Iterator[tuple[object, ...]]:
    # A file of variants alone lacks the tags at which a sample is REF. If it lacks most, the rest would
    # mislead.
    biased = doubted & (key.r2 @ (calls > 0) < key.r2.sum() / 2)
    calls = np.where(biased, np.uint8(0), calls)
    chances, tags = key.read(calls)[0], np.count_nonzero(calls, axis=0).tolist()
    for number, name in enumerate(samples):
        copies, confidence = int(chances[number].argmax()), round(float(chances[number].max()), 4)
        if tags[number] >= min(FEWEST_TAGS, len(calls)):
            reason = None if confidence >= MIN_CONFIDENCE else "its tags are too few or disagree"
            yield key.inversion, name, None if reason else copies, confidence, tags[number], reason
            continue
        reason = f"{tags[number]} of {len(calls)} tags are called"
        if biased[:, number].any():
            reason = "its file lists only variants and lacks most tags; call it at the tags, or give a gVCF"
        elif not calls.any():
            reason = "no tag is in the files with the same contig, position and alleles; check the assembly"
        yield key.inversion, name, None, None, tags[number], reason
