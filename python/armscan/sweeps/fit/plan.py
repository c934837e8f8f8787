"""The fit's folder, and which populations share a model or a null.

plan.json     the models to train, the populations to scan, those skipped, and any clusters split off
pN.json       one population's fit
map.npz       the genetic map, if one was given
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.provenance import read_stage
from armscan.core.tables import read_json, restored, write_json
from armscan.simulation.prior import Profile
from armscan.store.reading import Store
from armscan.sweeps.fit.likeness import share_a_model, share_a_null
from armscan.sweeps.fit.populations import FittedGroup, PopulationFit

SHARDS = 4


def write_plan(
    folder: Path, store: Store, fits: Iterable[PopulationFit], inversions: str | None, warnings: Sequence[str]
) -> None:
    """`inversions` is the identity of the calls that the fits keep clear of."""
    founders: list[Profile] = []
    # By model, the largest group of each population that has a null of its own.
    lenders: dict[int, dict[str, FittedGroup]] = defaultdict(dict)
    populations, skipped, clusters = [], [], {}
    for number, fit in enumerate(fits, 1):
        if fit.name not in store.populations:
            clusters[fit.name] = fit.members
        if not fit.groups:
            skipped.append({"population": fit.name, "reason": fit.not_scanned[0]["reason"]})
            continue
        main, *others = fit.groups
        model = next((i for i, one in enumerate(founders) if share_a_model(main.profile, one)), len(founders))
        if model == len(founders):
            founders.append(main.profile)
        # --population takes a name or an id, so an id must not be another population's name.
        identifier = f"p{number}"
        while identifier in store.populations and identifier != fit.name:
            identifier += "_"
        null = next((key for key, one in lenders[model].items() if share_a_null(main, one)), identifier)
        main = replace(main, null_source=lenders[model].setdefault(null, main).null_source)
        populations.append({"id": identifier, "name": fit.name, "model": f"m{model + 1}", "null": null})
        write_json(folder / f"{identifier}.json", asdict(replace(fit, groups=(main, *others))))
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
