"""`armscan genotype`: an earlier run's inversions in samples that it never saw."""

import gzip

import numpy as np
import pytest
from support.commands import armscan as command
from support.genotypes import FORMATS, calls_text, diploids, write_as, write_fields, write_plink
from support.haplotypes import Haplotypes, carriers, copies, inverted, neutral, run
from support.vcfs import SHARED, needs_shared

import armscan
from armscan.core.errors import InputError
from armscan.core.tables import read_table

CARRIES = carriers(160, 0.35)
ARM = inverted(neutral(), 1_230_000, 2_770_000, CARRIES)
# The earlier run has the first 50 samples.
NEW, TRUTH = diploids(ARM)[:, 50:], copies(CARRIES)[50:]
HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tnew\n"


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return run(tmp_path_factory.mktemp("earlier"), Haplotypes(ARM.position, ARM.alleles[:, :100])).folder


def genotyped(earlier, inputs, folder):
    rows = read_table(armscan.genotype(earlier, inputs, folder / "new") / "karyotypes.tsv")
    return [row for row in rows if row["inversion"] == "inv1"]


def karyotypes(rows):
    return [int(row["karyotype"].replace("NA", "-1")) for row in rows]


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_true_karyotypes(earlier, tmp_path, kind):
    file = write_as(kind, tmp_path, NEW[::3], ARM.position[::3])
    assert karyotypes(genotyped(earlier, file, tmp_path)) == TRUTH.tolist()


@pytest.mark.parametrize("karyotype", [0, 1, 2])
@pytest.mark.parametrize("written", ["every site", "gvcf", "plink", "variants only"])
def test_a_single_sample(earlier, tmp_path, karyotype, written):
    own, file = NEW[:, np.flatnonzero(karyotype == TRUTH)[:1]], tmp_path / "one.vcf"
    calls, varies = [row[0] for row in calls_text(own)], own.any(axis=(1, 2))
    if written == "plink":
        file = write_plink(tmp_path / "one.bed", 1 - own, ARM.position, "1", letters=("G", "A"))
    else:
        lines, covered = [], 0
        for position, call, is_variant in zip(ARM.position.tolist(), calls, varies, strict=True):
            if is_variant and written == "gvcf" and position > covered + 1:
                lines.append(f"chr1\t{covered + 1}\t.\tA\t<NON_REF>\t.\t.\tEND={position - 1}\tGT\t0/0\n")
            if is_variant or written == "every site":
                lines.append(f"chr1\t{position}\t.\tA\t{'G' if is_variant else '.'}\t.\t.\t.\tGT\t{call}\n")
                covered = position
        file.write_text(HEADER + "".join(lines))
    (row,) = genotyped(earlier, file, tmp_path)
    if written == "variants only" and row["karyotype"] == "NA":
        # Absent sites could be REF or uncalled. A sample that has most of the tags is not in doubt.
        assert karyotype == 0 and "only variants" in row["reason"]
    else:
        assert (row["karyotype"], row["reason"]) == (str(karyotype), "NA")


def test_too_few_tags_give_na_with_the_reason(earlier, tmp_path):
    calls = NEW.copy()
    calls[:, 3] = -1
    rows = genotyped(
        earlier, write_fields(tmp_path / "c.vcf", {"GT": calls_text(calls)}, ARM.position), tmp_path
    )
    assert karyotypes(rows) == np.where(np.arange(30) == 3, -1, TRUTH).tolist()
    assert rows[3]["reason"].startswith("0 of ") and rows[3]["tags_called"] == "0"
    shifted = write_fields(tmp_path / "d.vcf", {"GT": calls_text(NEW)}, ARM.position + 4_000_000)
    assert all("check the assembly" in row["reason"] for row in genotyped(earlier, shifted, tmp_path))


def test_the_command_and_its_refusals(earlier, tmp_path):
    file = write_as("vcf", tmp_path, NEW[::5], ARM.position[::5])
    printed = command("genotype", earlier, file, "--outdir", tmp_path / "out").stdout
    assert f"inv1: {np.sum(TRUTH == 0)} with karyotype 0" in printed
    before = (earlier / "karyotypes.tsv").read_bytes()
    with pytest.raises(InputError, match="another armscan command"):
        armscan.genotype(earlier, file, earlier)
    assert (earlier / "karyotypes.tsv").read_bytes() == before
    with pytest.raises(InputError, match="no readable inversions/keys"):
        armscan.genotype(tmp_path / "out", file, tmp_path / "other")


@needs_shared
@pytest.mark.parametrize("name", ["capelin", "shiner"])
def test_half_of_a_real_cohort_gets_the_karyotypes_of_the_whole_run(tmp_path, name):
    vcf = SHARED / "real" / f"{name}.vcf.gz"
    with gzip.open(vcf, "rt") as lines:
        samples = next(line for line in lines if line.startswith("#CHROM")).split()[9:]
    (tmp_path / "half.tsv").write_text("\n".join(["sample", *samples[::2]]))
    whole = armscan.run(vcf, tmp_path / "whole", only="inversions")
    half = armscan.run(vcf, tmp_path / "half", only="inversions", samples=tmp_path / "half.tsv")
    new = armscan.genotype(half, vcf, tmp_path / "new")
    ids = {row["chrom"]: row["id"] for row in reversed(read_table(half / "inversions.tsv"))}
    calls = [row for row in read_table(whole / "inversions.tsv") if row["verdict"] == "inversion"]
    assert calls
    for call in calls:
        expected, given = (
            {
                row["sample"]: row["karyotype"]
                for row in read_table(run / "karyotypes.tsv")
                if row["inversion"] == own
            }
            for run, own in ((whole, call["id"]), (new, ids[call["chrom"]]))
        )
        agree = [given[sample] == expected[sample] for sample in samples[1::2] if expected[sample] != "NA"]
        assert np.mean(agree) >= 0.98
