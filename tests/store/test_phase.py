"""Phase in the store."""

import numpy as np
import pytest
from support.genotypes import calls_text, cells, random_alleles, write_fields, write_plink

from armscan.core.tables import read_json
from armscan.store.building.ingest import ingest
from armscan.store.phase import ALT_FIRST, REF_FIRST


def plain_order(alleles):
    return REF_FIRST * (alleles == [0, 1]).all(2) + ALT_FIRST * (alleles == [1, 0]).all(2)


@pytest.mark.parametrize("suffix", ["vcf", "bcf"])
@pytest.mark.parametrize(
    ("share", "set_snps", "kind"),
    [(1, None, "phased"), (0, None, "unphased"), (0.6, None, "partly phased"), (1, 5, "partly phased")],
)
def test_phase_and_phase_sets_are_kept(share, set_snps, kind, suffix, tmp_path):
    rng = np.random.default_rng(1)
    alleles, phased = random_alleles(rng, 300, 70, missing=0.05), rng.random((300, 70)) < share
    fields = {"GT": np.where(phased, calls_text(alleles, "|"), calls_text(alleles)).tolist()}
    sets = np.zeros((300, 70), int)
    if set_snps:
        sets = 1 + (np.arange(300)[:, None] + np.arange(70)) // set_snps
        fields["PS"] = cells(sets[..., None])
    store = ingest(write_fields(tmp_path / f"c.{suffix}", fields), tmp_path / "store")
    phase, order = store.phase(store.arms[0]), plain_order(alleles) * phased
    assert np.array_equal(phase.order, order)
    assert np.array_equal(phase.phase_set[order > 0], sets[order > 0])
    assert read_json(store.path / "ingest.json")["phase"] == kind


def test_phase_of_a_pgen(tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 50, 70, missing=0.05)
    store = ingest(write_plink(tmp_path / "c.pgen", alleles, phased=True), tmp_path / "store")
    assert np.array_equal(store.phase(store.arms[0]).order, plain_order(alleles))
