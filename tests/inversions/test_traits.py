"""--trait: reading the column, the test, and what reaches the results."""

import numpy as np
import pytest
from scipy.stats import kstest, linregress
from support.haplotypes import called, carriers, copies, inverted, neutral, store_of

import armscan
from armscan.core.errors import InputError
from armscan.core.tables import read_table
from armscan.formats.side_files.traits import read_traits
from armscan.inversions.statistics.dosage import unit_rows
from armscan.inversions.statistics.mixed_model import Kinship, drift_test, mixed_model_test

CARRIES = carriers(160, 0.35)
SAMPLES = [f"s{number}" for number in range(80)]


def structured(rng, population, snps, fst=0.2):
    """(snps, samples) shares of ALT."""
    common, spread = rng.uniform(0.2, 0.8, (snps, 1)), (1 - fst) / fst
    frequency = rng.beta(common * spread, (1 - common) * spread, (snps, population.max() + 1))
    return rng.binomial(2, frequency[:, population]) / 2


def kinship_of(shares):
    return Kinship.of(unit_rows((shares - shares.mean(1, keepdims=True)).astype(np.float32)))


@pytest.mark.parametrize(
    "kind", ["phenotype", "disease", "three categories", "environment", "fewer snps than samples"]
)
def test_with_strong_structure_and_no_effect_p_values_are_uniform(kind):
    rng = np.random.default_rng(1)
    population = np.arange(240) % (12 if kind == "environment" else 3)
    kinship = kinship_of(structured(rng, population, 200 if kind.startswith("fewer") else 3000))
    p_values, naive, others = [], [], structured(rng, population, 500)
    for drifted in structured(rng, population, 400):
        level = rng.normal(size=population.max() + 1)[population]
        # Within populations the test must hold even for an inversion with a far steeper cline than SNPs have.
        share = (
            drifted if kind == "environment" else rng.binomial(2, np.array([0.1, 0.5, 0.9])[population]) / 2
        )
        trait = (level + (kind != "environment") * rng.normal(size=240))[:, None]
        if kind in ("disease", "three categories"):
            trait = 1.0 * (trait > np.quantile(trait, [0.5] if kind == "disease" else [0.33, 0.67]))
        if kind == "environment":
            p_values.append(drift_test(share, trait, kinship, others)[1])
        else:
            p_values.append(mixed_model_test(share, trait, kinship)[1])
        naive.append(linregress(trait[:, 0], share).pvalue)
    assert kstest(p_values, "uniform").pvalue > 0.005 and np.mean(np.less(p_values, 0.05)) < 0.08
    assert np.mean(np.less(naive, 0.05)) > 0.3


def test_without_kinship_it_is_a_plain_regression():
    rng = np.random.default_rng(1)
    trait = rng.normal(5, 3, 60)
    share = 0.02 * trait + rng.normal(0, 0.2, 60)
    plain, unrelated = linregress(trait, share), Kinship(np.ones(60), np.eye(60), 1000)
    assert mixed_model_test(share, trait[:, None], unrelated) == pytest.approx(
        (plain.slope, plain.pvalue), rel=1e-5
    )


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("traits"), np.random.default_rng(1)
    size = copies(CARRIES) + rng.normal(0, 0.7, 80)
    rows = [
        f"s{n}\tp{n % 8}\t{size[n]:.2f}\t{'FM'[n // 3 % 2]}\t{10 * (n % 8)}\tsecret{n}" for n in range(80)
    ]
    rows[5] = rows[5].replace(f"{size[5]:.2f}", "NA")
    (folder / "samples.tsv").write_text(
        "\n".join(["sample\tpopulation\tWing size\tsex\taltitude\taddress", *rows])
    )
    contigs = {"chr1": inverted(neutral(), 1_230_000, 2_770_000, CARRIES), "chr2": neutral(seed=2)}
    store_of(folder, contigs, samples=folder / "samples.tsv")
    return folder


def all_text(results):
    return "".join(file.read_bytes().decode("latin-1") for file in results.rglob("*") if file.is_file())


def test_traits_are_tested_and_drawn_and_no_other_column_reaches_the_results(cohort, tmp_path):
    options = {"samples": cohort / "samples.tsv", "only": "inversions"}
    results = armscan.run(cohort / "cohort.vcf", tmp_path, traits=["wing_size", "sex", "altitude"], **options)
    size, sex, altitude = (
        row for row in read_table(results / "inversions/traits.tsv") if row["inversion"] == "inv1"
    )
    assert (size["trait"], size["samples"], size["test"]) == ("Wing size", "79", "within populations")
    assert float(size["p_value"]) < 1e-6 < 0.01 < float(sex["p_value"]) and float(size["effect"]) > 0
    assert altitude["test"] == "between populations"
    assert "Trait: Wing size" in (results / "report.html").read_text() and "secret" not in all_text(results)
    results = armscan.run(cohort / "cohort.vcf", tmp_path, **options)
    assert not any(word in all_text(results) for word in ("secret", "Wing size", "altitude"))


@pytest.mark.parametrize(
    ("text", "values", "categories"),
    [
        ("sample;x\ns0;1,5\ns1;-2\ns2;\n", [1.5, -2, np.nan], []),
        ('\ufeff"","sample","x"\r\n"1","s2",3e2\r\n"2","s0",NA\r\n"3","s1",1\r\n', [np.nan, 1, 300], []),
        ("sample\tx\ns0\tmale\ns1\tFemale\ns2\tfemale \n", [1, 0, 0], ["female", "male"]),
    ],
)
def test_a_column_is_read_as_it_was_saved(tmp_path, text, values, categories):
    (tmp_path / "samples.csv").write_text(text, encoding="utf-8")
    (trait,) = read_traits(tmp_path / "samples.csv", ["x"], SAMPLES[:3])
    np.testing.assert_array_equal(trait.values, values)
    assert trait.categories == categories


@pytest.mark.parametrize(
    ("cells", "name", "message"),
    [
        (["1", "2", "3"], "y", "no columns with that heading"),
        (["1", "2", "3 cm"], "x", "also '3 cm'"),
        (["1,5", "2,5", "3,5"], "x", "decimal point"),
        (["a", "a", ""], "x", "does not vary"),
        ([f"w{n}" for n in range(30)], "x", "limit is 20"),
    ],
)
def test_a_column_that_cannot_be_tested_is_refused(tmp_path, cells, name, message):
    (tmp_path / "samples.tsv").write_text(
        "sample\tx\n" + "".join(f"s{n}\t{cell}\n" for n, cell in enumerate(cells))
    )
    with pytest.raises(InputError, match=message):
        read_traits(tmp_path / "samples.tsv", [name], SAMPLES)


def test_a_trait_needs_the_sample_table(cohort, tmp_path):
    with pytest.raises(InputError, match="Give that table with --samples"):
        called(cohort / "store", tmp_path, traits=["sex"])
