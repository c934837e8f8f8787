"""Regions of a stdpopsim model, with and without a distribution of fitness effects (DFE), through SLiM."""

import difflib
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msprime
import numpy as np
import stdpopsim
from numpy.random import Generator

from armscan.core.errors import InputError
from armscan.core.intervals import union
from armscan.formats.side_files.bed import read_bed
from armscan.simulation.demography import catalogue_model
from armscan.simulation.prior import SimulatedRegion
from armscan.sweeps.training.trees import region_of

CLASSES = ("neutral", "selected")
# In units of N generations. Selected variation settles well within this, and the coalescent supplies the
# older part of the trees.
BURN_IN = 2.0


@dataclass(frozen=True)
class Catalogued:
    """One population of a catalogue model, on one chromosome."""

    species: Any
    model: Any
    deme: str
    dfe: Any
    individuals: int
    length: int  # bases of a region
    scaling: float  # SLiM's sizes and times are divided by this, and its rates multiplied
    recombination: msprime.RateMap  # of the chromosome
    targets: np.ndarray  # (stretches, 2) where the DFE acts: 0-based, half-open, sorted, apart

    def draw(self, selected: bool, rng: Generator) -> SimulatedRegion:
        """A region around a random target base. SLiM makes both classes, so only the DFE tells them apart."""
        left = self._place(rng)
        contig = self.species.get_contig(length=self.length, mutation_rate=self.model.mutation_rate)
        contig.recombination_map = self.recombination.slice(left, left + self.length, trim=True)
        if selected:
            inside = np.clip(self.targets - left, 0, self.length)
            contig.add_dfe(inside[inside[:, 0] < inside[:, 1]], self.dfe)
        try:
            trees = stdpopsim.get_engine("slim").simulate(
                self.model,
                contig,
                {self.deme: self.individuals},
                seed=int(rng.integers(1, 2**31)),
                slim_scaling_factor=self.scaling,
                slim_burn_in=BURN_IN,
            )
        except stdpopsim.SLiMException as error:
            cause = " ".join(str(error).split())
            raise InputError(
                f"SLiM stopped: {cause} Try a lower --scaling, or fewer --individuals."
            ) from error
        return region_of(trees)

    def _place(self, rng: Generator) -> int:
        sizes = np.diff(self.targets)[:, 0]
        centre = rng.integers(*self.targets[rng.choice(len(sizes), p=sizes / sizes.sum())])
        first, last = _mapped(self.recombination)
        return int(np.clip(centre - self.length // 2, first, last - self.length))


def catalogued(
    name: str,
    *,
    dfe: str,
    chromosome: str | None,
    genetic_map: str | Path | None,
    annotation: str | Path | None,
    individuals: int,
    length: int,
    scaling: float,
) -> Catalogued:
    """Look up MODEL[:DEME] and the rest. A map or an annotation is a local file, or a catalogue name."""
    if not shutil.which(stdpopsim.get_engine("slim").slim_path()):
        raise InputError("This needs the program SLiM on PATH, or in $SLIM. It is conda-forge's `slim`.")
    if min(individuals, length, scaling) < 1:
        raise InputError("--individuals, --length and --scaling must each be 1 or more.")
    model_name, _, deme = name.partition(":")
    species, model = catalogue_model(model_name)
    demes = [population for population in model.populations if population.allow_samples]
    deme = _pick(demes, deme or (demes[0].name if len(demes) == 1 else ""), "deme of MODEL:DEME", "name").name
    chromosomes = species.genome.chromosomes
    chosen = (
        _pick(chromosomes, chromosome.removeprefix("chr"), "--chromosome") if chromosome else chromosomes[0]
    )
    effects = _pick(species.dfes, dfe, "--dfe")
    recombination = _recombination(species, model, chosen, genetic_map)
    first, last = _mapped(recombination)
    targets = np.clip(_targets(species, chosen, annotation), first, last)
    targets = targets[targets[:, 0] < targets[:, 1]]
    if last - first < length or not len(targets):
        raise InputError(
            f"Chromosome {chosen.id} is mapped from {first:,} to {last:,}, which holds no annotated region "
            f"of {length:,} bases. Check --genetic-map, --annotation and --length."
        )
    return Catalogued(species, model, deme, effects, individuals, length, scaling, recombination, targets)


def _mapped(rates: msprime.RateMap) -> tuple[int, int]:
    """The ends of what a map covers."""
    return int(rates.left[rates.non_missing][0]), int(rates.right[rates.non_missing][-1])


def _pick(entries: Sequence[Any], wanted: str, what: str, key: str = "id") -> Any:
    known = {getattr(entry, key): entry for entry in entries}
    if wanted not in known:
        close = difflib.get_close_matches(wanted, known, n=8, cutoff=0)
        raise InputError(
            f"The catalogue has no {wanted!r} for the {what}. It has: {', '.join(close) or 'none'}."
        )
    return known[wanted]


def _recombination(species: Any, model: Any, chromosome: Any, source: str | Path | None) -> msprime.RateMap:
    if source is None:
        rate = model.recombination_rate or chromosome.recombination_rate
        return msprime.RateMap.uniform(chromosome.length, rate)
    if not Path(source).is_file():
        entry = _pick(species.genetic_maps, str(source), "--genetic-map, which is no file either")
        return _downloaded(entry.get_chromosome_map, chromosome, source)
    try:
        return msprime.RateMap.read_hapmap(source)
    except (ValueError, IndexError) as error:
        raise InputError(f"{source} is not the HapMap map of one chromosome: {error}") from error


def _targets(species: Any, chromosome: Any, source: str | Path | None) -> np.ndarray:
    if source is None:
        return np.array([[0, chromosome.length]])
    if not Path(source).is_file():
        entry = _pick(species.annotations, str(source), "--annotation, which is no file either")
        return _downloaded(entry.get_chromosome_annotations, chromosome, source).reshape(-1, 2)
    # The keys of a genome's first contig are its positions.
    return union(read_bed(Path(source), {chromosome.id: 0}, [chromosome.id]).stretches) - [1, 0]


def _downloaded(read: Any, chromosome: Any, name: str | Path) -> Any:
    try:
        return read(chromosome.id)
    except (OSError, ValueError, tarfile.TarError) as error:
        raise InputError(
            f"stdpopsim could not get {name}: {error}. Give a local file in its place."
        ) from error
