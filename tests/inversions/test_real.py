"""Real cohorts with known inversions, and with none."""

import gzip

import numpy as np
import pytest
from support.haplotypes import called, dice
from support.vcfs import SHARED, needs_shared

from armscan.core.tables import read_table
from armscan.store.building.ingest import ingest

pytestmark = needs_shared

KNOWN = {
    "capelin": (4_800_000, 16_600_000, []),
    "human_chr17": (43_661_775, 44_372_665, []),
    "human_8p23": (8_006_806, 11_823_664, ["8:8006806-11823664"]),
}


def results_of(name, folder, change=None):
    """The results, the row that fits the known inversion best, and its karyotypes by sample."""
    start, end, regions = KNOWN[name]
    vcf = SHARED / "real" / f"{name}.vcf.gz"
    if change:
        with gzip.open(vcf, "rt") as file:
            lines = file.read().splitlines()
        # Only the SNPs around the inversion, which keeps this quick.
        header, *records = (line.split("\t", 2) for line in lines if not line.startswith("##"))
        near = [record for record in records if abs(int(record[1]) - start) < 12_000_000]
        rows = ["\t".join(row).split("\t") for row in [header, *near[:: 2 if change == "thin" else 1]]]
        order = (np.random.default_rng(1).permutation(len(rows[0]) - 9) + 9).tolist()
        samples = {"thin": sorted(order), "halve": sorted(order[::2]), "shuffle": order}[change]
        vcf = folder / "changed.vcf"
        body = ("\t".join(row[:9] + [row[column] for column in samples]) for row in rows)
        vcf.write_text("\n".join([*(line for line in lines if line.startswith("##")), *body, ""]))
    results = called(ingest([vcf], folder / "store", threads=1), folder, regions=regions)
    row = max(
        results.rows, key=lambda row: (row["region"] != "NA", row in results.calls, dice(row, start, end))
    )
    return results, row, {line["sample"]: line["karyotype"] for line in results.table("karyotypes.tsv", row)}


def agreement(name, karyotypes, column, labels):
    table = read_table(SHARED / "real" / f"{name}.samples.tsv")
    return np.mean([karyotypes[line["sample"]] == str(labels.index(line[column])) for line in table])


def test_capelin(tmp_path):
    results, row, karyotypes = results_of("capelin", tmp_path)
    assert [(line["chrom"], line["verdict"]) for line in results.rows if line["verdict"] != "unresolved"] == [
        ("Chr4", "inversion"),
        ("Chr5", "sex_linked"),
    ]
    assert dice(row, *KNOWN["capelin"][:2]) >= 0.85
    assert agreement("capelin", karyotypes, "karyotype", ["AA", "AB", "BB"]) >= 0.98


def test_17q21(tmp_path):
    results, row, karyotypes = results_of("human_chr17", tmp_path)
    assert dice(row, *KNOWN["human_chr17"][:2]) > 0.5
    assert (
        agreement("human_chr17", karyotypes, "karyotype_from_tag_snps", ["H1/H1", "H1/H2", "H2/H2"]) >= 0.98
    )
    assert all(call is row for call in results.calls)


def test_8p23(tmp_path):
    _, row, _ = results_of("human_8p23", tmp_path)
    np.testing.assert_allclose(
        np.sort(np.array(row["karyotype_counts"].split(","), int)), [22, 61, 82], atol=3
    )


@pytest.mark.parametrize("name", KNOWN)
def test_karyotypes_survive_thinning_halving_and_shuffling(tmp_path, name):
    _, _, before = results_of(name, tmp_path)
    for change in ("thin", "halve", "shuffle"):
        _, _, after = results_of(name, tmp_path, change)
        confident = [sample for sample in after if "NA" not in (before[sample], after[sample])]
        assert len(confident) >= 0.9 * len(after)
        assert sum(before[sample] != after[sample] for sample in confident) <= 0.02 * len(after)


@pytest.mark.parametrize("name", ["human_EDAR", "heliconius"])
def test_a_sweep_and_a_radiation_are_no_inversions(tmp_path, name):
    assert not called(ingest([SHARED / "real" / f"{name}.vcf.gz"], tmp_path / "store"), tmp_path).calls


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_maize_inv4m_is_not_taken_for_part_of_the_ancestry_that_it_follows(tmp_path, seed):
    rng = np.random.default_rng(seed)
    with gzip.open(SHARED / "real" / "maize.vcf.gz", "rt") as file:
        half = [line for line in file if line.startswith("#") or rng.random() < 0.5]
    (tmp_path / "half.vcf").write_text("".join(half))
    rows = called(ingest([tmp_path / "half.vcf"], tmp_path / "store", threads=1), tmp_path).rows
    (row,) = (row for row in rows if row["chrom"] == "4" and dice(row, 168_500_000, 181_000_000) > 0.7)
    assert float(row["probability"]) > 0.5
