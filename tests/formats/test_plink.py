"""PLINK's .bed and .pgen filesets."""

import shutil

import numpy as np
import pytest
from support import genotypes, vcfs
from support.commands import execute, tables
from support.genotypes import hard_calls, random_alleles, write_plink

import armscan
from armscan.core.errors import InputError
from armscan.core.tables import read_json
from armscan.formats import reader
from armscan.store.building.ingest import ingest, ingest_part, merge_parts


def all_calls(store):
    return np.concatenate([store.calls(arm) for arm in store.arms])


@pytest.mark.parametrize("suffix", [".bed", ".pgen"])
@pytest.mark.parametrize("seed", range(6))
def test_calls_are_those_that_were_written(seed, suffix, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(reader, "CHUNK_BYTES", int(rng.choice([500, 1 << 20])))
    samples = int(rng.choice([5, 63, 64, 65, 130]))
    alleles = random_alleles(rng, 120, samples, missing=0.1)
    path = write_plink(tmp_path / f"c{suffix}", alleles, chroms=np.repeat(["1", "2", "10"], 40))
    chosen = [0, 1, *rng.permutation(np.arange(2, samples))[: rng.integers(2, samples)]][::-1]
    (tmp_path / "samples.txt").write_text("".join(f"s{n}\n" for n in chosen))
    store = ingest(path, tmp_path / "store", samples=tmp_path / "samples.txt")
    order = [int(name[1:]) for name in store.samples]
    assert sorted(order) == sorted(chosen)
    assert np.array_equal(all_calls(store), hard_calls(alleles)[:, order])
    sites = store.sites(store.arms[2])
    assert (sites.position[0], chr(sites.ref[0]), chr(sites.alt[0])) == (8100, "A", "G")


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
@pytest.mark.parametrize("kind", ["bed", "pgen"])
def test_what_plink2_makes_of_a_vcf_gives_its_store(kind, tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 200, 70, missing=0.05)
    vcf = genotypes.write_fields(tmp_path / "c.vcf", {"GT": genotypes.calls_text(alleles, "|")}, chroms="1")
    execute("plink2", "--vcf", vcf, f"--make-{kind}", "--out", tmp_path / "c")
    store, expected = ingest(tmp_path / f"c.{kind}", tmp_path / "plink"), ingest(vcf, tmp_path / "vcf")
    assert vcfs.snps_of(store) == vcfs.snps_of(expected)
    order = store.phase(store.arms[0]).order
    assert np.array_equal(order, expected.phase(expected.arms[0]).order * (kind == "pgen"))


def test_dosages_of_a_pgen(tmp_path):
    rng = np.random.default_rng(1)
    dosages = rng.uniform(0, 2, (50, 40))
    path = write_plink(tmp_path / "c.pgen", random_alleles(rng, 50, 40), dosages=dosages)
    store = ingest(path, tmp_path / "store")
    assert store.counts(store.arms[0], range(40)).alt == pytest.approx(dosages.sum(1), abs=0.3)


def test_parts_give_the_whole(tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 100, 9)
    path = write_plink(tmp_path / "c.bed", alleles)
    for part in range(3):
        ingest_part(path, tmp_path / f"part{part}", part=part, parts=3)
    store = merge_parts([tmp_path / f"part{part}" for part in (2, 0, 1)], tmp_path / "store")
    assert np.array_equal(all_calls(store), hard_calls(alleles))


def test_numbered_alleles_unseen_alleles_and_unplaced_markers(tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 90, 8)
    alleles[-1] = 0
    path = write_plink(tmp_path / "c.bed", alleles, chroms=np.repeat(["0", "1", "1"], 30), letters="12")
    bim = path.with_suffix(".bim")
    bim.write_text(bim.read_text().removesuffix("2\t1\n") + "0\t1\n")
    store = ingest(sorted(tmp_path.glob("c.*")), tmp_path / "store")
    assert [arm.chrom for arm in store.arms] == ["1"]
    assert np.array_equal(all_calls(store), hard_calls(alleles)[30:-1])
    assert sorted(read_json(store.path / "ingest.json")["records"]["skipped"].values()) == [1, 30]


def test_markers_at_one_place_of_a_linkage_map_are_all_kept(tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 60, 8)
    store = ingest(write_plink(tmp_path / "c.bed", alleles, 1000 * (np.arange(60) // 6 + 1)), tmp_path / "s")
    assert sorted(all_calls(store).tolist()) == sorted(hard_calls(alleles).tolist())


@pytest.mark.parametrize("human", [True, False])
def test_codes_23_to_26_are_sex_chromosomes_only_where_the_data_say_so(human, tmp_path):
    alleles = random_alleles(np.random.default_rng(1), 2400, 40)
    chroms = np.repeat(["1", "2", "3", "4", "23", "26"], 400)
    alleles[:, :2] = alleles[::-1, 2:4]
    if human:
        alleles[chroms == "23", 20:, 1] = alleles[chroms == "23", 20:, 0]
        alleles[chroms == "26", :, 1] = alleles[chroms == "26", :, 0]
    traits = ingest(write_plink(tmp_path / "c.bed", alleles, chroms=chroms), tmp_path / "store").traits
    assert traits.haploid == ({"23": list(range(20, 40)), "26": list(range(40))} if human else {})
    assert traits.not_recombining == ["26"] * human


@pytest.mark.parametrize(
    ("suffix", "edit", "cause"),
    [
        (".bim", None, "needs c.bim beside it"),
        (".fam", None, "needs c.fam beside it"),
        (".bed", lambda data: data[:-1], "cut short"),
        (".bed", lambda data: data[:3], "cut short"),
        (".bed", lambda data: data[:2] + b"\0" + data[3:], "c.bed"),
        (".bim", lambda data: data[: data.index(b"chr1\trs40")], "does not hold the variants of c.bim"),
        (".bim", lambda data: data + data, "does not hold the variants of c.bim"),
        (".bim", lambda data: data.replace(b"\t700\t", b"\tx\t"), "line 7"),
        (".bim", lambda data: b"", "line 1"),
        (".fam", lambda data: data + data.replace(b" s", b" t"), "c.bed does not hold"),
        (".fam", lambda data: data.replace(b"s1", b"s0"), "s0"),
        (
            ".fam",
            lambda data: b"my fish\n" + data.partition(b"\n")[2],
            "line 1: it does not have the columns",
        ),
        (".fam", lambda data: b"", "lists no sample"),
        (".pgen", lambda data: data[:-20], "cut short"),
        (".psam", lambda data: data + b"extra\n", "does not hold the 9 samples"),
    ],
)
def test_a_damaged_fileset_is_refused_and_nothing_is_written(suffix, edit, cause, tmp_path):
    path = tmp_path / ("c.pgen" if suffix in (".pgen", ".psam") else "c.bed")
    damaged = write_plink(path, random_alleles(np.random.default_rng(1), 50, 8)).with_suffix(suffix)
    if edit:
        damaged.write_bytes(edit(damaged.read_bytes()))
    else:
        damaged.unlink()
    with pytest.raises(InputError, match=cause):
        ingest(path, tmp_path / "store")
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("header", ["", "FID IID PAT MAT SEX PHENO\n", '"V1" "V2" "V3" "V4" "V5" "V6"\n'])
def test_a_fam_as_r_saves_it_shifts_no_name(header, tmp_path):
    path = write_plink(tmp_path / "c.bed", random_alleles(np.random.default_rng(1), 50, 6))
    expected = ingest(path, tmp_path / "clean").identity
    path.with_suffix(".fam").write_text(header + "".join(f'"f" "s{n}" 0 0 NA -9\r\n' for n in range(6)))
    assert ingest(path, tmp_path / "store").identity == expected


@pytest.mark.parametrize("given", ["c", "c.bim"])
def test_a_prefix_or_a_table_alone_names_the_file_to_give(given, tmp_path):
    write_plink(tmp_path / "c.bed", random_alleles(np.random.default_rng(1), 50, 8))
    with pytest.raises(InputError, match=r"give .*c\.bed"):
        ingest(tmp_path / given, tmp_path / "store")


@vcfs.needs_shared
def test_a_real_bed_gives_the_tables_of_its_vcf(tmp_path):
    bed, vcf = (
        armscan.run(vcfs.SHARED / "real" / f"human_chr15.{kind}", tmp_path / kind, only="inversions")
        for kind in ("bed", "vcf.gz")
    )
    assert tables(bed) == tables(vcf)
    assert (bed / "samples.tsv").read_text() == (vcf / "samples.tsv").read_text()
