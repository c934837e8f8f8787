"""Random VCFs, the many ways of writing one, and a slow reading of them through cyvcf2."""

import gzip
import struct
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest

from armscan.core.options import RunOptions
from armscan.formats.registry import open_genotypes
from armscan.store.building.merge import write_store
from armscan.store.building.parts import write_part
from armscan.store.building.samples import choose_samples

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")

DEFINITIONS = [
    '##FILTER=<ID=LowQual,Description="">',
    '##INFO=<ID=AA,Number=1,Type=String,Description="">',
    '##INFO=<ID=XAA,Number=1,Type=String,Description="">',
    '##INFO=<ID=DP,Number=1,Type=Integer,Description="">',
    '##INFO=<ID=END,Number=1,Type=Integer,Description="">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
    '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">',
    '##FORMAT=<ID=AD,Number=.,Type=Integer,Description="">',
    '##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="">',
    '##FORMAT=<ID=XS,Number=1,Type=String,Description="">',
]
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
NO_BASE = ("*", "<*>", "<NON_REF>", "N")


@dataclass(frozen=True)
class Record:
    chrom: str
    position: int
    alleles: list  # REF first
    calls: list  # for each sample, a tuple of allele numbers or None
    filter: str = "PASS"
    info: str = "."


@dataclass(frozen=True)
class Style:
    """A way of writing records that does not change what they say."""

    version: str = "4.2"
    contig_lines: bool = True
    newline: str = "\n"
    final_newline: bool = True
    marks: str = "/"
    leading_mark: bool = False
    keys: tuple = ("GT",)
    drop_fields: bool = False
    odd_depths: float = 0  # this alone changes what records say: some of those depths are 0
    lower_case: bool = False
    sample_order: list = field(default_factory=list)


def random_style(rng, samples):
    version = str(rng.choice(["4.0", "4.1", "4.2", "4.3", "4.4", "4.5"]))
    layouts = [("GT",), ("GT",), ("GT", "DP", "XS"), ("GT", "XS", "GQ", "DP"), ("DP", "GT", "GQ")]
    layouts += [("GT", "AD"), ("GT", "AD", "DP")]
    flags = (rng.random(6) < 0.5).tolist()
    return Style(
        version=version,
        contig_lines=flags[0],
        newline="\r\n" if flags[1] else "\n",
        final_newline=flags[2],
        marks=str(rng.choice(["/", "|", "/|"])),
        leading_mark=flags[3] and version >= "4.4",
        keys=layouts[rng.integers(len(layouts))],
        drop_fields=flags[4],
        odd_depths=0.2,
        lower_case=flags[5],
        sample_order=rng.permutation(samples).tolist() if rng.random() < 0.5 else [],
    )


def random_records(rng, samples, count):
    """One record a position, of every kind."""
    ploidies = [[2], [2], [1], [4], [1, 2], [2, 4, 6]][rng.integers(6)]
    ploidy, missing = rng.choice(ploidies, samples), rng.choice([0, 0.05, 0.5])
    half_calls, records = rng.random() < 0.5, []
    for position in np.cumsum(rng.integers(3, 50, count)).tolist():
        ref, one, two, three = rng.permutation(list("ACGT")).tolist()
        kinds = [
            *[[ref, one]] * 8,
            *(
                [ref],
                [ref, one, two],
                [ref, one, two],
                [ref, one, two, three],
                [ref, ref + one],
                [ref + two, ref],
            ),
            *([ref, one, "*"], [ref, "*"], [ref, one, "<NON_REF>"], [ref, "<*>"], [ref, "<DEL>"], ["N", one]),
            *(
                [ref + two, ref, one + two],
                [ref + two, one + three],
                [ref + two + ref, ref + three + ref, ref + two],
                [ref + two, one + two, one + three, "*"],
                [ref + two + one, ref + three + one, ref + three + three + one],
                [ref, *(ref + "A" * k for k in range(1, 12)), one],
            ),
        ]
        alleles = kinds[rng.integers(len(kinds))]
        used = rng.permutation(len(alleles))[: rng.choice([1, 2, 2, 2, 3])]
        calls = []
        for copies in ploidy:
            lost = rng.random(copies if half_calls else 1) < missing
            drawn = zip(rng.choice(used, copies).tolist(), np.broadcast_to(lost, copies), strict=True)
            calls.append(tuple(None if gone else allele for allele, gone in drawn))
        ancestral = rng.choice([ref, one, one.lower(), f"{ref.lower()}|||", ".", "N", "-", three, ref + one])
        info = rng.choice(
            [".", f"AA={ancestral}", f"XAA={two};DP=9;AA={ancestral}", f"AA={ancestral};XAA={'x' * 99}"]
        )
        filtered = rng.choice(["PASS", ".", "LowQual"], p=[0.6, 0.3, 0.1])
        records.append(
            Record(f"chr{rng.choice([1, 2, 10])}", position, alleles, calls, str(filtered), str(info))
        )
    return sorted(records, key=lambda record: record.chrom)


def plain_records(rng, samples, count, chrom="chr1", step=100):
    """Diploid SNPs at which both alleles occur."""
    calls = rng.integers(2, size=(count, samples, 2))
    calls[:, 0] = 0, 1
    return [
        Record(chrom, step * (k + 1), ["A", "T"], list(map(tuple, calls[k].tolist()))) for k in range(count)
    ]


def inverted_cohort(rng, samples, snps):
    """Two contigs, with an inversion in the middle of the first."""
    karyotypes = rng.random((samples, 2)) < 0.4
    records = []
    for chrom in ("chr2", "chr10"):
        for k in range(snps):
            linked = chrom == "chr2" and snps // 3 < k < 2 * snps // 3 and rng.random() < 0.4
            alleles = karyotypes if linked else rng.random((samples, 2)) < rng.uniform(0.1, 0.5)
            calls = [
                (None, None) if rng.random() < 0.02 else tuple(call) for call in alleles.astype(int).tolist()
            ]
            records.append(Record(chrom, 1000 * (k + 1), ["A", "T"], calls, info=f"AA={'AT'[k % 5 == 0]}"))
    return records


def split(records, others=0):
    """A record for each ALT, with the other ALTs written as `others`, as bcftools norm -m- does."""
    for record in records:
        for allele in range(1, max(2, len(record.alleles))):
            code = {None: None, 0: 0, allele: 1}
            calls = [tuple(code.get(copy, others) for copy in call) for call in record.calls]
            yield replace(
                record, alleles=record.alleles[:1] + record.alleles[allele : allele + 1], calls=calls
            )


def vcf_text(records, samples, style=None):
    style, rng = style or Style(), np.random.default_rng(0)
    order = style.sample_order or range(samples)
    contigs = [f"##contig=<ID={c},length=90000000>" for c in dict.fromkeys(r.chrom for r in records)]
    lines = [f"##fileformat=VCFv{style.version}", *(contigs if style.contig_lines else []), *DEFINITIONS]
    lines.append("\t".join([COLUMNS, *(f"s{sample}" for sample in order)]))

    def cell(call):
        mark = style.marks[rng.integers(len(style.marks))] if len(style.marks) > 1 else style.marks
        genotype = mark * style.leading_mark + mark.join("." if copy is None else str(copy) for copy in call)
        if style.keys == ("GT",):
            return genotype
        depth = str(rng.choice(["0", ".", "7", "10", "305"])) if rng.random() < style.odd_depths else "17"
        given = {"GT": genotype, "XS": "1/1|x" * 15, "DP": depth, "AD": f"0,{depth}"}
        values = [given.get(key, "17") for key in style.keys]
        return ":".join(values[: rng.integers(style.keys.index("GT"), 9) + 1 if style.drop_fields else None])

    for r in records:
        ref, *alts = (a.lower() if style.lower_case and a[0] != "<" else a for a in r.alleles)
        fixed = [r.chrom, str(r.position), ".", ref, ",".join(alts) or ".", ".", r.filter, r.info]
        lines.append("\t".join([*fixed, ":".join(style.keys), *(cell(r.calls[sample]) for sample in order)]))
    return (style.newline.join(lines) + style.newline * style.final_newline).encode()


def bgzip(text, block_bytes=60_000):
    blocks = []
    for piece in [*(text[at : at + block_bytes] for at in range(0, len(text), block_bytes)), b""]:
        deflated = zlib.compress(piece, wbits=-15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
        blocks.append(header + deflated + struct.pack("<II", zlib.crc32(piece), len(piece)))
    return b"".join(blocks)


def write_vcf(path, records, samples, style=None):
    """The suffix chooses the container: .vcf, .gz (gzip), .bgz, .bcf or .ubcf (not compressed)."""
    if path.suffix in (".bcf", ".ubcf"):
        style = replace(style or Style(), contig_lines=True, leading_mark=False)
        converted(write_vcf(path.with_suffix(".source"), records, samples, style), path)
    else:
        pack = {".gz": gzip.compress, ".bgz": lambda text: bgzip(text, 997)}.get(path.suffix, bytes)
        path.write_bytes(pack(vcf_text(records, samples, style)))
    return path


def converted(vcf, path):
    """A VCF as htslib writes it to `path`, whose suffix is .vcf, .bcf or .ubcf."""
    import cyvcf2

    source = cyvcf2.VCF(str(vcf))
    writer = cyvcf2.Writer(str(path), source, mode={".vcf": "w", ".bcf": "wb", ".ubcf": "wbu"}[path.suffix])
    for record in source:
        writer.write_record(record)
    writer.close()
    return path


def write_rows(path, rows):
    """A VCF or BCF of contig 1, from rows of "POS[:ID] REF ALT INFO FORMAT calls..."."""
    kinds = {"LEN": "Integer", "PL": "Integer", "PS": "Integer", "GL": "Float", "DS": "Float", "GP": "Float"}
    extra = [f'##FORMAT=<ID={key},Number=.,Type={kind},Description="">' for key, kind in kinds.items()]
    names = [f"s{sample}" for sample in range(len(rows[0].split()) - 5)]
    lines = ["##fileformat=VCFv4.2", "##contig=<ID=1>", *DEFINITIONS, *extra, "\t".join([COLUMNS, *names])]
    for place, ref, alt, *rest in map(str.split, rows):
        position, _, name = place.partition(":")
        lines.append("\t".join(["1", position, name or ".", ref, alt, ".", ".", *rest]))
    path.with_suffix(".vcf").write_text("\n".join([*lines, ""]))
    return path if path.suffix == ".vcf" else converted(path.with_suffix(".vcf"), path)


def any_store(paths, folder, threads=1, **options):
    """A store, without ingest's demands for enough samples and SNPs."""
    (folder / "part").mkdir(parents=True)
    files, chosen = open_genotypes(paths), RunOptions(threads=threads, **options)
    cohort = choose_samples(files, None)
    part = write_part(files, cohort.samples, folder / "part", 0, 1, chosen)
    (part.folder / "calls.bin").rename(folder / "calls.bin")
    return write_store([part], cohort, folder, chosen)


def snps_of(store):
    """{(contig, position): (REF, ALT, ancestral, {sample: (ALT copies, alleles called)})}"""
    snps = {}
    for arm in store.arms:
        sites = store.sites(arm)
        for k, codes in enumerate(store.calls(arm).tolist()):
            calls = {name: (code & 15, code >> 4) for name, code in zip(store.samples, codes, strict=True)}
            snps[arm.chrom, sites.position[k]] = (
                chr(sites.ref[k]),
                chr(sites.alt[k]),
                sites.ancestral[k],
                calls,
            )
    return snps


def naive_snps(path):
    """What `snps_of` should give, and the number of records. It does not join split sites."""
    import cyvcf2

    vcf, sites, count = cyvcf2.VCF(str(path)), defaultdict(list), 0
    for record in vcf:
        count += 1
        if record.FILTER is not None or "GT" not in record.FORMAT or not record.POS:
            continue
        alleles = [allele.upper() for allele in (record.REF, *(record.ALT or "*"))]
        calls = [[a for a in call[:-1] if a >= 0] for call in record.genotype.array().tolist()]
        calls = [
            call if has_reads else [] for call, has_reads in zip(calls, _have_reads(record), strict=True)
        ]
        ancestral = str(record.INFO.get("AA")).split("|")[0].upper()
        for offset, ref in enumerate(alleles[0]):
            bases = _bases(alleles, offset)
            copies = [[bases[a] for a in call] for call in calls]
            if any(base != ref for call in copies for base in call):
                known = len(ancestral) == len(alleles[0]) or (len(ancestral), offset) == (1, 0)
                sites[record.CHROM, record.POS + offset].append((ref, copies, known and ancestral[offset]))
    snps = {}
    for place, ((ref, copies, ancestral), *repeats) in sites.items():
        if any(repeat[:2] != (ref, copies) for repeat in repeats):
            continue
        seen = Counter(base for call in copies for base in call if base)
        if len(seen) == 2:
            pair = sorted(seen, key=lambda base: (base != ref, base))
            calls = [(call.count(pair[1]), len(call) - call.count(None)) for call in copies]
            snps[place] = (
                *pair,
                pair.index(ancestral) if ancestral in pair else -1,
                dict(zip(vcf.samples, calls, strict=True)),
            )
    return snps, count


def _have_reads(record):
    key = next((key for key in ("DP", "AD") if key in record.FORMAT), None)
    if key is None or {"DS", "GP"} & set(record.FORMAT):
        return [True] * len(record.genotype.array())
    if record.format(key).dtype.kind != "i":
        return [text != "0" for text in record.format(key)]
    missing, vector_end = -(2**31), 1 - 2**31
    depths = ([value for value in row if value != vector_end] for row in record.format(key).tolist())
    return [missing in row or not row or sum(row) > 0 for row in depths]


def _shared_letters(one, other):
    return max(count for count in range(min(len(one), len(other)) + 1) if one[:count] == other[:count])


def _bases(alleles, offset):
    """The base that each allele has at `offset` of REF, or None where that is unknown."""
    ref, bases = alleles[0], []
    for allele in alleles:
        start = _shared_letters(ref, allele)
        end = _shared_letters(ref[start:][::-1], allele[start:][::-1])
        if allele != ref and allele in NO_BASE:
            bases.append(None)
        elif not set(allele) <= set("ACGTN") or not start <= offset < len(ref) - end or ref[offset] == "N":
            bases.append(ref[offset])
        elif len(allele) == len(ref):
            bases.append(allele[offset].replace("N", "") or None)
        else:
            bases.append(None if start + end < len(allele) else ref[offset])
    if set(bases) - {None, ref[offset]}:
        return bases
    return [None if offset == 0 and a != ref and a in NO_BASE else ref[offset] for a in alleles]
