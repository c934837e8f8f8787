"""Small inputs, as users really have them, that are easy to get silently wrong."""

import numpy as np
import pytest
from support import vcfs
from support.vcfs import SHARED, any_store, needs_shared

import armscan
from armscan.core.tables import read_json
from armscan.formats.side_files.genes import read_genes

pytestmark = needs_shared
FAULTS = SHARED / "faults"


@pytest.mark.parametrize("suffix", [".vcf", ".bcf"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gatk_no_reads", {100: (7, 8)}),
        ("freebayes_haplotypes", {100: (12, 16)} | dict.fromkeys((101, 201, 301, 400, 402), (8, 16))),
        ("sample_blocks_4.5", {100: (3, 16), 120: (4, 16)}),
    ],
)
def test_allele_counts(name, expected, suffix, tmp_path):
    path = vcfs.converted(FAULTS / f"{name}.vcf", tmp_path / f"calls{suffix}")
    snps = vcfs.snps_of(any_store([path], tmp_path / "store"))
    counts = {
        at: tuple(np.sum(list(snp[3].values()), axis=0)) for (_, at), snp in snps.items() if at < 10_000
    }
    assert counts == expected


@pytest.mark.parametrize("suffix", [".vcf", ".bcf"])
def test_block_lengths(suffix, tmp_path):
    path = vcfs.converted(FAULTS / "length_blocks_4.5.vcf", tmp_path / f"calls{suffix}")
    assert (
        read_json(armscan.ingest(path, tmp_path / "store").path / "ingest.json")["uncalled_bases"] == 90_975
    )


@pytest.mark.parametrize("name", ["common_snps_only", "f2_cross"])
def test_a_cohort_without_rare_alleles(name, tmp_path):
    summary = read_json(armscan.run(FAULTS / f"{name}.vcf.gz", tmp_path) / "summary.json")
    assert "no rare alleles" in summary["populations_not_scanned"][0]["reason"]
    assert (tmp_path / "inversions.tsv").exists()


def test_side_files(demo, tmp_path):
    store = armscan.ingest(demo / "cohort.vcf.gz", tmp_path, mask=FAULTS / "mask_with_row_names.bed")
    assert (store.excluded("chr4").tolist(), store.excluded("chr1").tolist()) == (
        [[1_000_001, 3_000_000]],
        [],
    )
    for suffix in ("gtf", "gff3"):
        genes = read_genes(FAULTS / f"gene_copies.{suffix}", store).overlapping("chr2", 1, 4_000_000, 0)
        assert [(gene.start, gene.end) for gene in genes] == [(10_000, 10_120), (3_900_000, 3_900_120)]


def test_pooled_sequencing(tmp_path):
    with pytest.raises(armscan.InputError, match=r"pooled sequencing.*calling"):
        armscan.ingest(FAULTS / "pool_seq.vcf.gz", tmp_path / "store")


@pytest.mark.parametrize("name", ["plink_alleles_1_2", "dosage_only"])
def test_every_record_of_an_export_is_a_snp(name, tmp_path):
    summary = read_json(armscan.run(FAULTS / f"{name}.vcf.gz", tmp_path) / "summary.json")
    assert summary["snps"] == summary["records"]["read"]
