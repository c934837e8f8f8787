"""Boosted trees for the examples, in the form in which armscan ships them."""

from dataclasses import fields

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from armscan.inversions.verdict.evidence import Evidence
from armscan.inversions.verdict.model import Trees

MEASURES = [field for field in fields(Evidence) if field.metadata["topic"]]
_DEPTH = 6


def measures_of(examples: np.ndarray) -> np.ndarray:
    """The model's columns, from rows of `cohort_examples`."""
    return examples[:, 2:][:, [field in MEASURES for field in fields(Evidence)]]


def fit_classifier(
    values: np.ndarray, labels: np.ndarray, seed: int, trees: int = 500
) -> HistGradientBoostingClassifier:
    """Each measure may only move the odds in its own direction, which real cohorts share with simulations."""
    return HistGradientBoostingClassifier(
        max_iter=trees,
        learning_rate=0.04,
        max_depth=_DEPTH,
        max_leaf_nodes=None,
        l2_regularization=3,
        max_features=0.3,
        monotonic_cst=[field.metadata["direction"] for field in MEASURES],
        early_stopping=False,
        random_state=seed,
    ).fit(values, labels)


def as_trees(classifier: HistGradientBoostingClassifier, inversions: np.ndarray) -> Trees:
    """`inversions` are the measures of true ones. scikit-learn has no public way to read its trees."""
    nodes, fitted = 2**_DEPTH - 1, [predictor.nodes for (predictor,) in classifier._predictors]
    places = np.zeros((len(fitted), 2 * nodes + 1), int)
    for own, place in zip(fitted, places, strict=True):
        # A leaf above the last level stands in for all the nodes below it.
        for node in range(nodes):
            split = own[place[node]]
            place[2 * node + 1 : 2 * node + 3] = (
                place[node] if split["is_leaf"] else (split["left"], split["right"])
            )
    full = np.array([own[place] for own, place in zip(fitted, places, strict=True)])
    splits = full[:, :nodes]
    return Trees(
        measures=np.array([field.name for field in MEASURES]),
        typical=np.nanmedian(inversions, axis=0).round(4),
        baseline=classifier._baseline_prediction.ravel()[0].round(4),
        column=splits["feature_idx"].astype(np.uint8),
        threshold=splits["num_threshold"],
        missing_right=1 - splits["missing_go_to_left"],
        leaves=full["value"][:, nodes:].round(4),
    )
