"""What the decoders make of variant records, and why a record may be left out."""

from dataclasses import dataclass

import numpy as np

# One base, other than REF's, that occurs at one position in the chosen samples. A record with several gives
# a row for each, exactly as if it had been split, so that split and joined sites take one path from here on.
ROW = np.dtype(
    [
        ("position", "<i8"),
        ("offset", "<i8"),  # of its calls, in words
        ("contig", "<i4"),
        ("source", "<i4"),  # which input file
        ("marker", "<u4"),  # a hash of the ID of a record that is one plain SNP, or else 0
        ("ref", "u1"),  # bases are upper-case ASCII
        ("alt", "u1"),  # or NO_BASE
        ("ancestral", "u1"),  # or 0
        ("layout", "u1"),
        ("opens_record", "u1"),
        ("has_ref", "u1"),  # some called allele is not this ALT
        ("multi_base", "u1"),  # it comes from an allele that also changes other bases
    ]
)
# The alleles *, <*>, <NON_REF> and N say that the base is absent or unknown. They count as not called.
NO_BASE = ord("*")

# Neighbouring bases under records that gave no row; 1-based and inclusive.
SPAN = np.dtype([("start", "<i8"), ("end", "<i8"), ("contig", "<i4"), ("kind", "<i4")])
UNCALLED_SPAN, INVARIANT_SPAN, VARIANT_SPAN = range(3)

# Bases over which one sample is homozygous for REF, as VCF 4.5 says with the FORMAT field LEN. `base` is
# REF's first. With `reads_reference_calls`, every record that gives no row gives these.
SAMPLE_BLOCK = np.dtype(
    [
        ("start", "<i8"),
        ("end", "<i8"),
        ("contig", "<i4"),
        ("sample", "<i4"),
        ("ploidy", "<i2"),
        ("base", "<i2"),
    ]
)

REASONS = (
    "failed FILTER",
    "no GT field",
    "no sample called",
    "invariant",
    "gVCF block",
    "not a SNP",
    "alleles that are not bases",
    "more than two alleles",
    "joined with another record of its site",
    "conflicting records at one position",
    "too many missing calls",
    "unplaced",
    "masked",
    "outside the arms",
)
(
    FILTERED,
    NO_GT,
    UNCALLED,
    INVARIANT,
    GVCF_BLOCK,
    NOT_SNP,
    NOT_BASES,
    MULTIALLELIC,
    JOINED,
    CONFLICTING,
    TOO_MISSING,
    UNPLACED,
    MASKED,
    OUTSIDE_ARMS,
) = range(len(REASONS))


@dataclass(frozen=True)
class Block:
    """Some records of a variant file, decoded. The `contig` fields index `contigs`."""

    lines: int
    records: int
    keys: int  # the FORMAT fields that any of them has, as in `record`
    skipped: np.ndarray  # (len(REASONS),) records
    depths: np.ndarray  # (2, samples): reads at the records that gave rows, and the calls that had a depth
    contigs: list[str]  # one for each run of records on one contig
    rows: np.ndarray  # ROW
    words: np.ndarray  # int64: the rows' calls
    spans: np.ndarray  # SPAN
    sample_blocks: np.ndarray  # SAMPLE_BLOCK
