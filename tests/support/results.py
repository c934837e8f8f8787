"""Stage folders for the report's tests: a real store and inversion, and scans written by hand."""

from dataclasses import replace

import numpy as np
from support import vcfs

from armscan.core.tables import write_json, write_table
from armscan.inversions.stage import call_inversions
from armscan.store.building.ingest import ingest
from armscan.store.reading import Store
from armscan.sweeps.scan.results import COLUMNS

SCRIPT, CONTIG, FORMULA = "<script>alert(1)</script>", "a/b;c", "=1+1"
GENES = f"""##gff-version 3
{CONTIG}\t.\tgene\t10000\t45000\t.\t+\t.\tID=g1;Name=far
{CONTIG}\t.\tgene\t58000\t62000\t.\t-\t.\tID=g2;Name=%3C/template%3E%3Cimg src=x%3E
{CONTIG}\t.\tgene\t65000\t66000\t.\t+\t.\tID=gene:g3
{CONTIG}\t.\tgene\t90000\t95000\t.\t+\t.\tID=g4;Name=outside
{CONTIG}\t.\tgene\t300000\t301000\t.\t+\t.\tID=g5;Name=@inverted
"""


def write_scan(folder, store, population, regions, chroms=(CONTIG, "chr10"), points=600, step=1000):
    """`regions` are (chrom, start, end, peak, score, p, q, inversion)."""
    folder.mkdir()
    rng, start = np.random.default_rng(1), np.tile(step * np.arange(1, points + 1), len(chroms))
    write_table(
        folder / "regions.tsv", COLUMNS, [(population, *region, "partial", 0.62) for region in regions]
    )
    (folder / "model.onnx").write_bytes(population.encode())
    np.savez(
        folder / "track.npz",
        chroms=np.array(chroms),
        offsets=points * np.arange(len(chroms) + 1),
        start=start,
        end=start + step - 1,
        score=rng.normal(-3, 1, len(start)).astype(np.float32),
    )
    places = np.concatenate([[], *(np.linspace(region[1], region[2], 400) for region in regions)])
    region = np.repeat(np.arange(len(regions)), 400)
    np.savez(folder / "frequencies.npz", region=region, position=places, frequency=rng.random(len(places)))
    curve = {"x": [0.1, 0.2, 0.3], "data": [3, 2, 1], "simulated": [3, 2.5, 1]}
    epoch = {"train_loss": 0.3, "validation_loss": 0.4, "validation_accuracy": 0.9}
    made_from = {"store": Store.open(store).identity, "inversions": None, "fit": "by hand"}
    facts = {
        **{"made_from": made_from, "plan": {}},
        **{"population": population, "samples": 25, "polarised": True, "network": "wide", "tests": 100},
        "members": Store.open(store).populations.get(population, []),
        "warnings": [f"The fit is off by {len(population)} steps."],
        "not_scanned": [{"chrom": chroms[0], "start": 1000, "end": 5000, "reason": "a gap"}],
        "groups": [
            {
                "name": "genome",
                "haplotypes": 50,
                "fitted_as": "smooth",
                "null_of": population,
                "phased": False,
                "history": {"times": [0, 0.1], "sizes": [1, 0.5]},
            }
        ],
        **{"null": "unchanged", "misfits": {}},
        "threshold": {"p_value": [1, 1e-6], "score": [0, 6]},
        "resemblance": dict.fromkeys(("spectrum", "spacing", "scores"), curve),
        "power": {"complete": 0.9, "partial": 0.5, "soft": None},
        "training": {"simulations": 10, "best_epoch": 1, "epochs": [epoch]},
    }
    write_json(folder / "scan.json", facts)
    return folder


def write_stages(folder):
    """Returns the arguments of `report`. Every name that comes from a user is an awkward one."""
    records = vcfs.inverted_cohort(np.random.default_rng(3), 50, 600)
    # The report names the sample that lacks most calls.
    records[::9] = [replace(r, calls=[(None, None), *r.calls[1:]]) for r in records[::9]]
    text = vcfs.vcf_text(records, 50).decode().replace("chr2", CONTIG).replace("\ts0\t", f"\t{SCRIPT}\t")
    (folder / "calls.vcf").write_text(text)
    populations = [f"../{SCRIPT}", FORMULA]
    rows = [f"{f's{k}' if k else SCRIPT}\t{populations[k % 2]}\n" for k in range(50)]
    (folder / "samples.tsv").write_text("".join(rows))
    (folder / "genes.gff3").write_text(GENES)
    (folder / "mask.bed").write_text("chr10\t500000\t520000\n")
    store = ingest(
        folder / "calls.vcf", folder / "store", samples=folder / "samples.tsv", mask=folder / "mask.bed"
    )
    call_inversions(folder / "store", folder / "inversions", threads=1)
    first = [
        (CONTIG, 40_000, 80_000, 60_000, 9.5, 1e-8, 1e-6, None),
        (CONTIG, 290_000, 310_000, 300_000, 10.5, 1e-6, 1e-4, "inv1"),
        ("chr10", 100_000, 120_000, 110_000, -1.5, 0.01, 0.2, None),
    ]
    second = [
        (CONTIG, 80_000, 99_000, 85_000, 6.5, 1e-5, 1e-3, None),
        (CONTIG, 390_000, 420_000, 415_000, 5.5, 1e-4, 0.05, None),
    ]
    scans = [
        write_scan(folder / "p1", store, populations[0], first),
        write_scan(folder / "p2", store, FORMULA, second),
    ]
    stages = {"store": folder / "store", "inversions": folder / "inversions", "genes": folder / "genes.gff3"}
    return stages | {"scans": scans}
