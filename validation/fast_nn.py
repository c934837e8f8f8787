"""The experiments of the FAST-NN paper (van den Belt, Zhao and Alachiotis 2024)."""

import hashlib
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import armscan
from armscan.core.options import RunOptions
from armscan.core.tables import NA, read_json, read_table
from armscan.experiments.scenarios import BRIEF_BOTTLENECK, SCENARIOS
from armscan.installation import PACKAGE
from armscan.sweeps.network.trained import Trained
from armscan.sweeps.training.simulating import lone_regions, write_shards

CACHE = Path(".cache", "validation")
MS = Path(__file__).parents[2] / "shared" / "data" / "ms"

# 1,700 train and 300 validate. Test sets are simulated from another seed.
TRAINING, TEST = (2000, 1), (10_000, 2)
SEEDS = (1, 2, 3)
# The paper's accuracy, the least that FAST-NN must reach here, and its recipe. On the hard scenarios it
# learns 1,700 fixed windows by heart; `fusion` shows what it reaches on them without augmentation.
EASY, HARD = ("0.998 to 1", 0.995, "fast"), ("0.944", 0.93, "augmented")
TARGETS = {"D1": EASY, "D2": HARD, "D3": EASY, "D4": HARD, "D5": EASY, "D6": EASY}
WIDE_MARGIN = 0.005
LEAST_MS_RIGHT = 19
PAPER_SEARCH = 0.963
# Model and deme, fitness effects, and the paper's accuracy.
HUMANS = (("OutOfAfrica_3G09:CEU", "Gamma_K17", 0.97), ("Africa_1T12", "Gamma_H17", 0.99))
HUMAN_TRAINING, HUMAN_TEST, HUMAN_SCALING = (300, 1), (100, 2), 40


def row(*cells) -> None:
    print("|", " | ".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


def header(*names) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def cached(name, size, sources, write) -> Path:
    """Simulations, made again only when the simulator's `sources` have changed."""
    code = b"".join(next(PACKAGE.rglob(f"{source}.py")).read_bytes() for source in sources)
    folder = CACHE / f"{name}-{size[0]}-{size[1]}-{hashlib.sha256(code).hexdigest()[:8]}"
    if not folder.exists():
        write(folder, simulations=size[0], seed=size[1])
    return folder


def simulations(name, size, scenario=None) -> Path:
    draw = lone_regions((scenario or SCENARIOS[name]).draw)
    sources = ("coalescent", "epochs", "history", "scenarios", "examples")
    return cached(
        name,
        size,
        sources,
        lambda folder, simulations, seed: write_shards(
            draw, folder, simulations, None, RunOptions(seed=seed)
        ),
    )


def best_of_seeds(training, test, **options) -> dict:
    """The evaluation on `test` of the seed that validated best."""
    with tempfile.TemporaryDirectory() as folder:
        runs = [armscan.train(training, Path(folder, str(seed)), seed=seed, **options) for seed in SEEDS]
        return evaluation(max(runs, key=_validation), test)


def _validation(run: Path) -> tuple[float, float]:
    trained = Trained.load(run / "weights.npz")
    return trained.accuracy, -trained.training["epochs"][trained.training["best_epoch"] - 1][
        "validation_loss"
    ]


def evaluation(run: Path, test) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        model = armscan.export(run, Path(folder, "model")) / "model.onnx"
        return read_json(armscan.evaluate(model, test, Path(folder, "test"), threads=1) / "evaluation.json")


def accuracy(name: str, **options) -> float:
    return best_of_seeds(simulations(name, TRAINING), simulations(name, TEST), **options)["accuracy"]


def scenarios() -> bool:
    header("Scenario", "Paper", "Target", "FAST-NN", "Wide", "")
    held = []
    for name, (paper, target, recipe) in TARGETS.items():
        narrow, wide = accuracy(name, network="fast-nn", recipe=recipe), accuracy(name, network="wide")
        held.append(narrow >= target and wide >= narrow - WIDE_MARGIN)
        row(name, paper, str(target), narrow, wide, "" if held[-1] else "MISSED")
    return all(held)


def other_simulators() -> bool:
    """Train on our simulation of the parameters on the files' first lines, and classify the files."""
    if not MS.exists():
        print(f"Skipped: {MS} is absent.")
        return True
    # The files do not say when their sweep began. Their history is nearly D1's, so its time is taken.
    scenario = replace(SCENARIOS["D1"], history=BRIEF_BOTTLENECK, haplotypes=20)
    training = simulations("ms", TRAINING, scenario)
    test = [f"neutral={MS / 'neutral.ms.gz'}", f"sweep={MS / 'selection.ms.gz'}"]
    header("Network", "Neutral right, of 10", "Sweeps right, of 10")
    held = []
    for network in ("fast-nn", "wide"):
        confusion = best_of_seeds(training, test, network=network)["confusion"]
        row(network, confusion[0][0], confusion[1][1])
        held.append(confusion[0][0] + confusion[1][1] >= LEAST_MS_RIGHT)
    return all(held)


def fusion() -> bool:
    """The paper made this comparison on another network, so there is no threshold."""
    header("Scenario", "Early", "Late", "None")
    for name in ("D2", "D4"):
        row(name, *(accuracy(name, network="fast-nn", fusion=kind) for kind in ("early", "late", "none")))
    return True


def search() -> bool:
    results = armscan.search(simulations("D4", TRAINING), CACHE / "search")
    ranked = [model for model in read_table(results / "search.tsv") if model["rank"] != NA]
    papers = next(model for model in ranked if model["model"] == "layers3-channels80-kernel2-stride1")
    print(f"{len(ranked)} of 180 models fit the window. The paper's best validated at {PAPER_SEARCH}.\n")
    header("Rank", "Model", "Parameters", "Validation", "Test")
    for model in (*ranked[:3], papers, ranked[-1]):
        tested = evaluation(results / "models" / model["model"], simulations("D4", TEST))["accuracy"]
        row(model["rank"], model["model"], model["parameters"], float(model["validation_accuracy"]), tested)
    return float(ranked[0]["validation_accuracy"]) >= TARGETS["D4"][1]


def human() -> bool:
    """Scaled down from the paper's, and on a flat map, so there is no threshold."""
    if not shutil.which("slim"):
        print("Skipped: SLiM is not on PATH.")
        return True
    header("Model", "Fitness effects", "Paper", "FAST-NN", "Wide")
    for model, dfe, paper in HUMANS:

        def write(folder, model=model, dfe=dfe, **options):
            armscan.simulate_dfe(model, folder, dfe=dfe, scaling=HUMAN_SCALING, **options)

        name = f"{model.replace(':', '-')}-{dfe}-{HUMAN_SCALING}"
        sets = [cached(name, size, ("slim", "trees"), write) for size in (HUMAN_TRAINING, HUMAN_TEST)]
        found = (best_of_seeds(*sets, network=network)["accuracy"] for network in ("fast-nn", "wide"))
        row(model, dfe, str(paper), *(f"{value:.2f}" for value in found))
    return True
