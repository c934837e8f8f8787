"""A history that the user gives: a Demes file, or a model in the stdpopsim catalogue."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from armscan.core.errors import InputError, is_out_of_memory
from armscan.simulation.history import History

if TYPE_CHECKING:
    import msprime

_STEPS = 60
# Published models take a few kilobytes, and the YAML parser needs seconds for this many bytes.
_LARGEST_FILE = 1 << 20


def catalogue_model(name: str) -> tuple[Any, Any]:
    """The stdpopsim species and model for MODEL or SPECIES/MODEL."""
    import stdpopsim

    known = {
        f"{species.id}/{model.id}": (species, model)
        for species in stdpopsim.all_species()
        for model in species.demographic_models
    }
    found = [full for full in known if name in (full, full.partition("/")[2])]
    if len(found) != 1:
        import difflib

        close = found or difflib.get_close_matches(name, known, cutoff=0.4) or ["HomSap/OutOfAfrica_3G09"]
        raise InputError(
            f"{name!r} is neither a file nor one stdpopsim model. "
            f"Give a Demes file, or a name such as {' or '.join(close)}."
        )
    return known[found[0]]


def load_demography(source: str | Path) -> tuple[msprime.Demography, str | None]:
    """The model, and the deme that `source` names after a colon, if any."""
    import demes
    import msprime

    if not Path(source).is_file():
        name, _, deme = str(source).partition(":")
        return catalogue_model(name)[1].model, deme or None
    if Path(source).stat().st_size > _LARGEST_FILE:
        raise InputError(f"{source} is larger than the limit of 1 MB for a Demes file. Check the path.")
    try:
        return msprime.Demography.from_demes(demes.loads(Path(source).read_text("utf-8-sig"))), None
    # The parser and its YAML library raise many kinds, and all of them mean a bad file.
    except Exception as error:
        if is_out_of_memory(error):
            raise
        cause = " ".join(str(error).split())
        raise InputError(f"{source} is not a valid Demes file: {cause}. Mend it, or leave it out.") from error


def read_history(source: str | Path, population: str) -> History:
    """The sizes that give `population` the model's rate of coalescence at every time.

    That is the model itself for one deme, and folds splits and migration into the size for several.
    """
    model, deme = load_demography(source)
    debugger = model.debug()
    today = zip(model.populations, debugger.epochs[0].populations, strict=True)
    living = [known.name for known, state in today if state.active and not known.default_sampling_time]
    deme = deme or (living[0] if len(living) == 1 else population)
    if deme not in living:
        raise InputError(
            f"{source} has the demes {', '.join(living)}, and none is {deme!r}. Name each population "
            "after its deme in --samples, or for a stdpopsim model write MODEL:DEME."
        )
    changes = np.array([epoch.start_time for epoch in debugger.epochs])
    largest = max(p.start_size for epoch in debugger.epochs for p in epoch.populations)
    starts = np.unique(np.append(changes, np.geomspace(5, max(4 * largest, 2 * changes[-1], 10), _STEPS)))
    with warnings.catch_warnings(action="ignore"):
        ends = np.append(starts, 1.1 * starts[-1])
        _, apart = debugger.coalescence_rate_trajectory(ends, {deme: 2}, double_step_validation=False)
    # Once every pair has surely met, later sizes matter no more.
    known = apart[1:] > 1e-9
    rate = np.maximum(-np.diff(np.log(np.maximum(apart, 1e-300))) / np.diff(ends), 1e-12)[known]
    return History(tuple(starts[known] / 4), tuple(0.5 / rate)).normalised()
