"""The methods paragraph. It is written from summary.json alone, and so says only what the run recorded."""

from collections.abc import Iterator
from typing import Any

from armscan.core.names import bases_text, counted

_HISTORIES = {
    "given": "the given history",
    "smooth": "a size history fitted to the frequency spectrum",
    "bottleneck": "a size history with a bottleneck, fitted to the frequency spectrum",
    "ascertained": "a constant size, with SNPs dropped to match the frequency spectrum",
    "ascertained bottleneck": "a standard bottleneck, with SNPs dropped to match the frequency spectrum",
}
_NULLS = {
    "raised": "its null was raised to fit the genome's own scores",
    "lowered": "its null was lowered to fit the genome's own scores",
    "unchanged": "its null was used as simulated",
}
_GENOTYPES = {
    "likelihoods": (
        "Allele frequencies were estimated from genotype likelihoods by maximum likelihood, and expected "
        "dosages "
        "took the place of hard calls."
    ),
    "dosages": "Imputed dosages took the place of hard calls.",
}


def methods_paragraph(summary: dict[str, Any]) -> str:
    return " ".join([*_data(summary), *_inversions(summary), *_sweeps(summary), *_windows(summary)])


def _data(summary: dict[str, Any]) -> Iterator[str]:
    options, treated = summary["options"], summary["treated"]
    seed = "" if summary["seed"] is None else f" (seed {summary['seed']})"
    yield (
        f"We analysed {summary['snps']:,} biallelic SNPs, from {summary['records']['read']:,} records, in "
        f"{counted(summary['samples'], 'sample')} with armscan {summary['versions']['armscan']}{seed}."
    )
    if treated["masked"]:
        yield "Masked and uncallable stretches were left out."
    limits = {"min_depth": "a depth of", "min_gq": "a genotype quality of"}
    if below := [f"{words} {options[name]}" for name, words in limits.items() if options.get(name)]:
        yield f"Calls were set to missing below {' or '.join(below)}."
    if options.get("max_missing") is not None:
        yield f"Sites with over {options['max_missing']:.0%} of their calls missing were left out."
    if summary["genotypes"] in _GENOTYPES:
        yield _GENOTYPES[summary["genotypes"]]
    if treated["pseudo_haploid"]:
        yield (
            f"The calls of {counted(treated['pseudo_haploid'], 'pseudo-haploid sample')} were weighed as "
            "single reads."
        )
    if treated["duplicate_sets"]:
        yield (
            f"Of {counted(treated['duplicate_sets'], 'set')} of duplicate samples, one sample each was "
            "analysed."
        )


def _inversions(summary: dict[str, Any]) -> Iterator[str]:
    if summary["inversion_method"] == "asaph":
        yield (
            "Inversions were located on each arm by the method of Nowling et al. (2022): principal "
            "components of "
            "the genotypes, an analysis of variance at each SNP, and a binomial test in windows."
        )
    elif summary["inversion_method"]:
        yield (
            "Inversions were sought over all samples, building on Nowling et al. (2022). Candidates came "
            "from "
            "principal components and from long-range linkage disequilibrium (LD). Samples were assigned "
            "karyotypes from tag SNPs, and the ends were placed at change points in the SNPs' association "
            "with the "
            "karyotype. Boosted trees, fitted to simulated cohorts, weighed each candidate's length, ends, "
            "LD within "
            "a homokaryotype and relation to ancestry, and it was called at a probability of 0.9 or more."
        )
    for trait, test in summary["trait_tests"].items():
        how = "by a linear model with kinship as a random effect and the axes of ancestry as covariates"
        if test == "between populations":
            how = "by their correlation, allowing for kinship, ranked among those of unlinked SNPs"
        yield f"Karyotypes were tested against {trait} {how}."


def _sweeps(summary: dict[str, Any]) -> Iterator[str]:
    scans, options = summary["scans"], summary["options"]
    if not scans:
        return
    network = (
        "FAST-NN" if scans[0]["network"] == "fast-nn" else "a convolutional network that extends FAST-NN"
    )
    runs = ", the lengths of runs that samples share," * bool(scans[0]["haplotypes"])
    yield (
        f"Sweeps were scanned with {network} (van den Belt et al. 2024), from allele frequencies{runs} and "
        "the "
        "distances between SNPs."
    )
    if options.get("model"):
        yield f"The network was the one in {options['model']}."
    elif options.get("train") or options.get("network") == "fast-nn":
        yield "It was trained on simulations fitted to this cohort."
    elif "train" in options:
        yield "It was the network shipped with armscan, trained on simulations of a broad range of cohorts."
    if summary["clusters"]:
        yield "Populations were told apart by principal components of the genotypes."
    if left_out := summary["treated"]["left_out_of_scan"]:
        yield f"The scan left out {counted(left_out, 'sample')} with outlying genotypes or almost no calls."
    yield "P-values came from neutral simulations under armscan's structured sequential coalescent (SMC')."
    for scan in scans:
        yield _population(scan, options, named=len(summary["populations"]) > 1 or bool(summary["clusters"]))
    if options.get("genetic_map"):
        yield f"Regions were judged against a null for their recombination rate in {options['genetic_map']}."
    yield (
        f"Regions were called at a Benjamini-Hochberg false discovery rate of {options['fdr']}"
        f"{' in each population' * (len(scans) > 1)}."
    )


def _population(scan: dict[str, Any], options: dict[str, Any], named: bool) -> str:
    main, *others = scan["groups"]
    history = _HISTORIES[main["fitted_as"]]
    if main["fitted_as"] == "given" and options.get("demography"):
        history += f" {options['demography']}"
    runs = f", {'phased' if main['phased'] else 'unphased'}" * bool(scan["haplotypes"])
    apart = f" Scanned against nulls of their own: {'; '.join(group['name'] for group in others)}." * bool(
        others
    )
    thinned = ", with wide regions outlined from every fourth SNP" * bool(
        scan["haplotypes"] and main["thinned"]
    )
    simulated = f"{main['haplotypes']:,} haplotypes were simulated under {history}"
    if main["null_of"] != scan["population"]:
        simulated = f"the simulations were those of {main['null_of']}, whose genome is much alike"
    return (
        f"For {scan['population'] if named else 'the cohort'} ({counted(scan['samples'], 'sample')}, "
        f"{'derived' if scan['polarised'] else 'minor'} allele frequencies{runs}, "
        f"{counted(scan['tests'], 'test')}{thinned}), "
        f"{simulated}, and "
        f"{_NULLS[scan['null']]}.{apart}"
    )


def _windows(summary: dict[str, Any]) -> Iterator[str]:
    windows = summary["windows"]
    names = {
        "pi": "nucleotide diversity",
        "tajimas_d": "Tajima's D",
        "fst": "Hudson's Fst against the other populations",
    }
    names["h12"] = f"H12 of {'haplotypes' if windows['phased'] else 'multilocus genotypes'}"
    if given := [names[name] for name in windows["statistics"]]:
        listed = " and ".join(filter(None, [", ".join(given[:-1]), given[-1]]))
        yield f"We computed {listed} in windows of {bases_text(windows['bases'])}."
