#!/opt/armscan/bin/python -I
"""`armscan` inside the images, which may be read-only and have no home folder.

numba uses a cache only where it can also write, so each command gets a private copy of
the one made when the image was built. With ARMSCAN_CACHE set, that folder is used in place.
"""

import os
import shutil
import tempfile
from pathlib import Path

BUILT_CACHE = Path("/opt/armscan/cache")
# Compiled code is cached by CPU model. One common level lets every node use what the build compiled.
COMMON_CPU = "x86-64-v3"
COMMON_FLAGS = {"avx2", "bmi2", "f16c", "fma", "movbe"}


def run(cache: str) -> None:
    os.environ["NUMBA_CACHE_DIR"] = f"{cache}/numba"
    # stdpopsim and torch make folders of their own, and torch wants a user name, which any uid may lack.
    os.environ.update(XDG_CACHE_HOME=cache, TORCHINDUCTOR_CACHE_DIR=f"{cache}/torch")
    if COMMON_FLAGS.issubset(Path("/proc/cpuinfo").read_text().split()):
        os.environ.update(NUMBA_CPU_NAME=COMMON_CPU, NUMBA_CPU_FEATURES="")
    from armscan.cli import main

    main()


if __name__ == "__main__":
    if "ARMSCAN_CACHE" in os.environ:
        run(os.environ["ARMSCAN_CACHE"])
    else:
        # Shared memory is writable even where /tmp and the working folder are not.
        place = "/dev/shm" if os.access("/dev/shm", os.W_OK) and not os.access("/tmp", os.W_OK) else None
        with tempfile.TemporaryDirectory(prefix="armscan-cache-", dir=place) as copy:
            shutil.copytree(BUILT_CACHE, f"{copy}/cache")
            run(f"{copy}/cache")
