"""Feed damaged VCF, Beagle and .pvar lines and BCF records to the compiled kernels, with bounds checks on.

    PYTHONPATH=tests python -m support.fuzz 1000000

Prints how many inputs gave a result and how many were refused. Any other outcome is a traceback.
"""

import gzip
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

PIECES = [
    *(bytes([byte]) for byte in b"\t\t\t\n\r:/|.,;*<#0129AN\0\xff\x80\x81\x11\xf1\xf7\x23"),
    *(
        b"END=",
        b"AA=",
        b"GT",
        b":DP",
        b":LEN",
        b"9" * 12,
        b"9" * 30,
        b"#CHROM",
        b"/0" * 20,
        b",C" * 40,
        b"\t" * 70,
    ),
]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, kind = rng.randrange(len(data) + 1), rng.random()
        if kind < 0.45:
            data[at : at + 1] = rng.choice(PIECES)[:1] if kind < 0.3 else rng.randbytes(1)
        elif kind < 0.7:
            data[at:at] = rng.choice(PIECES)
        elif kind < 0.9:
            del data[at : at + rng.choice([1, 2, 4, 30, 10_000])]
        else:
            data[at:at] = data[rng.randrange(len(data) + 1) :][:80]
    return bytes(data)


def main(count, folder):
    import numpy as np
    from support import genotypes, vcfs

    from armscan.core.errors import InputError
    from armscan.core.options import RunOptions
    from armscan.formats.bcf import BcfFile
    from armscan.formats.registry import open_genotypes
    from armscan.formats.text import BadLine, padded
    from armscan.formats.vcf.decoder import Decoder
    from armscan.formats.vcf.header import read_header

    seeds = []
    for seed in range(60):
        rng, samples = np.random.default_rng(seed), [1, 3, 5, 70][seed % 4]
        records, style = vcfs.random_records(rng, samples, 4), vcfs.random_style(rng, samples)
        path = vcfs.write_vcf(folder / f"{seed}.vcf", records, samples, style)
        columns = rng.permutation(samples)[: seed % 3 or None] if seed % 2 else np.arange(samples)
        seeds.append(
            (read_header(path), columns, path.read_bytes().partition(b"#CHROM")[2].partition(b"\n")[2])
        )
    bcf = vcfs.write_vcf(folder / "seed.ubcf", records[:2], samples, vcfs.Style(keys=("GT", "DP", "XS")))
    bcf_file, whole = BcfFile(bcf), bcf.read_bytes()
    body = 9 + int.from_bytes(whole[5:9], "little")

    alleles = genotypes.random_alleles(rng, 3, 5)
    reads = genotypes.draw_reads(rng, alleles, 2)
    fields = {
        key: genotypes.cells(values) for key, values in (("AD", reads), ("GL", -reads[..., [1, 0, 0]] / 7))
    }
    beagle, pgen = folder / "seed.beagle", genotypes.write_plink(folder / "seed.pgen", alleles, phased=True)
    beagle.write_bytes(gzip.decompress(genotypes.write_as("beagle", folder, alleles).read_bytes()))
    shallow = genotypes.write_fields(folder / "shallow.vcf", fields)
    # Each file to open, the one to damage, and the latter's sound bytes.
    pairs = ((beagle, beagle), (pgen, pgen.with_suffix(".pvar")), (shallow, shallow))
    others = [(opened, damaged, damaged.read_bytes()) for opened, damaged in pairs]

    rng, outcomes = random.Random(1), Counter()
    for trial in range(count):
        header, columns, text = rng.choice(seeds)
        try:
            if trial % 10 == 5:
                opened, damaged, sound = rng.choice(others)
                damaged.write_bytes(mutated(sound, rng))
                (file,) = open_genotypes(opened)
                read = file.read(np.arange(len(file.samples)), range(file.size), RunOptions(threads=1))
                blocks = [block for block, _ in read]
            elif trial % 10:
                text = mutated(text, rng) + b"\n"
                blocks = [Decoder(header, columns, RunOptions()).decode(padded(text), 0, len(text))]
            else:
                bcf.write_bytes(whole[:body] + mutated(whole[body:], rng))
                blocks = [
                    block for block, _ in bcf_file.read(np.arange(samples), range(1), RunOptions(threads=1))
                ]
            for block in blocks:
                assert block.records == block.skipped.sum() + block.rows["opens_record"].sum()
            outcomes["results"] += 1
        except BadLine, InputError:
            outcomes["refused"] += 1
    print(outcomes["results"], "results,", outcomes["refused"], "refused")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # Cached kernels were compiled without the checks.
        os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=scratch, NUMBA_OPT="1")
        main(int(sys.argv[1]), Path(scratch))
