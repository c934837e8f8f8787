"""How every benchmark makes its inputs, and times whole processes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ARMSCAN = [sys.executable, "-m", "armscan"]


def parser_for(description: str, repeats: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    if repeats:
        parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--work",
        type=lambda text: Path(text).resolve(),
        default=Path(tempfile.gettempdir(), "armscan-bench"),
        help="keeps the inputs",
    )
    return parser


def _write(path: Path, lines: Callable[..., Iterable[bytes]], arguments: tuple, level: int) -> None:
    partial = path.with_suffix(".partial")
    command = ["bgzip", "-l", str(level)]
    with partial.open("wb") as out, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out) as bgzip:
        bgzip.stdin.writelines(lines(*arguments))
    if bgzip.returncode:
        sys.exit(f"bgzip could not write {partial}")
    partial.rename(path)


def bgzipped(path: Path, lines: Callable[..., Iterable[bytes]], *arguments: object, level: int = 6) -> Path:
    """`path`, written from `lines(*arguments)` unless it is there already."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, path, lines, arguments, level).result()
    return path


@contextmanager
def one_core() -> Iterator[None]:
    """Hold this process and its children to one core, where the system can."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        if cores:
            os.sched_setaffinity(0, cores)


def process_cost(command: list, cwd: Path | None = None) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak megabytes."""
    with tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        if status:
            messages.seek(0)
            sys.exit(f"{messages.read()[-2000:]}Failed: {' '.join(map(str, command))}")
    return (
        usage.ru_utime + usage.ru_stime,
        wall,
        usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)),
    )


def cpu_seconds(jobs: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """Each job's median in this process. They run in turn, after one round that is not counted."""

    def once(job: Callable[[], object]) -> float:
        started = time.process_time()
        job()
        return time.process_time() - started

    return np.median([list(map(once, jobs)) for _ in range(repeats + 1)][1:], axis=0).tolist()


def compare(vcf: Path, tools: dict, work: Path, repeats: int) -> dict[str, np.ndarray]:
    """Run the tools in turn, and print their medians, with ratios to the first tool's.

    Each is a function of (vcf, out) that gives its commands.
    """
    work.mkdir(parents=True, exist_ok=True)
    costs: dict[str, list] = {name: [] for name in tools}
    for _ in range(repeats):
        for name, commands in tools.items():
            with tempfile.TemporaryDirectory(dir=work) as scratch:
                steps = np.array([process_cost(command) for command in commands(vcf, Path(scratch, "out"))])
            costs[name].append([*steps[:, :2].sum(0), steps[:, 2].max()])
    medians = {name: np.median(runs, axis=0) for name, runs in costs.items()}
    ours = next(iter(medians.values()))
    print(f"{vcf.name:28}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}{'CPU ratio':>11}{'wall ratio':>12}")
    for name, (cpu, wall, memory) in medians.items():
        ratios = f"{cpu / ours[0]:11.2f}{wall / ours[1]:12.2f}"
        print(f"  {name:26}{cpu:8.2f}{wall:8.2f}{memory:9.0f}{ratios}", flush=True)
    return medians
