"""Pooled populations are told apart, and nothing else is split."""

import msprime
import numpy as np
import pytest
from support.cohorts import THETA, haplotypes, make_store

import armscan
from armscan.core.tables import read_json, read_table, write_table
from armscan.sweeps.fit.groups import cut_arms
from armscan.sweeps.fit.structure import find_clusters


def pooled(sizes, split):
    """Samples of so many diploids from populations that parted `split` times 4N generations ago."""
    history = msprime.Demography.isolated_model([0.25] * len(sizes))
    for source in range(1, len(sizes)):
        history.add_mass_migration(split, source=source, dest=0, proportion=1)
    blocks = msprime.sim_ancestry(
        dict(enumerate(sizes)),
        demography=history,
        sequence_length=200_000,
        recombination_rate=THETA,
        random_seed=1,
        num_replicates=30,
    )
    blocks = [
        msprime.sim_mutations(trees, THETA, model="binary", random_seed=n + 1)
        for n, trees in enumerate(blocks)
    ]
    position = np.concatenate([trees.sites_position + 200_000 * n + 1 for n, trees in enumerate(blocks)])
    return position.astype(int), np.concatenate([trees.genotype_matrix() for trees in blocks])


def cluster_sizes(folder, contig):
    store = make_store(folder, {"1": contig}, contig[1].shape[1] // 2)
    return [
        len(members)
        for members in find_clusters(store, cut_arms(store, [])[()], np.arange(len(store.samples)))
    ]


@pytest.mark.parametrize(
    ("sizes", "split", "expected"),
    [
        ([30, 10], 0.05, [30, 10]),
        ([25, 15, 8], 0.1, [25, 15, 8]),
        ([20, 20], 0.004, [40]),
        ([37, 3], 0.05, [40]),
    ],
)
def test_only_distinct_populations_of_some_size_are_split(sizes, split, expected, tmp_path):
    assert cluster_sizes(tmp_path, pooled(sizes, split)) == expected


def test_one_locus_and_a_batch_of_missing_calls_are_no_population(tmp_path):
    position, alleles = haplotypes(80, 6_000_000, 1)
    locus, batch = alleles.copy(), alleles.copy()
    locus[: len(alleles) // 3 : 2] = np.arange(80) < 30
    batch[:, :30] = np.where(
        np.random.default_rng(1).random((len(alleles), 15)).repeat(2, 1) < 0.5, -1, batch[:, :30]
    )
    assert (
        cluster_sizes(tmp_path / "a", (position, locus))
        == cluster_sizes(tmp_path / "b", (position, batch))
        == [40]
    )


def test_a_run_scans_each_cluster_and_says_so_unless_the_populations_are_named(tmp_path):
    make_store(tmp_path, {"1": pooled([20, 10], 0.1)}, 30)
    results = armscan.run(tmp_path / "cohort.vcf", tmp_path / "a", only="sweeps")
    summary = read_json(results / "summary.json")
    assert {scan["population"]: scan["samples"] for scan in summary["scans"]} == {"all": 20, "cluster2": 10}
    assert "cluster2 (10 samples)" in " ".join(summary["warnings"]) and summary["calls"]["sweeps"] == 0
    assert [row["population"] for row in read_table(results / "samples.tsv")] == ["all"] * 20 + [
        "cluster2"
    ] * 10
    write_table(tmp_path / "named.tsv", ["sample", "population"], [(f"s{n}", "north") for n in range(30)])
    results = armscan.run(
        tmp_path / "cohort.vcf", tmp_path / "b", only="sweeps", samples=tmp_path / "named.tsv"
    )
    assert [scan["samples"] for scan in read_json(results / "summary.json")["scans"]] == [30]
