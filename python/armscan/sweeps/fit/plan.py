"""The fit's folder, and which populations share a model.

plan.json     the models to train, the populations to scan, those skipped, and any clusters split off
pN.json       one population's fit
map.npz       the genetic map, if one was given
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.provenance import read_stage
from armscan.core.tables import read_json, restored, write_json
from armscan.simulation.prior import Profile
from armscan.store.reading import Store
from armscan.sweeps.fit.populations import PopulationFit

SHARDS = 4
# Populations share a model while they differ by less than these ratios in haplotypes, in recombination
# between neighbouring SNPs and in mean minor allele frequency. Each still gets its own null.
ALIKE = np.log([2.5, 4.0, 1.5])


def write_plan(
    folder: Path, store: Store, fits: Iterable[PopulationFit], inversions: str | None, warnings: Sequence[str]
) -> None:
    """`inversions` is the identity of the calls that the fits keep clear of."""
    founders: list[Profile] = []
    populations, skipped, clusters = [], [], {}
    for number, fit in enumerate(fits, 1):
        if fit.name not in store.populations:
            clusters[fit.name] = fit.members
        if not fit.groups:
            skipped.append({"population": fit.name, "reason": fit.not_scanned[0]["reason"]})
            continue
        profile = fit.groups[0].profile
        model = next((i for i, other in enumerate(founders) if _alike(profile, other)), len(founders))
        if model == len(founders):
            founders.append(profile)
        # --population takes a name or an id, so an id must not be another population's name.
        identifier = f"p{number}"
        while identifier in store.populations and identifier != fit.name:
            identifier += "_"
        populations.append({"id": identifier, "name": fit.name, "model": f"m{model + 1}"})
        write_json(folder / f"{identifier}.json", asdict(fit))
    models = [{"id": f"m{number + 1}", "shards": SHARDS} for number in range(len(founders))]
    made_from = {"store": store.identity, "inversions": inversions}
    plan = {"models": models, "populations": populations, "skipped": skipped, "clusters": clusters}
    write_json(folder / "plan.json", {"made_from": made_from} | plan | {"warnings": warnings})


def read_population(folder: str | Path, population: str) -> PopulationFit:
    """A population's fit, by its id or its name."""
    plan = read_stage("fit", folder)
    for entry in plan["populations"]:
        if population in (entry["id"], entry["name"]):
            return restored(PopulationFit, read_json(Path(folder, f"{entry['id']}.json")))
    known = [f"{entry['id']} ({entry['name']})" for entry in plan["populations"]]
    known += [f"not {entry['population']} ({entry['reason']})" for entry in plan["skipped"]]
    raise InputError(f"The fit has no population {population!r} to scan. It has: {'; '.join(known)}.")


def read_members(folder: str | Path, model: str) -> list[PopulationFit]:
    """The fits of the populations that share `model`."""
    plan = read_stage("fit", folder)
    members = [
        read_population(folder, entry["id"]) for entry in plan["populations"] if entry["model"] == model
    ]
    if not members:
        known = ", ".join(entry["id"] for entry in plan["models"]) or "none, as no population can be scanned"
        raise InputError(f"The fit in {folder} plans no model {model!r}. It plans: {known}.")
    return members


def _alike(one: Profile, other: Profile) -> bool:
    def traits(profile: Profile) -> np.ndarray:
        sampling = profile.sampling
        frequency = np.arange(1, sampling.haplotypes) / sampling.haplotypes
        minor = np.minimum(frequency, 1 - frequency)
        seen = (
            profile.history.spectrum(sampling.haplotypes)
            * np.array(profile.damage.kept)[sampling.bins(minor)]
        )
        return np.log(
            [sampling.haplotypes, profile.recombination * profile.spacing, np.average(minor, weights=seen)]
        )

    return one.sampling.folded == other.sampling.folded and bool(
        (abs(traits(one) - traits(other)) < ALIKE).all()
    )
