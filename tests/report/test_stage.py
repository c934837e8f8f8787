import base64
import gzip
import json
import math
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import vcfs
from support.results import CONTIG, FORMULA, SCRIPT, write_scan

from armscan import fit
from armscan.core.errors import InputError
from armscan.core.tables import read_json, read_table, write_json
from armscan.inversions.stage import call_inversions
from armscan.report.exports import bedgraph_lines
from armscan.report.figures.chart import thinned
from armscan.report.results import file_stems
from armscan.report.stage import write_report
from armscan.store.building.ingest import ingest


def test_sweeps_are_filtered_named_and_joined(reported):
    rows = read_table(reported / "sweeps.tsv")
    assert " ".join(rows[0]).startswith(
        "population chrom start end peak score p_value q_value inversion genes"
    )
    assert [(r["peak"], r["inversion"], r["genes"], r["shared_with"], r["flags"]) for r in rows] == [
        ("60000", "NA", "</template><img src=x>,g3,far", FORMULA, "NA"),
        ("300000", "inv1", "@inverted", "NA", "NA"),
        ("85000", "NA", "outside", f"../{SCRIPT}", "NA"),
        ("415000", "NA", "NA", "NA", "inv1:inversion"),
    ]
    assert [r["locus"] for r in rows] == ["locus1", "locus2", "locus1", "locus3"]
    ranked = read_table(reported / "sweep_candidates.tsv")
    assert [r for r in ranked if r["id"] != "candidate1"] == rows
    assert (ranked[2]["peak"], ranked[2]["locus"], ranked[2]["carriers"]) == ("110000", "NA", "0.62")
    genes = [(r["call"], r["gene_id"], r["distance"]) for r in read_table(reported / "call_genes.tsv")]
    assert genes[:3] == [("sweep1", "g2", "0"), ("sweep1", "gene:g3", "5000"), ("sweep1", "g1", "15000")]
    (call,) = read_table(reported / "inversions.tsv")
    assert genes[-1] == ("inv1", "g5", str(min(300_000 - int(call["start"]), int(call["end"]) - 301_000)))


def test_no_cell_is_a_formula(reported):
    for table in reported.rglob("*.tsv"):
        for cell in re.split("[\t\n]", table.read_text()):
            assert not cell.startswith(("=", "+", "@", "-")) or math.isfinite(float(cell)), table


def test_summary(reported):
    summary = read_json(reported / "summary.json")
    assert summary["records"] == {"read": 1200, "kept": 1180, "skipped": {"masked": 20}}
    assert (summary["calls"], summary["seed"]) == ({"sweeps": 4, "inversions": 1}, 7)
    # Two calls in 100 tests put the line at p = 0.001.
    assert [scan["threshold"] for scan in summary["scans"]] == pytest.approx([3, 3])
    assert sum("The fit is off" in warning for warning in summary["warnings"]) == 1
    assert any("sweep4" in warning for warning in summary["warnings"])
    assert "numpy" in summary["versions"]


def test_windows_have_a_row_for_each_population_and_stand_beside_each_sweep(reported, tmp_path):
    (tmp_path / "windows.tsv").write_bytes(gzip.decompress((reported / "windows.tsv.gz").read_bytes()))
    rows = read_table(tmp_path / "windows.tsv")
    assert " ".join(rows[0]) == "population chrom start end snps pi tajimas_d h12 fst"
    assert {row["population"] for row in rows} == {FORMULA, f"../{SCRIPT}"}
    assert f"\n'{FORMULA}\t" in (tmp_path / "windows.tsv").read_text()
    for sweep in read_table(reported / "sweeps.tsv"):
        own = (
            row for row in rows if (row["population"], row["chrom"]) == (sweep["population"], sweep["chrom"])
        )
        (window,) = (row for row in own if int(row["start"]) <= int(sweep["peak"]) <= int(row["end"]))
        assert list(window.values())[-4:] == list(sweep.values())[-4:] != ["NA"] * 4


def test_headlines_count_loci_and_do_not_deny_an_unresolved_row(stages, reported, tmp_path):
    assert "3 selective sweeps" in (reported / "report.html").read_text()
    shutil.copytree(stages["inversions"], tmp_path / "inversions")
    table = tmp_path / "inversions" / "inversions.tsv"
    table.write_text(table.read_text().replace("\tinversion\t", "\tunresolved\t"))
    results = write_report(stages["store"], tmp_path / "out", inversions=tmp_path / "inversions")
    page = (results / "report.html").read_text()
    assert "could be an inversion" in page and "No stretch" not in page
    assert (results / "inversions/unresolved.bed").read_text() and (results / "figures/inv1.png").exists()


def test_quality_says_whether_each_populations_simulations_fit(stages, tmp_path):
    scans = [shutil.copytree(scan, tmp_path / scan.name) for scan in stages["scans"]]
    facts = read_json(scans[1] / "scan.json") | {"misfits": {"spectrum": "The spectrum is far off."}}
    write_json(scans[1] / "scan.json", facts)
    page = (write_report(outdir=tmp_path / "out", **stages | {"scans": scans}) / "report.html").read_text()
    good, bad = page.split("Sweep model of")[1:]
    assert "The spectra agree" in good and "simulations fit these" in good
    assert bad.count("The spectrum is far off.") == 2 and "The spectra agree" not in bad


def test_files_for_genome_browsers(reported):
    first = (reported / "sweeps.bed").read_text().splitlines()[0].split("\t")
    assert first[:3] + first[4:] == [CONTIG, "39999", "80000", "600", ".", "59999", "60000"]
    (call,) = read_table(reported / "inversions.tsv")
    line = f"{CONTIG}\t{int(call['start']) - 1}\t{call['end']}\tinv1\t"
    assert (reported / "inversions.bed").read_text().startswith(line)
    for scan in read_json(reported / "summary.json")["scans"]:
        assert (reported / "models" / f"{scan['file_name']}.onnx").read_text() == scan["population"]
        with gzip.open(reported / "tracks" / f"{scan['file_name']}.sweep_score.bedgraph.gz", "rt") as track:
            header, *lines = track
        assert header.startswith("track type=bedGraph") and len(lines) == 1200
        assert lines[0].startswith(f"{CONTIG}\t999\t1999\t-")


def test_figures_are_valid_svg_and_png(reported):
    names = {path.stem for path in (reported / "figures").iterdir()}
    assert names == {"genome", "pca", "inv1", "sweep1", "sweep2", "sweep3", "sweep4"}
    for name in names:
        svg = ElementTree.parse(reported / "figures" / f"{name}.svg").getroot()
        assert not any(element.tag.endswith(("script", "img")) for element in svg.iter())
        assert not any("nan" in element.get("d", "") for element in svg.iter())
        with Image.open(reported / "figures" / f"{name}.png") as png:
            assert png.size == (2 * int(svg.get("width")), 2 * int(svg.get("height")))
            assert (np.asarray(png.convert("RGB")) == (0, 0x72, 0xB2)).all(axis=2).any()


def test_the_order_of_scans_changes_nothing(stages, reported, tmp_path):
    again = write_report(outdir=tmp_path, options={"seed": 7}, **stages | {"scans": stages["scans"][::-1]})
    for file in filter(lambda path: path.is_file(), reported.rglob("*")):
        assert (again / file.relative_to(reported)).read_bytes() == file.read_bytes(), file


def test_one_half_and_no_calls(stages, tmp_path):
    write_report(outdir=tmp_path, only="sweeps", fdr=1e-9, **stages)
    assert (tmp_path / "sweeps.tsv").read_text().count("\n") == 1
    assert "No selective sweep" in (tmp_path / "report.html").read_text()
    assert not (tmp_path / "inversions.tsv").exists()
    write_report(outdir=tmp_path, only="inversions", **stages)
    assert (tmp_path / "karyotypes.tsv").exists() and not (tmp_path / "sweeps.tsv").exists()


@pytest.mark.parametrize(
    "options",
    [{"method": "asaph"}, {"regions": ["chr10:1000-3500", "chr10:100000-400000"]}],
    ids=["asaph", "regions"],
)
def test_candidates_with_little_evidence_are_drawn(options, stages, tmp_path):
    call_inversions(stages["store"], tmp_path / "inversions", threads=1, **options)
    page = (
        write_report(stages["store"], tmp_path / "out", inversions=tmp_path / "inversions") / "report.html"
    ).read_text()
    assert page.count("<template") == len(read_table(tmp_path / "out" / "inversions.tsv"))


def test_what_was_not_searched_is_not_reported_as_absent(tmp_path):
    records = vcfs.plain_records(np.random.default_rng(1), 4, 30)
    store = ingest(vcfs.write_vcf(tmp_path / "calls.vcf", records, 4), tmp_path / "store")
    call_inversions(store, tmp_path / "inversions", threads=1)
    fitted = fit(store, tmp_path / "fit")
    page = (
        write_report(store, tmp_path / "out", inversions=tmp_path / "inversions", fit=fitted) / "report.html"
    ).read_text()
    assert "Sweeps were not scanned" in page and "no arm could be searched" in page
    summary = read_json(tmp_path / "out" / "summary.json")
    assert summary["calls"]["sweeps"] is None and not any(
        "power" in warning for warning in summary["warnings"]
    )


def test_wrong_folders_and_options_are_refused(stages, tmp_path):
    for change, cause in [
        ({"fdr": 5}, "--fdr is 5"),
        ({"only": "both"}, "--only is 'both'"),
        ({"scans": [stages["store"]]}, "no readable scan.json"),
        ({"scans": stages["scans"] * 2}, "a second scan"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_report(outdir=tmp_path / "out", **stages | change)
    assert not (tmp_path / "out").exists()


def test_a_human_sized_page_is_under_10_mb_and_keeps_every_peak(tmp_path):
    rng, chroms = np.random.default_rng(1), [f"chr{k}" for k in range(1, 23)]
    records = [record for chrom in chroms for record in vcfs.plain_records(rng, 4, 20, chrom, 7_000_000)]
    store = ingest(vcfs.write_vcf(tmp_path / "calls.vcf", records, 4), tmp_path / "store")
    peaks = [(chrom, at) for chrom in chroms for at in range(10_000_000, 130_000_000, 3_000_000)]
    regions = [(chrom, at - 200_000, at + 200_000, at, 9, 1e-9, 1e-6, None) for chrom, at in peaks]
    scans = [write_scan(tmp_path / name, store, name, regions, chroms, 35_000, 4000) for name in "AB"]
    page = (write_report(store, tmp_path / "out", scans=scans) / "report.html").read_text()
    assert len(page.encode()) < 8_000_000
    track = json.loads(re.search('id="page-data">(.*?)</script>', page)[1])["tracks"][0]
    heights = np.frombuffer(base64.b64decode(track["y"]), "<u2")
    assert (heights == heights.max()).sum() == len(peaks)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_isolated_peaks(seed):
    rng = np.random.default_rng(seed)
    values = rng.random(rng.integers(5000, 9000))
    peaks = np.arange(rng.integers(100), len(values), 200)
    values[peaks] += 1
    kept = thinned(values, 300)
    assert len(kept) <= 302 and set(peaks) <= set(kept)


def test_bedgraph_lines_agree_with_plain_formatting():
    rng = np.random.default_rng(1)
    starts = np.r_[0, 10, (10 ** rng.uniform(0, 10, 500)).astype(int)]
    scores = np.r_[-0.0001, 100, rng.normal(0, 8, 500)].astype(np.float32)
    rows = zip(starts.tolist(), scores.tolist(), strict=True)
    expected = "".join(f"é\t{start}\t{start + 9}\t{score:z.3f}\n" for start, score in rows)
    assert bedgraph_lines("é", starts, starts + 9, scores).decode() == expected


def test_file_names_are_safe_and_distinct():
    stems = file_stems(["a/b", "a_b", "A_B", "../x", "-rf", "São Tomé", "é" * 300])
    assert stems == {
        **{"a_b": "a_b", "A_B": "A_B_2", "a/b": "a_b_3", "../x": "_._x", "-rf": "_rf"},
        **{"São Tomé": "São_Tomé", "é" * 300: "é" * 50},
    }
