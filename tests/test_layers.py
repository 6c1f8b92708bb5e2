"""Imports point down only."""

import ast
import graphlib

import pytest
from support import ROOT, python

LAYERS = [
    {"__main__"},
    {"cli"},
    {"paper"},
    {"report"},
    {"plots"},
    {"tuning"},
    {"racing", "planning", "classical", "anytime"},
    {"analysis"},
    {"comparison"},
    {"experiment", "stats"},
    {"algorithms", "numerics"},
    {"problems", "io"},
    {"data", "rbridge"},
    {"document", "processes", "keywords"},
    {"errors", "arrays", "options", "version"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
SOURCES = [path for path in (ROOT / "pyspot").rglob("*.py") if path != ROOT / "pyspot" / "__init__.py"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_follow_the_layers():
    upward = []
    for path in SOURCES:
        own = path.relative_to(ROOT / "pyspot").parts[0].removesuffix(".py")
        targets = {name.split(".")[1] for name in imports(path) if name.startswith("pyspot.")} - {own}
        upward += [(path.name, target) for target in targets if DEPTH[target] <= DEPTH[own]]
    assert len(SOURCES) > 50
    assert upward == []


@pytest.mark.parametrize(("library", "homes"), [("rpy2", {"rbridge"}), ("matplotlib", {"plots", "report", "paper"})])
def test_a_library_stays_in_its_layer(library, homes):
    assert {path.parent.name for path in SOURCES if any(name.startswith(library) for name in imports(path))} == homes


def test_importing_starts_no_r_and_help_loads_no_pandas():
    code = """
import sys, psutil, pyspot, pyspot.cli
light = not {"pandas", "numpy"} & set(sys.modules)
[getattr(pyspot, name) for name in pyspot.__all__]
print(light, "rpy2" in sys.modules, psutil.Process().children())
"""
    assert python(code).strip() == "True False []"


def module_of(name):
    """The file that an imported name comes from."""
    parts = name.split(".")
    while not any((found := path).exists() for path in files_named(parts)):
        parts.pop()
    return found


def files_named(parts):
    return ROOT.joinpath(*parts).with_suffix(".py"), ROOT.joinpath(*parts, "__init__.py")


def test_no_files_import_each_other_in_a_circle():
    graph = {
        path: {module_of(name) for name in imports(path) if name.startswith("pyspot.")} - {path} for path in SOURCES
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_only_the_command_line_imports_the_top_package():
    top = ROOT / "pyspot" / "__init__.py"
    users = {
        path for path in SOURCES for name in imports(path) if name.split(".")[0] == "pyspot" and module_of(name) == top
    }
    assert {path.parent.name for path in users} == {"cli"}
