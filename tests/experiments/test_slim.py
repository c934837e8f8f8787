import shutil
import urllib.error

import msprime
import numpy as np
import pytest
import stdpopsim

import armscan
from armscan.experiments.slim import catalogued
from armscan.sweeps.training.sources import read_examples

pytestmark = pytest.mark.skipif(not shutil.which("slim"), reason="SLiM is not on PATH")

MODEL = "HomSap/Zigzag_1S14"
SMALL = {"dfe": "Gamma_K17", "individuals": 10, "length": 50_000, "scaling": 100}
DEFAULTS = SMALL | {"chromosome": "chr22", "genetic_map": None, "annotation": None}


@pytest.fixture
def local_files(tmp_path):
    rows = [
        "Chromosome Position Rate Map",
        "chr22 1000000 2.0 0",
        "chr22 1100000 0.0 0.2",
        "chr22 1200000 0 0.2",
    ]
    (tmp_path / "chr22.txt").write_text("\n".join(rows) + "\n")
    (tmp_path / "exons.bed").write_text("chr22\t1150000\t1152000\nchr22\t1151000\t1153000\nchr22\t0\t500\n")
    return {"genetic_map": tmp_path / "chr22.txt", "annotation": tmp_path / "exons.bed"}


def test_selection_thins_variation_and_a_shard_is_reproducible(tmp_path):
    examples = read_examples(armscan.simulate_dfe(MODEL, tmp_path / "all", simulations=8, **SMALL))
    assert examples.classes == ("neutral", "selected")
    neutral, selected = (np.diff(examples.offsets)[examples.labels == label].mean() for label in (0, 1))
    assert 0 < selected < neutral
    shard = armscan.simulate_dfe(MODEL, tmp_path / "one", simulations=8, shard=0, threads=1, **SMALL)
    assert np.array_equal(read_examples(shard).snps.rows, examples.snps.rows[:, : examples.offsets[2]])


def test_a_local_map_and_annotation_reach_slim(local_files, monkeypatch):
    engine, contigs = type(stdpopsim.get_engine("slim")), []
    simulate = engine.simulate

    def recording(self, model, contig, *arguments, **options):
        contigs.append(contig)
        return simulate(self, model, contig, *arguments, **options)

    monkeypatch.setattr(engine, "simulate", recording)
    with pytest.warns(stdpopsim.SLiMScalingFactorWarning):
        region = catalogued(MODEL, **DEFAULTS | local_files).draw(True, np.random.default_rng(1))
    ((start, end),) = contigs[0].interval_list[1]
    assert start <= region.site < end == start + 3000
    assert contigs[0].recombination_map.total_mass == 0
    assert len(region.snps.position) > 10


def test_the_catalogues_map_and_annotation_are_used_or_their_failure_named(local_files, monkeypatch):
    rates = msprime.RateMap.read_hapmap(local_files["genetic_map"])
    monkeypatch.setattr(stdpopsim.GeneticMap, "get_chromosome_map", lambda _map, _chrom: rates)
    exon = np.array([1_010_000, 1_020_000])
    monkeypatch.setattr(stdpopsim.Annotation, "get_chromosome_annotations", lambda _genes, _chrom: exon)
    names = DEFAULTS | {"genetic_map": "PyrhoCEU_GRCh38", "annotation": "ensembl_havana_104_exons"}
    found = catalogued(MODEL, **names)
    assert (found.recombination, found.targets.tolist()) == (rates, [exon.tolist()])

    def offline(_map, _chrom):
        raise urllib.error.URLError("no network")

    monkeypatch.setattr(stdpopsim.GeneticMap, "get_chromosome_map", offline)
    with pytest.raises(armscan.InputError, match=r"could not get PyrhoCEU_GRCh38.*local file"):
        catalogued(MODEL, **names)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (MODEL, {"dfe": "Gama_K17"}, "It has: Gamma_K17"),
        ("OutOfAfrica_3G09", {}, "MODEL:DEME"),
        (MODEL, {"genetic_map": __file__}, "not the HapMap map"),
        (MODEL, {"length": 10**9}, "holds no annotated region"),
    ],
)
def test_a_mistake_is_named(model, options, message):
    with pytest.raises(armscan.InputError, match=message):
        catalogued(model, **DEFAULTS | options)
