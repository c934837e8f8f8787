"""The experiments of Nowling et al. 2022, on simulated arms with the paper's coordinates and sample sizes.

python -m validation.asaph
"""

import sys
import tempfile
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
from validation.arms import InvertedArm

from armscan.core.tables import read_table
from armscan.inversions.asaph.rule import AsaphOptions, arm_components
from armscan.inversions.asaph.sketch import heuristic_dimensions
from armscan.inversions.stage import call_inversions
from armscan.store.building.ingest import ingest
from armscan.store.reading import Store

CACHE = Path(".cache", "validation", "asaph")
ARMS = (
    InvertedArm("2La", "2L", 49_000_000, 20_500_000, 42_200_000, 81, 0.4, seed=1),
    InvertedArm("2Rb", "2R", 61_000_000, 19_000_000, 26_800_000, 81, 0.3, seed=2),
    InvertedArm("In(2L)t", "2L", 23_000_000, 2_200_000, 13_200_000, 198, 0.12, inbred=True, seed=3),
    InvertedArm("In(2R)NS", "2R", 21_000_000, 11_300_000, 16_200_000, 198, 0.06, inbred=True, seed=4),
)
# Hashed and full features, where the paper gives them.
PAPER_DICE = {"In(2L)t": "0.902, 0.887", "In(2R)NS": "0.883, 0.916", "Mean": "0.945, 0.949"}
PAPER_ACCURACY = {"2La": 1.0, "2Rb": 0.94, "In(2L)t": 1.0, "In(2R)NS": 1.0}
MIN_MEAN_DICE, MAX_DICE_GAP = 0.945, 0.01
DIMENSIONS = (10, 30, 100, 1000, 10_000)
METHODS = {"hashed": {"method": "asaph"}, "full": {"method": "asaph", "features": "full"}, "default": {}}


def store_of(arm: InvertedArm) -> Store:
    """The arm's store, from its cached VCF."""
    from isal import igzip

    folder = CACHE / f"{zlib.crc32(repr(arm).encode()):08x}"
    vcf = folder / "arm.vcf.gz"
    if not vcf.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with igzip.open(folder / "partial", "wb") as file:
            file.writelines(arm.vcf())
        (folder / "partial").rename(vcf)
    return ingest([vcf], folder / "store", threads=1)


def dice_and_memory(arm: InvertedArm, store: Store, options: dict) -> tuple[float, float]:
    """Overlap of the best call with the truth, and the peak of Python's and numpy's allocations in MB."""
    with tempfile.TemporaryDirectory() as folder:
        # The first run loads compiled code, which is not the method's memory.
        call_inversions(store, folder, threads=1, **options)
        tracemalloc.start()
        call_inversions(store, folder, threads=1, **options)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows = read_table(Path(folder, "inversions.tsv"))
    calls = [(int(row["start"]), int(row["end"])) for row in rows if row["verdict"] == "inversion"]
    overlaps = (2 * (min(e, arm.end) - max(s, arm.start)) / (e - s + arm.end - arm.start) for s, e in calls)
    return max([0.0, *overlaps]), peak


def genotyping_accuracy(arm: InvertedArm, store: Store, dimensions: int) -> float:
    """Of logistic regression on the first two components, in five-fold cross-validation."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    scores = arm_components(store, store.arms[0], AsaphOptions(dimensions=dimensions), seed=1).scores
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    return cross_val_score(LogisticRegression(), scores[:, :2], arm.carriers().sum(1), cv=folds).mean()


def print_table(header: list, rows: list[list]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


def main() -> bool:
    """Print the tables, and say whether the thresholds hold."""
    stores = [store_of(arm) for arm in ARMS]
    pairs = list(zip(ARMS, stores, strict=True))
    measured = np.array([[dice_and_memory(*pair, options) for options in METHODS.values()] for pair in pairs])
    dice, memory = measured[..., 0], measured[..., 1]
    print("Asaph: Dice overlap with the true inversion\n")
    names = [*(arm.name for arm in ARMS), "Mean"]
    print_table(
        ["Inversion", "Hashed", "Full", "Paper (hashed, full)", "Default method"],
        [
            [name, hashed, full, PAPER_DICE.get(name, ""), default]
            for name, (hashed, full, default) in zip(names, [*dice, dice.mean(0)], strict=True)
        ],
    )
    print("Asaph: peak allocations in MB (paper: at most 300 hashed, 13,500 full)\n")
    print_table(
        ["Inversion", "Samples", "SNPs", "Hashed", "Full, streamed", "Full, if held as float64"],
        [
            [
                arm.name,
                arm.samples,
                f"{snps:,}",
                round(hashed),
                round(full),
                round(snps * arm.samples * 24 / 1e6),
            ]
            for (arm, store), (hashed, full, _) in zip(pairs, memory, strict=True)
            for snps in [store.arms[0].snps]
        ],
    )
    print("Asaph: genotyping accuracy by hashed dimensions\n")
    rows = []
    for arm, store in pairs:
        chosen = heuristic_dimensions(arm.samples, AsaphOptions().min_fraction)
        *fixed, heuristic = (genotyping_accuracy(arm, store, count) for count in (*DIMENSIONS, chosen))
        rows.append([arm.name, *fixed, f"{heuristic:.3f} at {chosen:,}", PAPER_ACCURACY[arm.name]])
    print_table(["Inversion", *(f"{count:,}" for count in DIMENSIONS), "Heuristic", "Paper"], rows)

    hashed, full, _ = dice.mean(0)
    checks = {
        f"mean Dice {hashed:.3f} (at least {MIN_MEAN_DICE})": hashed >= MIN_MEAN_DICE,
        f"hashed and full differ by {abs(hashed - full):.3f} (at most {MAX_DICE_GAP})": (
            abs(hashed - full) <= MAX_DICE_GAP
        ),
    }
    print("; ".join(text if holds else f"MISSED {text}" for text, holds in checks.items()))
    return all(checks.values())


if __name__ == "__main__":
    sys.exit(not main())
