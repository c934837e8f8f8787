"""The sweep scan against RAiSD and SweeD, the networks alone, and training.

    python -m benchmarks.sweeps [PART...] [--raisd PROGRAM] [--faster-nn CHECKOUT]

The parts are scan, networks and training. SweeD runs if it is on PATH.
"""

import gzip
import runpy
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from benchmarks.cohorts import Cohort
from benchmarks.timing import ARMSCAN, compare, cpu_seconds, one_core, parser_for
from threadpoolctl import threadpool_limits

import armscan
from armscan.core.sharing import CHANNELS
from armscan.core.tables import read_json

COHORT = Cohort(200_000, 200)
NETWORK_SNPS = 1 << 20


def scan(options) -> None:
    vcf = COHORT.vcf(options.work)
    plain = vcf.with_suffix("")
    if not plain.exists():
        with gzip.open(vcf) as source, plain.open("wb") as out:
            shutil.copyfileobj(source, out)

    def ours(*more: object) -> Callable:
        run = ["--only", "sweeps", "--threads", "1", *more]
        return lambda vcf, out: [[*ARMSCAN, "run", vcf, *run, "--outdir", out]]

    def inside(out: Path, *command: object) -> list[list]:
        """These programs write to the current folder."""
        return [["env", "-C", out.parent, *command]]

    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        subprocess.run(ours()(vcf, Path(scratch, "first"))[0], check=True, capture_output=True)
        tools = {
            "armscan": ours(),
            "armscan, calibrated model": ours("--model", Path(scratch, "first/models/all.onnx")),
        }
        if options.raisd:
            tools["RAiSD's mu"] = lambda vcf, out: inside(out, options.raisd.resolve(), "-n", "x", "-I", vcf)
        if shutil.which("SweeD"):
            sweed = ["SweeD", "-name", "x", "-input", plain, "-grid", "1000"]
            tools["SweeD, from plain text"] = lambda vcf, out: inside(out, *sweed)
        with one_core():
            compare(vcf, tools, options.work, options.repeats)


def rates(jobs: dict[str, tuple[Callable, float]], repeats: int) -> dict[str, float]:
    """Each job's items a CPU second."""
    seconds = cpu_seconds([job for job, _ in jobs.values()], repeats)
    return {name: items / taken for (name, (_, items)), taken in zip(jobs.items(), seconds, strict=True)}


def networks(options) -> None:
    import torch

    from armscan.sweeps.network.architecture import HIDDEN, Architecture
    from armscan.sweeps.network.background import BACKGROUND_VALUES, GenomeBackground
    from armscan.sweeps.network.export import dense_model
    from armscan.sweeps.network.features import SnpStretch
    from armscan.sweeps.network.layers import build_network
    from armscan.sweeps.network.model import Model
    from armscan.sweeps.network.trained import Trained

    torch.set_num_threads(1)
    rng = np.random.default_rng(1)
    rows = np.array([rng.exponential(200, NETWORK_SNPS), rng.beta(0.5, 2, NETWORK_SNPS)], np.float32)
    stretch = SnpStretch(rows, rng.integers(0, 254, (NETWORK_SNPS // 8, CHANNELS), np.uint8))
    background = GenomeBackground(200.0, (0.0,) * BACKGROUND_VALUES)

    def dense(name: str) -> Callable:
        shape = Architecture.named(name).with_haplotypes()
        weights = {key: value.numpy() for key, value in build_network(shape).state_dict().items()}
        trained = Trained(shape, ("neutral", "sweep"), False, None, {}, weights)
        model = Model(dense_model(trained), trained.description(), "cpu")
        return lambda: model.logits(stretch, background)

    paper, inputs = Architecture(), torch.from_numpy(rows)
    network, windows = build_network(paper), inputs.unfold(1, paper.window, 1).transpose(0, 1)[:16_384]
    square = rng.random((1024, 1024), np.float32)
    jobs = {
        "wide": (dense("wide"), NETWORK_SNPS),
        "dense": (dense("fast-nn"), NETWORK_SNPS),
        "windowed": (lambda: [network(batch) for batch in windows.split(64)], len(windows)),
        "numpy": (lambda: [square @ square for _ in range(10)], 20 * 1024**3),
        "torch": (lambda: [torch.mm(*[torch.from_numpy(square)] * 2) for _ in range(10)], 20 * 1024**3),
        "runtime": (_runtime_product(square), 20 * 1024**3),
    }
    chunks = (2048, 8192, 65_536) if options.faster_nn else ()
    for chunk in chunks:
        models = runpy.run_path(options.faster_nn / "sources/pytorch-sources/Logic/models.py")
        peer = models["FAST_NN_det_dense"](1, chunk, outputs=1, channels=2).eval()
        parts = inputs[[0, 1, 0], : NETWORK_SNPS // 4].reshape(3, -1, chunk).transpose(0, 1)[:, None, :, None]
        jobs[f"peer {chunk}"] = (lambda peer=peer, parts=parts: list(map(peer, parts)), NETWORK_SNPS // 4)
    with one_core(), threadpool_limits(1), torch.inference_mode():
        rate = rates(jobs, options.repeats)
    operations = 2 * paper.channels * (paper.kernel * (2 + (paper.layers - 1) * paper.channels) + HIDDEN)
    peak = max(rate[library] for library in ("numpy", "torch", "runtime"))
    print(f"Wide network                {rate['wide'] / 1e6:6.2f} million SNPs a second")
    if chunks:
        peer = max(rate[f"peer {chunk}"] for chunk in chunks)
        print(f"FASTER-NN, dense            {peer / 1e6:6.2f} million: ratio {rate['wide'] / peer:.1f}")
    print(f"FAST-NN, dense              {rate['dense'] / 1e6:6.2f} million windows a second")
    gain, share = rate["dense"] / rate["windowed"], operations * rate["dense"] / peak
    print(f"FAST-NN, window by window   {rate['windowed'] / 1e6:6.3f} million: ratio {gain:.0f}")
    print(f"Matrix multiplication       {peak / 1e9:6.0f} GFLOP/s; dense FAST-NN reaches {share:.0%}")


def _runtime_product(square: np.ndarray) -> Callable:
    from onnx import parser

    from armscan.sweeps.network.devices import open_session

    graph = "g (float[n,n] x) => (float[n,n] y) {y = MatMul(x, x)}"
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
    session = open_session(model.SerializeToString(), "cpu")
    return lambda: [session.run(None, {"x": square}) for _ in range(10)]


def training(options) -> None:
    with tempfile.TemporaryDirectory(dir=options.work) as name, one_core():
        work = Path(name)
        simulations = armscan.simulate(None, work / "train", scenario="D2")
        unseen = armscan.simulate(None, work / "test", scenario="D2", simulations=10_000, seed=2)
        armscan.train(simulations, work / "warm", network="fast-nn", epochs=1, device="cpu")
        seconds, accuracies = {"fast": [], "paper": []}, {"fast": [], "paper": []}
        for seed, recipe in product(range(1, options.repeats + 1), seconds):
            started = time.process_time()
            trained = armscan.train(
                simulations, work / recipe, network="fast-nn", recipe=recipe, device="cpu", seed=seed
            )
            seconds[recipe].append(time.process_time() - started)
            model = armscan.export(trained, work / "model")
            tested = armscan.evaluate(model, unseen, work / "e", device="cpu")
            accuracies[recipe].append(read_json(tested / "evaluation.json")["accuracy"])
    for recipe in seconds:
        cpu, accuracy = (statistics.median(values[recipe]) for values in (seconds, accuracies))
        print(f"FAST-NN on D2, {recipe} recipe: {cpu:.1f} CPU s, accuracy {accuracy:.4f}")


def main() -> None:
    parts = {part.__name__: part for part in (scan, networks, training)}
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--raisd", type=Path, help="a RAiSD or RAiSD-AI program that reads gzip")
    parser.add_argument("--faster-nn", type=Path, help="a checkout of FASTER-NN")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"no part {unknown.pop()}")
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
