"""The rules that keep the package easy to find one's way in."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

import armscan

PACKAGE = Path(armscan.__file__).parent
SOURCES = {
    ".".join(file.relative_to(PACKAGE).with_suffix("").parts): file for file in sorted(PACKAGE.rglob("*.py"))
}
# What each part may import, besides itself and `core`.
MAY_IMPORT = {
    "core": "",
    "store": "",
    "formats": "store",
    "store.building": "store formats",
    "simulation": "",
    "diversity": "store",
    "inversions": "store formats",
    "sweeps": "store formats simulation",
    "report": "store formats diversity installation",
    "demo": "",
    "installation": "sweeps",
    "pipeline": "formats store.building inversions sweeps report installation",
    "experiments": "formats simulation sweeps report",
    "cli": "store.building inversions installation experiments",
}
# Within a method, a step imports only the steps before it.
STEPS = {
    "inversions": [
        *("statistics", "genome", "asaph", "search", "genotyping", "verdict"),
        *("divergence", "traits", "new_samples", "results", "stage"),
    ],
    "sweeps": ["network", "fit", "training", "calibration", "scan", "stage"],
}


def nodes(module, kind):
    return [node for node in ast.walk(ast.parse(SOURCES[module].read_text())) if isinstance(node, kind)]


def imported(module):
    names = [f"{node.module}.{alias.name}" for node in nodes(module, ast.ImportFrom) for alias in node.names]
    return names + [alias.name for node in nodes(module, ast.Import) for alias in node.names]


def own_imports(module):
    return [name.removeprefix("armscan.") for name in imported(module) if name.startswith("armscan.")]


def part_of(module):
    return max((part for part in MAY_IMPORT if f"{module}.".startswith(f"{part}.")), key=len, default=None)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_between_parts_go_one_way(part):
    for module in (module for module in SOURCES if part_of(module) == part):
        assert set(map(part_of, own_imports(module))) <= {None, "core", part, *MAY_IMPORT[part].split()}, (
            module
        )


def test_every_module_belongs_to_a_part():
    assert {module for module in SOURCES if not part_of(module)} == {"__init__", "__main__"}


@pytest.mark.parametrize("method", STEPS)
def test_no_step_of_a_method_imports_a_later_one(method):
    for module in (module for module in SOURCES if part_of(module) == method and "__init__" not in module):
        used = (name.split(".")[1] for name in own_imports(module) if part_of(name) == method)
        assert all(STEPS[method].index(step) <= STEPS[method].index(module.split(".")[1]) for step in used), (
            module
        )


def test_only_the_commands_print_and_only_training_needs_torch():
    printing = {module for module in SOURCES if any(name.id == "print" for name in nodes(module, ast.Name))}
    assert set(map(part_of, printing)) == {"cli"}
    with_torch = {module for module in SOURCES if any(name.startswith("torch") for name in imported(module))}
    assert with_torch == {
        "sweeps.network.layers",
        "sweeps.network.devices",
        "sweeps.training.optimising",
        "sweeps.training.muon",
    }


def test_only_the_store_takes_a_call_apart():
    # BCF packs the type and the length of its values into one byte in the same way.
    unpacking = {
        module for module, file in SOURCES.items() if re.search(r"& 15\b|>> 4\b|> 15\b", file.read_text())
    }
    assert unpacking <= {"store.calls", "store.packing", "formats.bcf"}


def test_a_class_name_has_one_meaning():
    names = Counter(node.name for module in SOURCES for node in nodes(module, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
