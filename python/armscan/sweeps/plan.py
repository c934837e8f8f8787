"""The fit's folder, and which populations share a model.

plan.json     the models to train, the populations to scan, and those skipped
pN.json       one population's fit
map.npz       the genetic map, if one was given
"""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.store import Store
from armscan.simulation.prior import Profile
from armscan.sweeps.fitting import PopulationFit
from armscan.tables import read_json, write_json

SHARDS = 4
# Populations share a model while they differ by less than these ratios in haplotypes, in recombination
# between neighbouring SNPs and in mean minor allele frequency. Each still gets its own null.
ALIKE = np.log([2.5, 4.0, 1.5])


def write_plan(folder: Path, store: Store, fits: Iterable[PopulationFit]) -> None:
    founders: list[Profile] = []
    populations, skipped = [], []
    for number, fit in enumerate(fits, 1):
        if not fit.groups:
            skipped.append({"population": fit.name, "reason": fit.not_scanned[0]["reason"]})
            continue
        profile = fit.groups[0].profile
        model = next((i for i, other in enumerate(founders) if _alike(profile, other)), len(founders))
        if model == len(founders):
            founders.append(profile)
        populations.append({"id": f"p{number}", "name": fit.name, "model": f"m{model + 1}"})
        write_json(folder / f"p{number}.json", asdict(fit))
    models = [{"id": f"m{number + 1}", "shards": SHARDS} for number in range(len(founders))]
    plan = {"store": _fingerprint(store), "models": models, "populations": populations, "skipped": skipped}
    write_json(folder / "plan.json", plan)


def read_population(folder: str | Path, population: str, store: Store | None = None) -> PopulationFit:
    """A population's fit, by its id or its name. It must be of `store`, if that is given."""
    plan = _read_plan(folder)
    if store is not None and plan["store"] != _fingerprint(store):
        raise InputError(
            f"The fit in {folder} is of another store than {store.path}. Run armscan fit on this one."
        )
    for key in ("id", "name"):
        for entry in plan["populations"]:
            if entry[key] == population:
                return PopulationFit.from_dict(read_json(Path(folder, f"{entry['id']}.json")))
    known = [f"{entry['id']} ({entry['name']})" for entry in plan["populations"]]
    known += [f"not {entry['population']} ({entry['reason']})" for entry in plan["skipped"]]
    raise InputError(f"The fit has no population {population!r} to scan. It has: {'; '.join(known)}.")


def read_members(folder: str | Path, model: str) -> list[PopulationFit]:
    """The fits of the populations that share `model`."""
    plan = _read_plan(folder)
    members = [
        read_population(folder, entry["id"]) for entry in plan["populations"] if entry["model"] == model
    ]
    if not members:
        known = ", ".join(entry["id"] for entry in plan["models"]) or "none, as no population can be scanned"
        raise InputError(f"The fit in {folder} plans no model {model!r}. It plans: {known}.")
    return members


def _fingerprint(store: Store) -> str:
    return hashlib.sha256(repr((store.samples, store.arms)).encode()).hexdigest()


def _read_plan(folder: str | Path) -> dict[str, Any]:
    try:
        return read_json(Path(folder, "plan.json"))
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} has no readable plan.json. Give a folder from armscan fit.") from error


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
