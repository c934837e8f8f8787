"""Rerun the experiments with fixed seeds, and exit 1 if one misses a threshold.

python -m validation [EXPERIMENT...]
"""

import argparse
import os
import sys
from importlib import import_module

# Each name's function prints its table, and returns whether its thresholds hold.
EXPERIMENTS = {
    "simulator": "simulator:main",
    "scenarios": "fast_nn:scenarios",
    "ms": "fast_nn:other_simulators",
    "fusion": "fast_nn:fusion",
    "search": "fast_nn:search",
    "human": "fast_nn:human",
    "asaph": "asaph:main",
    "neutral": "neutral:main",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="EXPERIMENT", help=f"from {', '.join(EXPERIMENTS)}")
    names = parser.parse_args().names or list(EXPERIMENTS)
    if unknown := set(names) - EXPERIMENTS.keys():
        parser.error(f"no experiment {unknown.pop()}; there are {', '.join(EXPERIMENTS)}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.stdout.reconfigure(line_buffering=True)
    missed = []
    for name in names:
        print(f"\n## {name}\n")
        module, function = EXPERIMENTS[name].split(":")
        if not getattr(import_module(f"validation.{module}"), function)():
            missed.append(name)
    print(f"\n{len(names) - len(missed)} passed, {len(missed)} failed")
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
