"""Fit the model of the inversion verdict to simulated cohorts, and write it into the package.

    python -m verdict_training [--cohorts N] [--seed N] [--work DIR]

Examples are kept in --work, a hundred cohorts to a file, so a run that was stopped goes on from there.
"""

import argparse
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from armscan.core.parallel import forked_map
from armscan.inversions.verdict.judging import LISTED, UNLIKELY
from armscan.inversions.verdict.model import MODEL_FILE
from verdict_training.examples import cohort_examples
from verdict_training.fitting import as_trees, fit_classifier, measures_of

_SHARD_COHORTS, _FOLDS = 100, 5


def examples_of(seed: int, cohorts: int, work: Path) -> np.ndarray:
    work.mkdir(parents=True, exist_ok=True)
    shards = []
    for first in range(0, cohorts, _SHARD_COHORTS):
        if not (shard := work / f"seed{seed}.from{first}.npy").exists():
            found = forked_map(
                lambda number: cohort_examples(seed, number), range(first, first + _SHARD_COHORTS), None
            )
            np.save(unfinished := work / "unfinished.npy", [row for rows in found for row in rows])
            unfinished.rename(shard)
            print(f"{first + _SHARD_COHORTS} of {cohorts} cohorts", flush=True)
        shards.append(np.load(shard))
    return np.concatenate(shards)


def print_calibration(examples: np.ndarray, seed: int) -> None:
    """Each cohort's probabilities come from a fit that left it out."""
    values, labels, fold = measures_of(examples), examples[:, 1], examples[:, 0] % _FOLDS
    probability = np.zeros(len(labels))
    for held in (fold == number for number in range(_FOLDS)):
        probability[held] = fit_classifier(values[~held], labels[~held], seed).predict_proba(values[held])[
            :, 1
        ]
    print("| Probability | Candidates | Mean probability | Share that are inversions |\n|---|---|---|---|")
    for low, high in pairwise([0, LISTED, 0.2, UNLIKELY, 0.8, 0.87, 0.93, 1]):
        here = (probability > low) & (probability <= high)
        print(
            f"| {low} to {high} | {here.sum():,} | {probability[here].mean():.3f} | "
            f"{labels[here].mean():.3f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cohorts", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=Path(".cache/verdict-model"))
    options = parser.parse_args()
    examples = examples_of(options.seed, options.cohorts, options.work)
    print_calibration(examples, options.seed)
    values, labels = measures_of(examples), examples[:, 1]
    trees = as_trees(fit_classifier(values, labels, options.seed), values[labels > 0])
    np.savez_compressed(MODEL_FILE, **asdict(trees))


if __name__ == "__main__":
    main()
