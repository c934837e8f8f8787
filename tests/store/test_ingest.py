import gzip
from dataclasses import replace

import numpy as np
import pytest
from support import vcfs
from support.vcfs import Record, Style, write_vcf

from armscan.core.errors import InputError
from armscan.core.tables import read_json
from armscan.formats import reader
from armscan.formats.vcf import header
from armscan.store.building import merge, sorting
from armscan.store.building.ingest import STORE_FILES, ingest, ingest_part, merge_parts
from armscan.store.reading import Store

SAMPLES = 6
RECORDS = vcfs.plain_records(np.random.default_rng(1), SAMPLES, 200)
TEXT = vcfs.vcf_text(RECORDS, SAMPLES)
LINES = TEXT.splitlines(keepends=True)


def contents(folder):
    return {name: (folder / name).read_bytes() for name in STORE_FILES}


@pytest.mark.parametrize("parts", [1, 2, 7, 40])
def test_parts_give_the_same_store(parts, tmp_path, monkeypatch):
    rng = np.random.default_rng(parts)
    records = list(vcfs.split(vcfs.random_records(rng, 30, 300)))
    paths = [tmp_path / name for name in ("a.vcf.gz", "b.gz", "c.bgz")]
    # Blocks shorter than a line: some parts hold no line's start at all.
    paths[0].write_bytes(vcfs.bgzip(vcfs.vcf_text(records[:20], 30, Style(final_newline=False)), 50))
    write_vcf(paths[1], records[20:60], 30)
    write_vcf(paths[2], records[60:], 30)
    ingest(paths, tmp_path / "whole", threads=2)
    monkeypatch.setattr(sorting, "_GROUP_ROWS", 50)
    monkeypatch.setattr(merge, "_STEP_CALLS", 200)
    for part in range(parts):
        ingest_part(paths, tmp_path / f"part{part}", part=part, parts=parts, threads=1)
    merge_parts([tmp_path / f"part{part}" for part in rng.permutation(parts)], tmp_path / "merged")
    assert contents(tmp_path / "merged") == contents(tmp_path / "whole")

    folders = []
    for path in paths:
        for part in range(3):
            folders.append(tmp_path / f"{path.name}.{part}")
            ingest_part(path, folders[-1], part=part, parts=3, threads=1)
    merge_parts(folders, tmp_path / "by_file")
    assert contents(tmp_path / "by_file") == contents(tmp_path / "whole")
    with pytest.raises(InputError, match=r"Part 0 of 3 .* is missing"):
        merge_parts(folders[1:], tmp_path / "short")
    with pytest.raises(InputError, match="overlap"):
        merge_parts(folders + folders[-3:], tmp_path / "twice")


def test_one_cohort_written_in_many_ways_gives_identical_tables(tmp_path):
    from armscan import run

    rng, n = np.random.default_rng(3), 50
    records = vcfs.inverted_cohort(rng, n, 600)
    shuffled, order = [records[k] for k in rng.permutation(len(records))], rng.permutation(n).tolist()
    noise = [replace(r, alleles=["AC", "A"], calls=r.calls[::-1]) for r in records[::7]]
    noise += [replace(r, position=r.position + 1, filter="LowQual") for r in records[::9]]
    noise += [replace(r, position=r.position + 2, alleles=["G"], calls=[(0, 0)] * n) for r in records[::5]]
    unused = [
        replace(r, alleles=["A", "G", "T", "*"], calls=[tuple(a and 2 for a in call) for call in r.calls])
        for r in records
    ]
    ways = {
        "plain": [("a.vcf", records, Style())],
        "gzip, CRLF": [("a.gz", records, Style(newline="\r\n", final_newline=False))],
        "bgzip, no contig lines": [("a.bgz", records, Style(version="4.0", contig_lines=False))],
        "BCF": [("a.bcf", records, Style(keys=("GT", "DP")))],
        "phase marks": [("a.vcf", records, Style(version="4.4", marks="/|", leading_mark=True))],
        "fields": [
            ("a.vcf", records, Style(keys=("GT", "XS", "GQ", "DP"), drop_fields=True, lower_case=True))
        ],
        "out of order": [("a.vcf", shuffled, Style(sample_order=order))],
        "chunks": [("c.bcf", records[700:], Style()), ("a.gz", records[:700], Style(sample_order=order))],
        "other records": [("a.vcf", records + noise, Style())],
        "unused alleles": [("a.vcf", unused, Style())],
        "split": [("a.vcf", list(vcfs.split(unused)), Style())],
    }
    outcomes = []
    for way, files in ways.items():
        folder = tmp_path / way
        folder.mkdir()
        paths = [write_vcf(folder / name, part, n, style) for name, part, style in files]
        run(paths, folder / "out", only="inversions", workdir=folder, threads=1)
        names = ("out/inversions.tsv", "out/karyotypes.tsv")
        outcomes.append([(folder / name).read_bytes() for name in names])
        outcomes[-1].append(vcfs.snps_of(Store.open(folder / "store")))
        assert outcomes[-1] == outcomes[0], way
    assert b"\tchr2\t" in outcomes[0][0]


def edited(line, change):
    return b"".join([*LINES[: line - 1], change(LINES[line - 1]), *LINES[line:]])


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


BAD_FILES = {
    "is empty": b"",
    "not with ##fileformat": b"%PDF-1.7",
    "workbook": b"PK\x03\x04 a zip file",
    "line 2: the header ends here": LINES[0] + LINES[-1],
    "is truncated: its compressed": gzip.compress(TEXT)[:-40],
    "is truncated": vcfs.bgzip(TEXT, 500)[:-28],
    "damaged gzip": flipped(vcfs.bgzip(TEXT, 500), -34),
    "damaged bgzip": vcfs.bgzip(TEXT[:5000])[:-28] + bytes(40) + vcfs.bgzip(TEXT[5000:]),
    "line 50: it has 14 tab-separated columns, and the header has 15": edited(50, lambda s: s[:-5] + b"\n"),
    "line 51: it has 16 tab": edited(51, lambda s: s[:-1] + b"\t0/0\n"),
    "line 213: it has 4 tab": TEXT[: -len(LINES[-1]) + 14],
    "line 52: sample 's5' has '0/2'": edited(52, lambda s: s[:-4] + b"0/2\n"),
    "line 53: sample 's5' has '0/'": edited(53, lambda s: s[:-4] + b"0/\n"),
    "ploidy of at most 15": edited(53, lambda s: s[:-4] + b"0" + b"/0" * 15 + b"\n"),
    "line 54: CHROM is 'chr1' and POS is '-4100'": edited(54, lambda s: s.replace(b"\t", b"\t-", 1)),
    "line 13: duplicate sample 's1'": TEXT.replace(b"s2", b"s1"),
    "line 13: a sample's name is not UTF-8": TEXT.replace(b"s2", b"s\xe9"),
    "line 13: the columns must be": TEXT.replace(b"\t", b" "),
    "line 226: a second header": TEXT + TEXT.replace(b"s1\ts2", b"s2\ts1"),
    "no samples, and so no genotypes": b"".join(
        b"\t".join(s.strip().split(b"\t")[:8]) + b"\n" for s in LINES
    ),
    "There are no genotypes": TEXT.replace(b"\tGT\t", b"\tXS\t"),
    "too few samples": vcfs.vcf_text(RECORDS, 3),
    "too few SNPs.*failed FILTER: 200": TEXT.replace(b"\tPASS", b"\tLowQual"),
    "too few SNPs.*records read: 0": b"".join(LINES[:13]),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_input_names_the_file_and_cause_and_leaves_nothing(cause, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_BYTES", 700)
    (tmp_path / "calls.vcf").write_bytes(BAD_FILES[cause])
    with pytest.raises(InputError, match=f"calls.vcf.*{cause}"):
        ingest(tmp_path / "calls.vcf", tmp_path / "store")
    assert [path.name for path in tmp_path.iterdir()] == ["calls.vcf"]


def test_a_part_names_the_line_of_the_whole_file(tmp_path):
    (tmp_path / "calls.vcf.gz").write_bytes(vcfs.bgzip(edited(200, lambda s: s[:-5] + b"\n"), 300))
    with pytest.raises(InputError, match="line 200:"):
        ingest_part(tmp_path / "calls.vcf.gz", tmp_path / "part", part=1, parts=2)


@pytest.mark.parametrize(("suffix", "cut"), [(".bcf", 28), (".bcf", 99), (".ubcf", 5)])
def test_a_truncated_bcf_is_refused(suffix, cut, tmp_path):
    path = write_vcf(tmp_path / f"calls{suffix}", RECORDS, SAMPLES)
    path.write_bytes(path.read_bytes()[:-cut])
    with pytest.raises(InputError, match="truncated"):
        ingest(path, tmp_path / "store")


def test_harmless_oddities_are_read(tmp_path):
    second = vcfs.vcf_text(RECORDS[100:], SAMPLES).replace(b"1\n", b"1\t\n").replace(b"0\n", b"0  \n")
    (tmp_path / "odd.vcf").write_bytes(
        b"\xef\xbb\xbf" + b"".join(LINES[:113]) + b"\n" + second + b"\r\n \t\n"
    )
    for suffix in ("tbi", "csi", "gzi", "idx"):
        (tmp_path / f"odd.vcf.{suffix}").write_bytes(b"an index")
    odd = ingest(sorted(tmp_path.iterdir()), tmp_path / "odd")
    assert vcfs.snps_of(odd) == vcfs.snps_of(
        ingest(write_vcf(tmp_path / "a.vcf", RECORDS, 6), tmp_path / "a")
    )


def test_inputs_must_be_pieces_of_one_cohort(tmp_path):
    first = write_vcf(tmp_path / "a.vcf", RECORDS[:101], SAMPLES)
    with pytest.raises(InputError, match=r"a.vcf and .*b.vcf overlap: both hold the SNP at chr1:10100"):
        ingest([first, write_vcf(tmp_path / "b.vcf", RECORDS[100:], SAMPLES)], tmp_path / "store")
    with pytest.raises(InputError, match=r"c.vcf lacks samples that other inputs have: 's5'"):
        ingest([first, write_vcf(tmp_path / "c.vcf", RECORDS[101:], 5)], tmp_path / "store")
    with pytest.raises(InputError, match=r"Cannot read .*d.vcf"):
        ingest([first, tmp_path / "d.vcf"], tmp_path / "store")


def test_one_contig_under_two_names_is_a_warning(tmp_path):
    records = RECORDS + [replace(record, chrom="1") for record in RECORDS]
    store = ingest(write_vcf(tmp_path / "calls.vcf", records, SAMPLES), tmp_path / "store")
    assert "'1', 'chr1'" in read_json(store.path / "ingest.json")["warnings"][0]


def test_limits_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "calls.vcf"
    path.write_bytes(LINES[0] + vcfs.COLUMNS.encode() + b"\ts" * (header.MAX_SAMPLES + 1))
    with pytest.raises(InputError, match="more samples than the limit of 1,000,000"):
        ingest(path, tmp_path / "store")
    path.write_bytes(gzip.compress(b"##\n" * (1 << 20), 1) * 90 + gzip.compress(TEXT))
    with pytest.raises(InputError, match="header is longer than the limit of 256 MB"):
        ingest(path, tmp_path / "store")
    monkeypatch.setattr(reader, "CHUNK_BYTES", 500)
    monkeypatch.setattr("armscan.formats.text.MAX_LINE_BYTES", 2000)
    path.write_bytes(edited(30, lambda line: b"x" * 9000 + line))
    with pytest.raises(InputError, match="line 30: it is longer than the limit"):
        ingest(path, tmp_path / "store")


def test_short_scaffolds_are_listed(tmp_path):
    short = [replace(RECORDS[0], chrom=f"scaffold{k}") for k in (10, 9)]
    store = ingest(write_vcf(tmp_path / "calls.vcf", short + RECORDS, SAMPLES), tmp_path / "store")
    assert read_json(store.path / "ingest.json")["arms_too_short"] == ["scaffold9", "scaffold10"]
    assert [[arm.name for arm in batch] for batch in store.batches] == [["chr1"]]


@pytest.mark.parametrize("suffix", [".vcf", ".bcf"])
def test_a_gvcf_says_what_was_callable(suffix, tmp_path):
    def block(record, length=99, calls=(0, 0)):
        info = f"END={record.position + length}"
        return Record(record.chrom, record.position + 1, ["A", "<NON_REF>"], [calls] * SAMPLES, info=info)

    blocks = [block(record) for record in RECORDS]
    blocks[2] = block(RECORDS[2], calls=(None, None))
    blocks[4] = block(RECORDS[4], length=50)
    blocks[6] = replace(blocks[6], filter="LowQual")
    blocks[8] = replace(blocks[8], info=blocks[8].info + ";DP=0")
    ordinary = [replace(record, chrom="chr2") for record in RECORDS]
    ordinary += [block(record, length=1) for record in ordinary]
    ordinary.append(Record("chr2", 7, ["A" * 19_000, "A"], RECORDS[0].calls))
    ordinary.append(Record("chr2", 5, ["A", "<DEL>"], RECORDS[0].calls, info="END=19000"))
    store = ingest(
        write_vcf(tmp_path / f"g{suffix}", RECORDS + blocks + ordinary, SAMPLES), tmp_path / "store"
    )
    expected = [[1, 99], [301, 399], [551, 599], [701, 799], [901, 999], [20100, 90_000_000]]
    assert store.excluded("chr1").tolist() == expected
    assert store.excluded("chr2").tolist() == []


def test_zero_depth_and_block_lengths_in_format(tmp_path):
    def line(position, keys, value):
        return f"chr1\t{position}\t.\tA\t<*>\t.\t.\t.\t{keys}" + f"\t{value}" * SAMPLES + "\n"

    blocks = (
        line(1, "GT:DP:LEN", "0/0:5:20050") + line(20051, "GT:DP", "0/0:0") + line(20052, "GT:DP", "0/0:3")
    )
    (tmp_path / "g.vcf").write_bytes(TEXT + blocks.encode())
    excluded = ingest(tmp_path / "g.vcf", tmp_path / "store").excluded("chr1")
    assert excluded.tolist() == [[20051, 20051], [20053, 90_000_000]]
