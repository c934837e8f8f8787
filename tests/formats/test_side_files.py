import gzip
from dataclasses import replace

import numpy as np
import pytest
from support import vcfs

from armscan.core import intervals
from armscan.core.errors import InputError
from armscan.core.names import match_contigs
from armscan.core.tables import read_json
from armscan.formats.side_files.genetic_map import read_genetic_map
from armscan.store.building import ancestral
from armscan.store.building.ingest import ingest

RECORDS = vcfs.plain_records(np.random.default_rng(1), 5, 100, step=10)


@pytest.fixture
def ingest_with(tmp_path):
    records = RECORDS + [replace(record, chrom="chr2", info="AA=T") for record in RECORDS]
    (tmp_path / "calls.vcf").write_bytes(vcfs.vcf_text(records, 5).replace(b"\ts0", b"\t007"))

    def run(**files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return ingest(tmp_path / "calls.vcf", tmp_path / "store", **{name: tmp_path / name for name in files})

    return run


def populations(store):
    return {name: [store.samples[k] for k in members] for name, members in store.populations.items()}


def warnings(store):
    return " ".join(read_json(store.path / "ingest.json")["warnings"])


@pytest.mark.parametrize(
    "table",
    [
        "sample\tpopulation\n007\t01\ns1\t01\ns2\tB\ns4\tB\n",
        "\ufeffSample ID,Sex,POPULATION\r\n007,F,01\r\n,,\r\ns1,M,01\r\ns2,,B\r\ns4,F,B",
        'Samples, by population;;\n\n"pop";"sample";\n"01";"007";\n01 ; s1;\nB;s2;\nB;s4;\n',
        "sep=;\nsample;population\rs4;B\rs2;B\rs1;01\r007;01\rs4;B\r",
        "# a popmap\n007   01\ns1 01\ns2\t B\ns4 B\n",
        "007\t01\ns1\t01\ns2\tB\ns4\tB\n",
        "01\t007\n01\ts1\nB\ts2\nB\ts4\n",
        "#FID IID pop\nf 007 01\nf s1 01\nf s2 B\nf s4 B\n",
    ],
)
def test_sample_tables_as_people_save_them(table, ingest_with):
    store = ingest_with(samples=table)
    assert populations(store) == {"01": ["007", "s1"], "B": ["s2", "s4"]}
    assert not warnings(store)


def test_a_list_of_samples_is_one_population(ingest_with):
    assert populations(ingest_with(samples="s4\ns3\ns2\ns1\n")) == {"all": ["s1", "s2", "s3", "s4"]}


def test_doubts_about_a_sample_table_are_warnings(ingest_with):
    store = ingest_with(samples="sample,population\nx,A\ns1,Sa\u0303o\ns2,São\ns3,\ns4,NA\n")
    assert populations(store) == {"São": ["s1", "s2"], "NA": ["s4"]}
    assert all(text in warnings(store) for text in ("lack: 'x'", "scan: 's3'", "'NA' is taken"))


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("samples", "sample\tpopulation\nx\tA\n", "names no sample.*'x'.*'007', 's1'"),
        ("samples", "sample,population\ns1,A\ns1,B\n", "line 3: duplicate sample 's1'"),
        ("samples", "s1,A,F\ns2,A,M\n", "line 1: .*no header"),
        ("samples", "sample population\ns1 New York\n", "line 2: spaces separate"),
        ("samples", "sample,population\ns1,A\ns2\tA\n", "line 3: .*one separator"),
        ("samples", "sample\ns1\n".encode("utf-16"), "line 1: it is not UTF-8"),
        ("samples", "s1,A\ns2,Nîmes\n".encode("latin-1"), "line 2: it is not UTF-8"),
        ("samples", b"PK\x03\x04\x14\0", "workbook"),
        ("mask", b"\xd0\xcf\x11\xe0\xa1", "workbook"),
        ("mask", "chrom start end\n1 2 100 300\n", "line 2: its first cell may be a row name"),
        ("mask", '"1" 2 100 300\n', "line 1: its first cell may be a row name"),
        ("samples", "s1,A\n7,A\n", "line 2: .*no sample '7', but they have '007'"),
        ("samples", "s1,North\ns2,North\ns3,NORTH\n", "both 'North' and 'NORTH'"),
        ("samples", "s1\ns2\n", "too few samples"),
        ("mask", "2L\t1\t5\n", "names no contig.*'2L'.*'chr1', 'chr2'"),
        ("mask", "chr1\t1\t5\nchr1\t1.500\t2.000\n", "line 2: .*not a BED row"),
        ("mask", "chr1\t9\t5\n", "line 1: 9 to 5"),
        ("mask", "chr1\t-1\t5\nchr1\t7\t9\n", "line 1: .*not a BED row"),
        ("mask", "chr1\t1\tNA\nchr1\t7\t9\n", "line 1: .*not a BED row"),
        ("mask", "chr1:1-5\n", "line 1: .*not a BED row"),
        ("callable", "track name=x\n", "nothing is callable"),
        ("arms", "chr1\t0\t500\tL\nchr1\t499\t900\tR\n", "line 2: this arm overlaps the one on line 1"),
        ("arms", "chr1\t0\t500\tp\nchr2\t0\t900\tp\n", "line 2: the name 'p' is also on line 1"),
        pytest.param("ancestral", f">1\n{'G' * 1000}\n>2\n{'A' * 1000}", "50% of SNPs", id="other assembly"),
        ("ancestral", "ACGT\n", "starts with '>'"),
        ("ancestral", ">2L\nACGT\n", "names no contig"),
        ("ancestral", ">chr1\nACGT\n", "has 4 bases, but there is a SNP at 1,000"),
    ],
)
def test_unusable_side_files_are_refused(option, text, cause, ingest_with):
    with pytest.raises(InputError, match=f"{option}.*{cause}"):
        ingest_with(**{option: text})


@pytest.mark.parametrize(
    "bed",
    [
        "chr1\t10\t30\nchr1\t25\t40\nchr2\t990\t1000\n",
        'browser position 1:1-9\ntrack name="a b"\n# note\n1 10 40 x\n\n2  990  1e+03\nUn 1 2\n',
        '\ufeffMy mask,,\r\nEnd,Chrom,Start\r\n40,chr1,10\r\n"1,000",chr2,990.0\r\n,,\r\n',
        gzip.compress(b"chr2;990;1000\nchr1;10;40"),
    ],
)
def test_masks_as_people_save_them(bed, ingest_with):
    store = ingest_with(mask=bed)
    assert [store.excluded(chrom).tolist() for chrom in ("chr1", "chr2")] == [[[11, 40]], [[991, 1000]]]
    assert store.sites(store.arms[0]).position[:2].tolist() == [10, 50]
    assert read_json(store.path / "ingest.json")["records"]["skipped"] == {"masked": 4}


def test_callable_is_the_complement_of_a_mask(ingest_with):
    store = ingest_with(callable="chr1\t100\t900\n", mask="chr1\t200\t300\n")
    assert store.excluded("chr1").tolist() == [[1, 100], [201, 300], [901, 90_000_000]]
    assert [(arm.name, arm.snps) for arm in store.arms] == [("chr1", 70)]


def test_arms_divide_contigs(ingest_with):
    store = ingest_with(arms="1\t500\t2000\t1R\n1\t0\t400\t1L\n2\t0\t1000\n")
    arms = [(arm.name, arm.chrom, arm.start, arm.end, arm.snps) for arm in store.arms]
    assert arms == [
        ("1L", "chr1", 1, 400, 40),
        ("1R", "chr1", 501, 2000, 50),
        ("chr2:1-1000", "chr2", 1, 1000, 100),
    ]
    assert store.sites(store.arms[1]).position[0] == 510
    assert "10 SNP records lie outside" in warnings(store)


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_a_fasta_polarises_in_place_of_info(chunk, ingest_with, monkeypatch):
    monkeypatch.setattr(ancestral, "_CHUNK_BYTES", chunk)
    sequence = "".join("N" * 9 + base for base in "AtaC-" * 20)
    lines = "\r\n".join(sequence[at : at + 61] for at in range(0, 1000, 61))
    fasta = f">other\nAC\n>ANCESTOR_for_chromosome:GRCh38:1:1:1000:1 A>T\n{lines}"
    store = ingest_with(ancestral=gzip.compress(fasta.encode()))
    assert store.sites(store.arms[0]).ancestral.tolist() == [0, 1, 0, -1, -1] * 20
    assert set(store.sites(store.arms[1]).ancestral) == {-1}
    assert not store.polarised and ingest_with().polarised


def test_contig_names_match_only_where_unambiguous():
    assert match_contigs(["2", "MT", "Chr3"], ["chr2", "chrM", "3"], "f") == {
        "2": "chr2",
        "MT": "chrM",
        "Chr3": "3",
    }
    assert match_contigs(["2", "chr2", "3"], ["chr2", "chr3", "Chr3"], "f") == {"chr2": "chr2"}


@pytest.mark.parametrize("seed", range(20))
def test_intervals_agree_with_sets(seed):
    def bases(stretches):
        return {base for start, end in stretches.tolist() for base in range(start, end + 1)}

    rng = np.random.default_rng(seed)
    one, other = (np.cumsum(rng.integers(0, [99, 15], (rng.integers(9), 2)), axis=1) for _ in range(2))
    merged = intervals.union(one)
    assert bases(merged) == bases(one) and (merged[1:, 0] > merged[:-1, 1] + 1).all()
    assert bases(intervals.subtract(merged, intervals.union(other))) == bases(one) - bases(other)
    assert set(np.flatnonzero(intervals.locate(merged, np.arange(120)) >= 0)) == bases(one)


@pytest.mark.parametrize(
    "text",
    [
        "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nchr1\t100\t1.5\t0.0\nchr1\t900\t0\t0.25\n",
        "chr position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1 100 1.5 0\n1 900 0 0.25\n",
        "pos,chr,cM\n900,1,0.25\n100,1,0\n",
        "1 rs1 0 100\n1 . 0.25 900\n9 . 0 5\n",
        "chr1\t100\t2\t0\nchr1\t900\t0\t0.25\n",
    ],
)
def test_genetic_maps(text, ingest_with, tmp_path):
    (tmp_path / "map").write_text(text)
    maps = read_genetic_map(tmp_path / "map", ingest_with())
    assert {chrom: [*map(list, pair)] for chrom, pair in maps.items()} == {"chr1": [[100, 900], [0, 0.25]]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 a 0 100\n1 b 0 900\n", "no genetic distance"),
        ("1 a 2 100\n1 b 1 900\n", "line 2: the map falls"),
        ("1 a 2 100\n1 b x 900\n", "line 2: .*not a row"),
        ("position rate cM\n100 1 0\n", "holds no row"),
    ],
)
def test_unusable_genetic_maps(text, cause, ingest_with, tmp_path):
    (tmp_path / "map").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_genetic_map(tmp_path / "map", ingest_with())


@pytest.mark.parametrize(
    "bed",
    [
        '"chrom"\t"start"\t"end"\n"1"\t2\t1e+02\t300\n',
        '"chrom" "start" "end"\n"7" "chr2" 100 300\n',
        "chrom\tstart\tend\n1\tchr2\t100\t300\n",
        '"","chrom","start","end"\n"1",2,100,300\n',
        "chrom\tstart\tend\nchr2\t100\t300\t900\n",
    ],
)
def test_row_names_are_not_taken_for_contigs(bed, ingest_with):
    store = ingest_with(mask=bed)
    assert [store.excluded(chrom).tolist() for chrom in ("chr1", "chr2")] == [[], [[101, 300]]]


def test_row_names_in_a_sample_table_and_a_map(ingest_with, tmp_path):
    rows = (f'"{k}" "s{k}" "{"AB"[k % 2]}"\n' for k in range(1, 5))
    store = ingest_with(samples='"sample" "population"\n' + "".join(rows))
    assert populations(store) == {"A": ["s2", "s4"], "B": ["s1", "s3"]}
    (tmp_path / "map").write_text('"chr" "pos" "cM"\n"1" 2 100 0\n"2" 2 900 1\n')
    assert read_genetic_map(tmp_path / "map", store)["chr2"][0].tolist() == [100, 900]


def test_another_encoding_matters_only_in_a_cell_that_is_used(ingest_with):
    table = "sample,population,site\n" + "".join(f"s{k},A,Besançon\n" for k in range(1, 5))
    assert list(ingest_with(samples=table.encode("latin-1")).populations) == ["A"]


def test_a_mask_of_contigs_without_records_is_a_warning(ingest_with, tmp_path):
    path = tmp_path / "calls.vcf"
    path.write_bytes(
        path.read_bytes().replace(b"##contig", b"##contig=<ID=chr9>\n##contig=<ID=2>\n##contig", 1)
    )
    assert "hold no records: 'chr9'. So it changes nothing" in warnings(ingest_with(mask="chr9\t1\t500\n"))
    assert ingest_with(mask="2\t10\t500\n").excluded("chr2").tolist() == [[11, 500]]


@pytest.mark.parametrize(
    ("option", "piece", "cause"),
    [
        ("mask", b"x" * 999, "line 1: it is longer than the limit of 4 MB"),
        ("samples", b"#\n" * 500, "larger than the limit for such a file, which is 2,000,000 lines"),
    ],
    ids=["line", "lines"],
)
def test_limits_are_refused(option, piece, cause, ingest_with):
    with pytest.raises(InputError, match=cause):
        ingest_with(**{option: gzip.compress(piece * 10_000, 1)})
