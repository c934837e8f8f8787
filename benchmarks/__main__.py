"""Every benchmark with its defaults, or one with its own options.

make bench
make bench ARGS="inversions --asaph DIR"
"""

import subprocess
import sys

BENCHMARKS = ("startup", "ingest", "inversions", "sweeps", "cores", "interfaces", "wide")


def main(argv: list[str]) -> int:
    if argv and argv[0] not in BENCHMARKS:
        print(f"{__doc__}\nThe benchmarks are {', '.join(BENCHMARKS)}. Each has its own --help.")
        return 0 if argv[0] in ("-h", "--help") else 2
    failed = False
    for name in argv[:1] or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        # A process each, so that one's memory and choice of cores do not reach the next.
        failed |= (
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *argv[1:]], check=False).returncode
            != 0
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
