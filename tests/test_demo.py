import cyvcf2
import numpy as np

from armscan import write_demo
from armscan.core.tables import read_json


def test_a_seed_gives_one_cohort(demo, tmp_path):
    assert (write_demo(tmp_path) / "cohort.vcf.gz").read_bytes() == (demo / "cohort.vcf.gz").read_bytes()


def test_the_truth_is_in_the_genotypes(demo):
    truth = read_json(demo / "truth.json")
    (sweep,), (inversion,) = truth["sweeps"], truth["inversions"]
    vcf = cyvcf2.VCF(str(demo / "cohort.vcf.gz"), gts012=True)
    karyotypes = np.array([inversion["karyotypes"][name] for name in vcf.samples])
    chrom, position, copies = map(
        np.array, zip(*((r.CHROM, r.POS, r.gt_types.copy()) for r in vcf), strict=True)
    )

    tags = (copies == karyotypes).all(axis=1) | (copies == 2 - karyotypes).all(axis=1)
    assert tags.sum() > 100
    assert set(chrom[tags]) == {inversion["chrom"]}
    assert inversion["start"] <= position[tags].min() and position[tags].max() <= inversion["end"]

    heterozygous = (copies == 1).mean(axis=1)
    near = abs(position - sweep["position"]) < 50_000
    swept, neutral = (heterozygous[near & (chrom == name)].sum() for name in (sweep["chrom"], "chr1"))
    assert swept < neutral / 3
