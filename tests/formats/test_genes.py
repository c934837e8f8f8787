import gzip

import numpy as np
import pytest
from support import vcfs

from armscan.core.errors import InputError
from armscan.formats.side_files.genes import read_genes

GFF = """##gff-version 3
10\t.\tchromosome\t1\t9000\t.\t.\t.\tID=chromosome:10
10\t.\tgene\t100\t500\t.\t+\t.\tID=gene:g1;Name=Abc%3B1
10\t.\tmRNA\t100\t500\t.\t+\t.\tID=t1;Parent=gene:g1;Name=Abc-201
10\t.\tncRNA_gene\t700\t900\t.\t-\t.\tID=gene:g2
"""
GTF = """chr10\t.\texon\t100\t200\t.\t+\t.\tgene_id "g1"; gene_name "Abc;1"; note "a=b";
chr10\t.\texon\t400\t500\t.\t+\t.\tgene_id "g1"; gene_name "Abc;1";
chr10\t.\texon\t700\t900\t.\t-\t.\tgene_id "g2";
"""
SPREADSHEET = """\ufeffMy genes,,,,,,,,\r
seqid,source,type,start,end,score,strand,phase,attributes\r
chr10,.,gene,100,500,.,+,.,"gene_id ""g1""; gene_name ""Abc;1"";"\r
chr10,.,Gene.,700,900,.,-,.,ID=g2\r
"""


@pytest.fixture
def store(tmp_path):
    records = vcfs.plain_records(np.random.default_rng(1), 4, 20, "chr10")
    return vcfs.any_store([vcfs.write_vcf(tmp_path / "calls.vcf", records, 4)], tmp_path / "store")


@pytest.mark.parametrize(
    "data",
    [
        *(text.encode() for text in (GFF, GFF + "##FASTA\n>10\nACGT\n", GFF.replace("\t", ";"), SPREADSHEET)),
        *(gzip.compress(text.encode()) for text in (GTF, GTF.replace("\t", "  "))),
    ],
    ids=["GFF3", "with FASTA", "semicolons", "spreadsheet", "GTF", "spaces"],
)
def test_annotations(data, store, tmp_path):
    (tmp_path / "genes").write_bytes(data)
    annotation = read_genes(tmp_path / "genes", store)
    genes = [(g.name, g.start, g.end, g.strand) for g in annotation.overlapping("chr10", 500, 700, 650)]
    assert genes == [("g2", 700, 900, "-"), ("Abc;1", 100, 500, "+")]
    assert annotation.overlapping("chr10", 501, 699, 650) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chr10\t1\t5\tgene\n", "holds no gene"),
        (GTF.replace("chr10", "2L"), "names no contig.*'2L'.*'chr10'"),
        (GTF.replace("100", "NA"), "line 1: 'NA' to '200'"),
        (GFF + "10\t.\tgene\t5", "line 6: .*nine columns"),
    ],
)
def test_unusable_annotations(text, cause, store, tmp_path):
    (tmp_path / "genes").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_genes(tmp_path / "genes", store)


@pytest.mark.parametrize(
    "rows",
    [
        ["gene 100 200 Name=tRNA", "gene 5000000 5000100 Name=tRNA"],
        ["gene 100 150 ID=tRNA", "gene 140 200 ID=tRNA", "gene 5000000 5000100 ID=tRNA"],
        [
            'transcript 100 200 gene_id "tRNA";',
            'exon 100 120 gene_id "tRNA";',
            'transcript 5000000 5000100 gene_id "tRNA";',
        ],
        [
            'exon 100 120 gene_id "tRNA";',
            'exon 180 200 gene_id "tRNA";',
            'exon 5000000 5000100 gene_id "tRNA";',
        ],
    ],
)
def test_copies_of_a_gene_stay_apart(rows, store, tmp_path):
    lines = ("chr10\t.\t{}\t{}\t{}\t.\t+\t.\t{}\n".format(*row.split(" ", 3)) for row in rows)
    (tmp_path / "genes").write_text("".join(lines))
    genes = read_genes(tmp_path / "genes", store).overlapping("chr10", 1, 10**7, 0)
    assert [(g.name, g.start, g.end) for g in genes] == [("tRNA", 100, 200), ("tRNA", 5_000_000, 5_000_100)]


def test_latin_1_is_refused_only_in_a_name(store, tmp_path):
    (tmp_path / "genes").write_bytes(GFF.replace("ID=gene:g2", "ID=g2;Note=5° end").encode("latin-1"))
    assert read_genes(tmp_path / "genes", store).overlapping("chr10", 800, 800, 0)[0].name == "g2"
    (tmp_path / "genes").write_bytes(GFF.replace("ID=gene:g2", "Name=Müller").encode("latin-1"))
    with pytest.raises(InputError, match="line 5: it is not UTF-8"):
        read_genes(tmp_path / "genes", store)
