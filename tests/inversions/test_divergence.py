"""Fst, dxy and diversity by arrangement."""

import allel
import numpy as np
import pytest
from support.haplotypes import carriers, copies, neutral, run

START, END = 1_230_000, 2_770_000


def cohort(carries):
    """Carriers differ from the others at a tenth of the SNPs, and have a quarter of their diversity."""
    arm, rng = neutral(), np.random.default_rng(1)
    alleles, inside = arm.alleles.copy(), arm.between(START, END)
    founder = alleles[:, 0] ^ (rng.random(len(alleles)) < 0.1)
    fixed = inside & (rng.random(len(alleles)) < 0.75)
    alleles[np.ix_(fixed, carries)] = founder[fixed, None]
    return type(arm)(arm.position, alleles)


def by_scikit_allel(arm, row, counted, other):
    one, two = (allel.HaplotypeArray(arm.alleles[:, own]).count_alleles(1) for own in (counted, other))
    place = {"start": int(row["start"]), "stop": int(row["end"])}
    inside = arm.between(*place.values())
    return [
        np.divide(*(terms.sum() for terms in allel.hudson_fst(one[inside], two[inside]))),
        allel.sequence_divergence(arm.position, one, two, **place),
        *(allel.sequence_diversity(arm.position, counts, **place) for counts in (one, two)),
    ]


def figures(row):
    return [float(row[name]) for name in ("fst", "dxy", "pi_counted", "pi_other")]


def test_homokaryotypes_give_scikit_allels_figures_in_all_and_along_the_inversion(tmp_path):
    carries = carriers(160, 0.35)
    arm, truth = cohort(carries), copies(carries).repeat(2)
    results = run(tmp_path, arm)
    along = results.table("divergence.tsv", *results.calls)
    assert len(along) == 40 and sum(int(line["snps"]) for line in along) == int(results.calls[0]["snps"])
    for row in [*results.calls, *along[::13]]:
        assert figures(row) == pytest.approx(by_scikit_allel(arm, row, truth == 2, truth == 0), rel=1e-4)


def test_heterokaryotypes_stand_in_for_an_absent_homokaryotype(tmp_path):
    carries = np.arange(160) % 10 == 0
    (row,) = run(tmp_path, cohort(carries)).calls
    expected = by_scikit_allel(cohort(carries), row, carries, ~carries)
    assert figures(row) == pytest.approx(expected, rel=0.06, abs=3e-5)
