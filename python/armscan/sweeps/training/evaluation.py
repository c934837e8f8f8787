"""How well a model classifies held-out simulations, each at its site."""

from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.core.parallel import ordered_map
from armscan.sweeps.network.background import GenomeBackground, own_background
from armscan.sweeps.network.model import Model, log_odds
from armscan.sweeps.training.examples import Examples


def site_logits(model: Model, examples: Examples, threads: int | None) -> np.ndarray:
    """(classes, regions)"""
    shape = model.architecture

    def at_site(index: int) -> np.ndarray:
        stretch, site = examples.region(index), examples.marks[index, 1]
        spacing, values = examples.background(index)
        background = (
            own_background(stretch) if np.isnan(spacing) else GenomeBackground(spacing, tuple(values))
        )
        if not shape.wide:
            start = np.clip(site - shape.window // 2, 0, len(stretch) - shape.window)
            return model.logits(stretch[start : start + shape.window], background)[:, 0]
        logits = model.logits(stretch, background)
        return logits[: len(model.classes), min(site // shape.step, logits.shape[1] - 1)]

    return np.array(list(ordered_map(at_site, range(len(examples)), threads))).T


def evaluate_model(model: Model, examples: Examples, threads: int | None) -> dict[str, Any]:
    """Accuracy, the confusion matrix (rows are the truth), and the ROC against the first class."""
    if unknown := [name for name in examples.classes if name not in model.classes]:
        raise InputError(
            f"The model's classes are {', '.join(model.classes)}, and {unknown[0]!r} is not one."
        )
    usable = examples.at_least(model.architecture.window)
    logits = site_logits(model, usable, threads)
    truth = np.array([model.classes.index(name) for name in usable.classes])[usable.labels]
    confusion = np.zeros((len(model.classes),) * 2, int)
    np.add.at(confusion, (truth, logits.argmax(axis=0)), 1)
    return {
        "classes": model.classes,
        "simulations": len(usable),
        "too_short": len(examples) - len(usable),
        "accuracy": float(np.trace(confusion) / confusion.sum()),
        "confusion": confusion.tolist(),
        "roc": roc(log_odds(logits), truth > 0) if (truth > 0).any() and not truth.all() else None,
    }


def roc(score: np.ndarray, positive: np.ndarray) -> dict[str, Any]:
    """The rates at each distinct threshold, and the area under them."""
    order = np.argsort(-score, kind="stable")
    ends = np.flatnonzero(np.diff(score[order], append=-np.inf))
    true, false = (np.append(0, np.cumsum(kind[order])[ends]) / kind.sum() for kind in (positive, ~positive))
    return {"auc": float(np.trapezoid(true, false)), "false_positive_rate": false, "true_positive_rate": true}
