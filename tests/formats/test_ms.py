import gzip

import numpy as np
import pytest
from support import vcfs

from armscan.core.errors import InputError
from armscan.formats.ms import is_ms, read_ms

BODY = "segsites: 4\npositions: 0.1 0.25 0.5 0.75 \n0111\n0011\n1010\n"


@pytest.mark.parametrize(
    ("text", "length"),
    [
        (f"ms 3 2 -t 5\n1 2 3\n\n//\n{BODY}\n//\n{BODY}", 100_000),
        (f"ms 3 2 -t 5 -T [3.2rc]\n0x1f\n\n//\n(1:0.2,2:0.2);\ntime:\t1\t2\n{BODY}\n//\n{BODY}\n", 100_000),
        (f"./discoal 3 2 5000 -t 5\n1 2\n\n//\n{BODY}\n//\n{BODY}".replace("\n", "\r\n"), 5000),
        (f"//\n{BODY}//\n{BODY}", 100_000),
        (f"{BODY}{BODY}", 100_000),
        (
            "command: mbs 3 -t 1 -s 200 100\n"
            + f"//0-1\tallele: a a d\n{BODY}".replace("0.1 0.25 0.5 0.75", "20 50 100 150") * 2,
            200,
        ),
    ],
    ids=["ms", "msms", "discoal", "SLiM", "bare", "mbs"],
)
def test_each_simulators_layout(text, length, tmp_path):
    path = tmp_path / "runs.gz"
    path.write_bytes(gzip.compress(text.encode()))
    replicates = list(read_ms(path))
    assert is_ms(path) and len(replicates) == 2
    for replicate in replicates:
        assert (replicate.haplotypes, replicate.length, replicate.derived.tolist()) == (3, length, [1, 1, 2])
        assert replicate.position / length == pytest.approx([0.1, 0.25, 0.75])


def test_repeated_positions_are_spread_and_empty_replicates_kept(tmp_path):
    (tmp_path / "runs").write_text("//\nsegsites: 0\n\n//\nsegsites: 4\npositions: 0 0 0.5 0.5\n0101\n1010\n")
    empty, tied = read_ms(tmp_path / "runs", length=1e6)
    assert len(empty.position) == 0
    assert tied.position == pytest.approx([12.5, 37.5, 499_975, 500_025])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("##fileformat=VCFv4.2\n", "no line 'segsites"),
        (BODY[:-3], "line 5: a haplotype must be 4"),
        (BODY.replace("0011", "0021"), "line 4: a haplotype"),
        (BODY[:25], "line 2: 'positions:' and 4 numbers"),
        (f"{BODY}\n//\n{BODY[:-5]}", "line 8: this replicate has 2 haplotypes"),
    ],
)
def test_damaged_files_are_refused(text, cause, tmp_path):
    (tmp_path / "runs").write_text(text)
    with pytest.raises(InputError, match=cause):
        list(read_ms(tmp_path / "runs"))


@vcfs.needs_shared
@pytest.mark.parametrize("name", ["neutral", "selection"])
def test_real_ms_and_mssel_output(name):
    replicates = list(read_ms(vcfs.SHARED / "ms" / f"{name}.ms.gz"))
    assert [replicate.haplotypes for replicate in replicates] == [20] * 10
    assert all((np.diff(replicate.position) > 0).all() for replicate in replicates)
