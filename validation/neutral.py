"""Are p-values uniform or conservative on neutral genomes, while strong sweeps in them are found?"""

import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from validation.genomes import BLOCK, GENOMES, SWEPT

import armscan
from armscan.core.tables import read_json, read_table

CACHE = Path(".cache/validation/neutral")
LEVELS = np.array([0.05, 0.01, 0.001])
LEAST_RECALL = 0.85


def main() -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    levels = " | ".join(f"p <= {level:g}" for level in LEVELS)
    print(f"| Genome | Tests | {levels} | Calls | Sweeps found | Other loci |")
    print("|---" * (len(LEVELS) + 5) + "|")
    rows = []
    for seed, genome in enumerate(GENOMES, 1):
        neutral, swept = CACHE / f"{seed}.neutral.vcf", CACHE / f"{seed}.swept.vcf"
        for path in (neutral, swept):
            if not path.exists():
                genome.write(path, path == swept, seed)
        rows.append(_measure(neutral, swept))
        print(f"| {genome.label} |", " | ".join(map(str, rows[-1])), "|")
    tests, *small, _, found, _ = totals = np.sum(rows, axis=0)
    print("| All |", " | ".join(map(str, totals)), "|")
    expected = tests * LEVELS
    print("| Expected if uniform | |", " | ".join(f"{count:.0f}" for count in expected), "| | | |")
    # Each count may pass its expectation by two standard errors, and so may the genomes with a call.
    uniform = (small <= expected + 2 * np.sqrt(expected)).all()
    called, allowed = sum(row[-3] > 0 for row in rows), 0.05 * len(rows)
    recall = found / (len(SWEPT) * len(rows))
    # No genome may have more p-values under 0.01 than a rate of twice that gives 99 times in 100.
    each = all(row[2] <= stats.poisson.ppf(0.99, 0.02 * row[0]) for row in rows)
    return bool(each and uniform and called <= allowed + 2 * np.sqrt(allowed) and recall >= LEAST_RECALL)


def _measure(neutral: Path, swept: Path) -> list[int]:
    """Tests, regions at each of LEVELS and calls without sweeps; sweeps found and other loci with them."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        armscan.run(neutral, work / "neutral", only="sweeps", workdir=work / "stages")
        armscan.run(swept, work / "swept", only="sweeps")
        scans = list(work.glob("stages/*.scan"))
        tests = sum(read_json(scan / "scan.json")["tests"] for scan in scans)
        p_values = np.array(
            [float(row["p_value"]) for scan in scans for row in read_table(scan / "regions.tsv")]
        )
        false, calls = (read_table(work / kind / "sweeps.tsv") for kind in ("neutral", "swept"))
    found = sum(
        any(
            c["chrom"] == f"chr{chrom + 1}" and int(c["start"]) <= (block + 0.5) * BLOCK <= int(c["end"])
            for c in calls
        )
        for chrom, block in SWEPT
    )
    return [
        tests,
        *(int((p_values <= level).sum()) for level in LEVELS),
        len(false),
        found,
        len({call["locus"] for call in calls}) - found,
    ]
