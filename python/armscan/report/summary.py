"""summary.json: what was read, what was left out, and what should make the reader doubt the calls."""

import re
from typing import Any

from armscan.core.names import some
from armscan.core.tables import NA
from armscan.installation import versions
from armscan.report.results import Results

# A sample with this share of its calls missing can form a group of its own in any PCA.
POOR_SAMPLE = 0.3
# Beyond this share of SNPs, what was not scanned changes what "no call" means.
_NOTABLE_SHARE = 0.05
_SCAN_FACTS = (
    "samples",
    "polarised",
    "network",
    "haplotypes",
    "tests",
    "groups",
    "null",
    "misfits",
    "power",
    "resemblance",
)


def summarise(results: Results, options: dict[str, Any]) -> dict[str, Any]:
    traits = results.store.traits
    summary = {
        "records": results.ingest["records"],
        "snps": results.store.snps,
        "samples": len(results.store.samples),
        "populations": {name: len(members) for name, members in results.store.populations.items()},
        "polarised": results.store.polarised,
        "genotypes": results.ingest.get("genotypes", "calls"),
        "phase": results.ingest.get("phase", "unphased"),
        "calls": {
            "sweeps": len(results.sweeps) if results.scans else None,
            "inversions": len(inversion_events(results)) if results.has_inversions else None,
        },
        "sweep_loci": len({sweep.locus for sweep in results.sweeps}) if results.scans else None,
        "warnings": _warnings(results),
        "treated": {
            "masked": results.store.has_exclusions,
            "pseudo_haploid": len(traits.one_read),
            "duplicate_sets": len(traits.duplicates),
            "left_out_of_scan": len({*traits.outliers, *traits.barely_called}),
        },
        "clusters": {name: len(members) for name, members in results.clusters.items()},
        "inversion_method": results.inversion_facts["method"] if was_searched(results) else None,
        "trait_tests": {
            row["trait"]: row["test"] for row in results.inversion_table("traits.tsv") if row["p_value"] != NA
        },
        "windows": {
            "bases": results.windows.found.length,
            "phased": results.windows.found.phased,
            "statistics": results.windows.statistics,
        },
        "scans": [
            {
                "population": scan.population,
                "file_name": scan.stem,
                "threshold": scan.threshold,
                **{key: scan.facts.get(key) for key in _SCAN_FACTS},
            }
            for scan in results.scans
        ],
        "populations_not_scanned": results.skipped_populations,
        "regions_not_scanned": [
            {"population": scan.population, **stretch}
            for scan in results.scans
            for stretch in scan.facts.get("not_scanned", [])
        ],
        "arms_not_scanned": _arms_not_scanned(results),
        "options": {"fdr": results.fdr, **options},
        "seed": options.get("seed", results.inversion_facts.get("options", {}).get("seed")),
        "versions": versions(),
    }
    return summary


def was_searched(results: Results) -> bool:
    """Whether inversions were looked for, on some arm or on all the short ones together."""
    return bool(results.inversions) and (
        bool(results.candidates) or len(_arms_not_scanned(results)) < len(results.store.arms)
    )


def inversion_events(results: Results) -> set[str]:
    """An inversion in several pieces is one event."""
    return {c.event for c in results.candidates if c.is_inversion}


def _arms_not_scanned(results: Results) -> list[dict[str, str]]:
    short, reason = set(results.ingest["arms_too_short"]), f"fewer than {results.ingest['min_arm_snps']} SNPs"
    arms = [
        {"arm": arm.name, "chrom": arm.chrom, "reason": reason}
        for arm in results.store.arms
        if arm.name in short
    ]
    return arms + [arm for arm in results.inversion_facts.get("not_scanned", []) if arm["arm"] not in short]


def _warnings(results: Results) -> list[str]:
    ingest, kept = results.ingest, results.store.snps
    warnings = list(ingest["warnings"])
    if results.scans and not results.store.polarised:
        known = (
            f"Only {ingest['polarised_snps']:,} of {kept:,} SNPs have"
            if ingest["polarised_snps"]
            else "No SNP has"
        )
        warnings.append(
            f"{known} a known ancestral allele, so frequencies are folded, which costs the sweep scan some "
            "power. Give ancestral alleles with --ancestral or in INFO/AA."
        )
    if poor := [name for name, missing in ingest["missing_calls"].items() if missing > POOR_SAMPLE * kept]:
        warnings.append(f"Over {POOR_SAMPLE:.0%} of calls are missing in {some(poor)}.")
    short = set(ingest["arms_too_short"])
    if (share := sum(arm.snps for arm in results.store.arms if arm.name in short) / kept) > _NOTABLE_SHARE:
        warnings.append(
            f"{share:.0%} of SNPs lie on {len(short):,} contigs or arms that are too short to scan."
        )
    warnings += results.inversion_facts.get("warnings", []) + results.fit_warnings

    if results.has_sweeps and results.clusters:
        sizes = some([f"{name} ({len(members)} samples)" for name, members in results.clusters.items()])
        warnings.append(
            "The samples come from distinct populations, which pooled would imitate sweeps. So the sweep "
            f"scan took {sizes} apart from the rest. samples.tsv lists the members, and --samples sets "
            "other groups."
        )
    remarks = [
        (row["population"], f"Not scanned for sweeps: {row['reason']}") for row in results.skipped_populations
    ]
    remarks += [
        (scan.population, warning) for scan in results.scans for warning in scan.facts.get("warnings", [])
    ]
    # Remarks that differ only in their numbers are made once.
    alike: dict[str, dict[str, str]] = {}
    for population, remark in remarks:
        alike.setdefault(re.sub(r"\d[\d,.]*", "", remark), {}).setdefault(population, remark)
    for by_population in alike.values():
        (population, remark), *others = by_population.items()
        population = f"In {population!r}"
        if len(set(by_population.values())) == 1:
            population, others = f"In {some(by_population)}", []
        whose = f"{population}: " if len(results.store.populations) > 1 or results.clusters else ""
        likewise = f" Likewise {some([name for name, _ in others])}." if others else ""
        warnings.append(f"{whose}{remark.rstrip('.')}.{likewise}")
    called = dict.fromkeys([*(s.chrom for s in results.sweeps), *(c.chrom for c in results.candidates)])
    if results.annotation and (bare := [chrom for chrom in called if chrom not in results.annotation]):
        warnings.append(f"Some calls lie on contigs where the annotation has no gene at all: {some(bare)}.")
    if flagged := [sweep.id for sweep in results.sweeps if sweep.inside]:
        warnings.append(
            "An inversion, low recombination or population structure can imitate a sweep, and some calls "
            "overlap a "
            f"stretch with such signs (see the column 'flags'): {some(flagged)}."
        )
    return list(dict.fromkeys(warnings))
