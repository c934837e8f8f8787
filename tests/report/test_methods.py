"""What the page says of a run, against what summary.json recorded."""

import copy
import html
import re

import pytest

from armscan.core.tables import read_json
from armscan.report.methods import methods_paragraph
from armscan.report.stage import write_report


def paragraph_in(results):
    return html.unescape(
        re.search('<p class="methods">(.*?)</p>', (results / "report.html").read_text(), re.S)[1]
    )


def test_the_paragraph_has_the_runs_own_figures(demo_run):
    summary, text = read_json(demo_run / "results/summary.json"), paragraph_in(demo_run / "results")
    assert text == methods_paragraph(summary)
    (scan,) = summary["scans"]
    main, inverted = scan["groups"]
    for fact in (
        f"{summary['snps']:,} biallelic SNPs",
        f"({scan['samples']} samples, derived allele frequencies, "
        f"{'phased' if main['phased'] else 'unphased'}, "
        f"{scan['tests']} tests{', with wide regions outlined from every fourth SNP' * main['thinned']}), "
        f"{main['haplotypes']} haplotypes were simulated",
        f"nulls of their own: {inverted['name']}",
        "the network shipped with armscan",
    ):
        assert fact in text
    assert ("raised" in text, "lowered" in text) == (scan["null"] == "raised", scan["null"] == "lowered")
    assert not any(word in text for word in ("Masked", "duplicate", "Fst", "kinship", "likelihoods"))


@pytest.mark.parametrize(
    ("account", "words"),
    [
        ("ascertained", "a constant size"),
        ("bottleneck", "with a bottleneck"),
        ("given", "the given history my.yaml"),
    ],
)
def test_each_population_gets_its_own_sentence(demo_run, account, words):
    summary = read_json(demo_run / "results/summary.json")
    summary["scans"].append(other := copy.deepcopy(summary["scans"][0]))
    summary["populations"]["other"], summary["options"]["demography"] = 223, "my.yaml"
    summary["scans"][0] |= {"null": "unchanged", "groups": [other["groups"][0] | {"fitted_as": "smooth"}]}
    other |= {"population": "other", "samples": 223, "null": "raised"}
    other["groups"][0] |= {"haplotypes": 200, "fitted_as": account, "null_of": "other"}
    first, second = re.findall(r"For \w+ \(.*?(?:scores|simulated)\.", methods_paragraph(summary))
    assert first.startswith("For demo") and "used as simulated" in first and words not in first
    assert all(part in second for part in ("223 samples", "200 haplotypes", words, "null was raised"))


def test_a_run_that_scanned_nothing_says_nothing_of_a_scan(stages, tmp_path):
    write_report(outdir=tmp_path, only="inversions", **stages)
    summary = read_json(tmp_path / "summary.json")
    assert summary["calls"]["sweeps"] is summary["sweep_loci"] is None
    assert "Sweep" not in paragraph_in(tmp_path) and "Nowling" in paragraph_in(tmp_path)
