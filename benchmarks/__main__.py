"""Every benchmark, or one with its own options.

make bench ARGS="--raisd PROGRAM --asaph DIR"
make bench ARGS="wide --cases bcf"
"""

import argparse
import subprocess
import sys

BENCHMARKS = (
    *("startup", "ingest", "formats", "inversions", "sweeps", "diversity"),
    *("populations", "cores", "interfaces", "wide"),
)
# The options of a whole run, and the benchmarks that take each.
OPTIONS = {
    **dict.fromkeys(("--repeats", "--work"), BENCHMARKS),
    "--pcangsd-python": ("formats",),
    **dict.fromkeys(("--rscript", "--asaph"), ("inversions",)),
    **dict.fromkeys(("--raisd", "--faster-nn"), ("sweeps",)),
}


def runs(argv: list[str]) -> dict[str, list[str]]:
    if argv and argv[0] in BENCHMARKS:
        return {argv[0]: argv[1:]}
    epilog = f"The benchmarks are {', '.join(BENCHMARKS)}. Each has its own --help."
    parser = argparse.ArgumentParser(
        "python -m benchmarks", None, __doc__, epilog, formatter_class=argparse.RawTextHelpFormatter
    )
    for option in OPTIONS:
        parser.add_argument(option, dest=option, metavar="VALUE")
    given = {option: value for option, value in vars(parser.parse_args(argv)).items() if value}
    return {
        name: [f"{option}={value}" for option, value in given.items() if name in OPTIONS[option]]
        for name in BENCHMARKS
    }


def main(argv: list[str]) -> int:
    failed = False
    for name, arguments in runs(argv).items():
        print(f"\n== {name}", flush=True)
        # A process each, so that one's memory and choice of cores do not reach the next.
        done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=False)
        failed |= done.returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
