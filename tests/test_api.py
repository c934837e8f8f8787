import inspect
import sys

import pytest
from support.commands import execute

import armscan


@pytest.mark.parametrize("name", armscan.__all__)
def test_every_public_name_is_a_documented_function_or_class(name):
    found = getattr(armscan, name)
    assert inspect.isfunction(found) or inspect.isclass(found)
    assert found.__doc__
    assert name in dir(armscan)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(armscan, "sweep")


def test_the_package_and_its_help_import_nothing_heavy():
    trace = execute(sys.executable, "-X", "importtime", "-m", "armscan", "run", "--help").stderr
    imported = {line.split("|")[-1].strip() for line in trace.splitlines()}
    assert "armscan.cli" in imported
    assert not imported & {"numpy", "numba", "rich", "scipy", "torch"}
