import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import vcfs
from support.vcfs import Record, any_store, naive_snps, snps_of, write_vcf

from armscan.core.errors import InputError
from armscan.core.tables import read_json
from armscan.formats import reader
from armscan.store.building.ingest import ingest


def records_of(store):
    records = read_json(store.path / "ingest.json")["records"]
    assert records["read"] == records["kept"] + sum(records["skipped"].values())
    assert records["kept"] <= store.snps
    return records


@pytest.mark.parametrize("seed", range(100))
def test_random_files_agree_with_cyvcf2(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(reader, "CHUNK_BYTES", int(rng.choice([61, 2000, 1 << 20])))
    samples = int(rng.choice([1, 2, 7, 9, 63, 64, 65, 130], p=[0.1, 0.2, 0.2, 0.2, 0.08, 0.08, 0.08, 0.06]))
    records, style = vcfs.random_records(rng, samples, 60), vcfs.random_style(rng, samples)
    if rng.random() < 0.3:
        rng.shuffle(records)
    suffix = [".vcf", ".gz", ".bgz", ".bcf", ".ubcf"][seed % 5]
    path = write_vcf(tmp_path / f"calls{suffix}", records, samples, style)
    store = any_store([path], tmp_path / "store", threads=1 + seed % 2)
    if style.leading_mark:
        # htslib cannot read VCF 4.4's leading phase marks.
        path = write_vcf(tmp_path / "unmarked.vcf", records, samples, replace(style, leading_mark=False))
    expected, count = naive_snps(path)
    assert expected and snps_of(store) == expected
    assert records_of(store)["read"] == count
    assert all((np.diff(store.sites(arm).position) > 0).all() for arm in store.arms)


@pytest.mark.parametrize("seed", range(30))
def test_split_and_joined_sites_are_the_same(seed, tmp_path):
    rng = np.random.default_rng(seed)
    joined = vcfs.random_records(rng, 6, 150)
    # An allele that leaves a base unknown says so only in the record that has the SNP.
    joined = [r for r in joined if len(r.alleles[0]) == 1 or len(r.alleles) < 3 or len(r.alleles[-1]) == 2]
    others = 0
    if seed % 2:
        # Other ALTs written as missing lose nothing only where every allele is a base, and is called.
        joined = [r for r in joined if {*r.alleles} <= set("ACGT") and all(None not in c for c in r.calls)]
        joined = [replace(r, calls=[call[:2] for call in r.calls]) for r in joined]
        others = None
    pieces = list(vcfs.split(joined, others))
    rng.shuffle(pieces)
    one = any_store([write_vcf(tmp_path / "joined.vcf", joined, 6)], tmp_path / "joined")
    other = any_store([write_vcf(tmp_path / "split.vcf", pieces, 6)], tmp_path / "split")
    assert snps_of(one) == snps_of(other)
    assert records_of(other)["read"] == len(pieces)


def test_every_record_left_out_is_counted_by_reason(tmp_path):
    varied, other = [(0, 1), (0, 0)], [(0, 0), (0, 1)]
    records = [
        Record("1", 1, ["A", "C"], varied),
        Record("1", 1, ["AT", "A"], varied),
        Record("1", 2, ["A", "C"], varied, filter="LowQual"),
        Record("1", 3, ["A", "C"], [(None, None), (None,)]),
        Record("1", 4, ["A", "C"], [(1, 1), (1, None)]),
        Record("1", 5, ["A", "<NON_REF>"], [(0, 0), (0, 0)], info="END=9"),
        Record("1", 10, ["A", "C", "G"], [(0, 1), (0, 2)]),
        *[Record("1", 11, ["A", "C"], varied)] * 2,
        *(Record("1", 12, ["A", "C"], calls) for calls in (varied, other)),
        *(Record("1", 13, alleles, varied) for alleles in (["A", "C"], ["C", "A"])),
        Record("1", 14, ["A", "G", "C"], [(1, 2), (2, 2)]),
    ]
    store = any_store([write_vcf(tmp_path / "calls.vcf", records, 2)], tmp_path / "store")
    assert records_of(store)["skipped"] == {
        "not a SNP": 1,
        "failed FILTER": 1,
        "no sample called": 1,
        "invariant": 1,
        "gVCF block": 1,
        "more than two alleles": 1,
        "joined with another record of its site": 1,
        "conflicting records at one position": 4,
    }
    snps = snps_of(store)
    assert [position for _, position in snps] == [1, 11, 14]
    assert snps["1", 14] == ("C", "G", -1, {"s0": (1, 2), "s1": (0, 2)})


def test_an_allele_of_unchosen_samples_does_not_count(tmp_path):
    records = vcfs.plain_records(np.random.default_rng(1), 5, 30)
    records = [replace(r, alleles=["A", "T", "G"], calls=[*r.calls[:4], (2, 2)]) for r in records]
    (tmp_path / "samples.txt").write_text("s0\ns1\ns2\ns3\n")
    path = write_vcf(tmp_path / "calls.vcf", records, 5)
    assert ingest(path, tmp_path / "store", samples=tmp_path / "samples.txt").arms[0].snps == 30


def test_damaged_input_gives_a_result_or_is_refused():
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-m", "support.fuzz", "30000"]
    words = subprocess.run(command, env=environment, check=True, capture_output=True).stdout.split()
    assert int(words[0]) > 3000 and int(words[2]) > 3000


SHARED_FILES = sorted([*vcfs.SHARED.glob("callers/*"), *vcfs.SHARED.glob("hts-specs/*/passed/*.vcf")])


@vcfs.needs_shared
@pytest.mark.parametrize("path", SHARED_FILES, ids=lambda path: str(path.relative_to(vcfs.SHARED)))
def test_files_of_real_callers_and_the_specification(path, tmp_path):
    import cyvcf2

    try:
        ingest(path, tmp_path / "ingested")
    except InputError as error:
        assert any(cause in str(error) for cause in ("too few samples", "too few SNPs", "no samples"))
    if cyvcf2.VCF(str(path)).samples:
        store = any_store([path], tmp_path / "store")
        expected, count = naive_snps(path)
        # The oracle knows neither records without GT, nor markers that share a position.
        places = Counter(
            (r.CHROM, r.POS) for r in cyvcf2.VCF(str(path)) if r.ID for _ in range(2 - ("GT" in r.FORMAT))
        )
        found = {
            place: snp for place, snp in snps_of(store).items() if places[place] < 2 or place in expected
        }
        assert found == expected
        assert records_of(store)["read"] == count


@vcfs.needs_shared
def test_stacks_order_gives_the_sorted_store(tmp_path):
    names = ("callers/stacks_capelin", "real/capelin")
    stacks, tidy = (snps_of(ingest(vcfs.SHARED / f"{name}.vcf.gz", tmp_path / name)) for name in names)
    assert list(stacks.items()) == list(tidy.items())
