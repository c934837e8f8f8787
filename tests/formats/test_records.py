"""What single records mean, as real callers write them. Each is read as VCF and as BCF."""

import pytest
from support import vcfs
from support.vcfs import any_store, snps_of

from armscan.core.errors import InputError
from armscan.core.tables import read_json
from armscan.store.building.ingest import ingest


@pytest.fixture(params=[".vcf", ".bcf"])
def written(request, tmp_path):
    """Writes rows of "POS REF ALT INFO FORMAT calls..." on one contig."""
    return lambda *rows: vcfs.write_rows(tmp_path / f"calls{request.param}", rows)


@pytest.fixture
def calls_of(written, tmp_path):
    """{position: (REF and ALT, each sample's ALT copies or None)} for such rows."""

    def read(*rows):
        snps = snps_of(any_store([written(*rows)], tmp_path / "store"))
        return {
            position: (ref + alt, [copies if called else None for copies, called in calls.values()])
            for (_, position), (ref, alt, _, calls) in snps.items()
        }

    return read


def test_a_call_without_reads_is_missing_unless_it_was_imputed(calls_of):
    assert calls_of(
        "1 A G . GT:AD:DP 0/1:4,4:8 0/0:0,0:0 0/0:0,0:10 0/0:.:. 1/1:0,0:0",
        "2 A G . GT:AD 0/1:4,4 0/0:0,0 0/0:10,0 0/0 1/1:0,100",
        "3 A G . GT:DP:DS 0/1:8:1 0/0:0:0.1 0/0:9:0 0/0:0:0 1/1:0:1.9",
        "4 A G . GT:GP:DP 0/1:0,1,0:8 0/0:1,0,0:0 0/0:1,0,0:9 0/0:1,0,0:0 1/1:0,0,1:0",
    ) == {
        1: ("AG", [1, None, 0, 0, None]),
        2: ("AG", [1, None, 0, 0, 2]),
        3: ("AG", [1, 0, 0, 0, 2]),
        4: ("AG", [1, 0, 0, 0, 2]),
    }


def test_each_changed_base_is_a_snp(calls_of):
    assert calls_of(
        "10 AT GT,GC . GT 1/1 1/2 0/2 0/0",
        "20 CAT CGT,CA . GT 1/1 0/1 0/2 0/0",
        "30 CAT TAC . GT 1/1 0/1 0/0 0/0",
        "40 CAT CGT,CGGT . GT 1/1 0/1 2/2 0/0",
        f"100 {'A' * 60} {'C' * 60} . GT 1/1 0/1 0/0 0/0",
    ) == {
        10: ("AG", [2, 2, 1, 0]),
        11: ("TC", [0, 1, 1, 0]),
        21: ("AG", [2, 1, 0, 0]),
        30: ("CT", [2, 1, 0, 0]),
        32: ("TC", [2, 1, 0, 0]),
        41: ("AG", [2, 1, None, 0]),
    }


def test_alleles_that_were_split_add_up_and_a_copy_counts_once(calls_of):
    assert calls_of(
        "10 A G . GT 1/1 0/1 0/0 0/0",
        "10 AT GC . GT 0/0 0/1 0/1 0/0",
        "11 T C . GT 0/0 0/1 0/1 0/0",
    ) == {10: ("AG", [2, 2, 1, 0]), 11: ("TC", [0, 1, 1, 0])}


def test_the_ancestral_allele_of_a_padded_snp_is_read_at_the_changed_base(written, tmp_path):
    calls = "GT 1/1 0/1 0/0 0/0"
    store = any_store([written(f"20 CAT CGT AA=CGT {calls}", f"30 AAT AGT AA=A {calls}")], tmp_path / "store")
    assert store.sites(store.arms[0]).ancestral.tolist() == [1, -1]


@pytest.mark.parametrize("chunk", [40, 1 << 20])
def test_a_sample_is_ref_inside_its_own_block(chunk, calls_of, monkeypatch):
    monkeypatch.setattr("armscan.formats.reader.CHUNK_BYTES", chunk)
    assert calls_of(
        "50 A <*> . GT:LEN . . 0/0:51 0/0:100",
        "100 A G,<*> . GT:LEN 1/1 0/0:30 . .",
        "120 A G . GT 1/1 . . .",
        "150 A G . GT 0/1 . . .",
    ) == {100: ("AG", [2, 0, 0, 0]), 120: ("AG", [2, 0, None, 0]), 150: ("AG", [1, None, None, None])}


def test_block_lengths_say_what_was_callable(written, tmp_path):
    blocks = (f"{start} A <*> . GT:LEN" + " 0/0:900" * 4 for start in (1, 1001))
    store = any_store([written(*blocks, "2000 A G . GT 0/1 0/0 0/0 0/0")], tmp_path / "store")
    assert store.excluded("1").tolist() == [[901, 1000], [1901, 1999]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{} I D . GT 0/1 0/0 1/1 0/0", "'alleles that are not bases'. Write REF and ALT as"),
        ("{} A G . GT:AD ./.:50,3 ./.:40,9 ./.:60,0 ./.:70,1", "pooled sequencing.*calling"),
    ],
)
def test_a_refusal_names_the_main_reason_and_the_way_out(row, cause, written, tmp_path):
    with pytest.raises(InputError, match=cause):
        ingest(written(*map(row.format, range(1, 50))), tmp_path / "store")


def test_losing_most_records_for_one_reason_is_a_warning(written, tmp_path):
    kept = [f"{position} A G . GT 0/1 0/0 1/1 0/0" for position in range(1, 30)]
    tied = [f"99 A G . GT 0/1 0/{k % 2} 1/1 0/0" for k in range(40)]
    store = ingest(written(*kept, *tied), tmp_path / "store")
    (warning,) = read_json(store.path / "ingest.json")["warnings"]
    assert warning.startswith("40 records were left out as 'conflicting records at one position'. Several")
