"""The cache of compiled kernels saves time, and is never a reason to fail."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import execute

import armscan

KERNELS = {
    "constants.py": "STEP = 1\n",
    "inner.py": "from armscan.constants import STEP\nfrom armscan.core.kernels import kernel\n"
    "@kernel\ndef step(x):\n    return x + STEP\n",
    "outer.py": "from armscan.inner import step\nfrom armscan.core.kernels import kernel\n"
    "@kernel\ndef twice(x):\n    return step(step(x))\n",
}


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with kernels of its own that compile in a moment."""
    copy = tmp_path / "armscan"
    shutil.copytree(Path(armscan.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in KERNELS.items():
        (copy / name).write_text(text)
    return copy


def twice(package, before="", **variables):
    """What the outer kernel makes of 0, whether it came from the cache, and any warning."""
    script = f"{before}\nfrom armscan.outer import twice\nprint(twice(0), bool(twice.stats.cache_hits))"
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = execute(sys.executable, "-B", "-c", script, cwd=package.parent, env=environment | variables)
    return done.stdout.strip(), done.stderr


def test_a_change_in_an_imported_file_is_noticed(package):
    assert [twice(package), twice(package)] == [("2 False", ""), ("2 True", "")]
    (package / "constants.py").write_text("STEP = 5\n")
    assert twice(package) == ("10 False", "")


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(package, pattern):
    twice(package)
    for file in package.rglob(pattern):
        file.write_bytes(file.read_bytes()[:40])
    assert [twice(package), twice(package)] == [("2 False", ""), ("2 True", "")]


def test_a_full_cache_is_a_warning(package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    result, warning = twice(package, limit)
    assert result == "2 False" and warning.count("cannot hold compiled code") == 1


def test_having_nowhere_to_cache_is_a_warning(package):
    # Even root cannot make a folder inside a file.
    (package / "__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(package / "__pycache__"))
    result, warning = twice(package, **nowhere)
    assert result == "2 False" and "NUMBA_CACHE_DIR" in warning
    command = [sys.executable, "-B", "-m", "armscan", "check", "--only", "inversions"]
    done = execute(*command, cwd=package.parent, env=os.environ | nowhere | {"NUMBA_CACHE_DIR": ""})
    assert '"caches_compiled_code": false' in done.stdout and "NUMBA_CACHE_DIR" in done.stderr
