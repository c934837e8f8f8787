"""A trained network as plain arrays, between training and export."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.sweeps.network.architecture import Architecture

FORMAT_VERSION = 2
# Format 1 lacks only the network that reads haplotypes.
READABLE_FORMATS = (1, 2)


@dataclass(frozen=True)
class Trained:
    architecture: Architecture
    classes: tuple[str, ...]
    folded: bool
    spacing: float | None  # the unit of the wide network's distances; None for each cohort's own
    training: dict[str, Any]  # simulations, seed, best_epoch, epochs
    weights: dict[str, np.ndarray]

    @property
    def accuracy(self) -> float:
        """On the validation simulations, at the epoch that was kept."""
        return self.training["epochs"][self.training["best_epoch"] - 1]["validation_accuracy"]

    def description(self) -> dict[str, Any]:
        """All but the weights, as JSON values."""
        return {
            "format": FORMAT_VERSION,
            "architecture": asdict(self.architecture),
            "inputs": self.architecture.inputs,
            "classes": self.classes,
            "folded": self.folded,
            "spacing": self.spacing,
            "training": self.training,
        }

    def save(self, path: Path) -> None:
        np.savez(path, about=json.dumps(self.description()), allow_pickle=False, **self.weights)

    @classmethod
    def load(cls, path: Path) -> Trained:
        try:
            with np.load(path) as file:
                weights = dict(file)
            about = json.loads(str(weights.pop("about")))
            if about["format"] not in READABLE_FORMATS:
                raise InputError(f"{path} has format {about['format']}, not {FORMAT_VERSION}. Train again.")
            shape, classes = Architecture(**about["architecture"]), tuple(about["classes"])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is missing or damaged. Give a folder from armscan train.") from error
        return cls(shape, classes, about["folded"], about["spacing"], about["training"], weights)
