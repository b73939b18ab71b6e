"""Import rules of the source tree."""

import ast
from graphlib import TopologicalSorter

import pytest

from tests.helpers.oracles import REPOSITORY_ROOT

SOURCE = REPOSITORY_ROOT / "src/motorium"
# A package imports only from earlier layers, so no stage imports another.
LAYERS = [
    "errors resources",
    "utils",
    "body messages parameters",
    "scene",
    "robot",
    "serialization simulation",
    "trackers",
    "formats",
    "memory rendering",
    "ingestion recognition sequencing translation generation",
    "application drivers fitting",
    "evaluation pipeline",
    "ros",
    "demo studio",
    "cli",
    "__init__ __main__",
]
LAYER_INDEX = {package: index for index, layer in enumerate(LAYERS) for package in layer.split()}
MODULES = {
    ".".join(("motorium", *path.relative_to(SOURCE).with_suffix("").parts)): path
    for path in SOURCE.rglob("*.py")
}


def iter_imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def get_package(name):
    return name.split(".")[1] if name.startswith("motorium.") else None


def test_every_package_has_a_layer():
    assert {get_package(module) for module in MODULES} == set(LAYER_INDEX)


@pytest.mark.parametrize("package", LAYER_INDEX)
def test_imports_come_from_lower_layers(package):
    names = {
        name
        for module in MODULES
        if get_package(module) == package
        for name in iter_imports(module)
    }
    imported_packages = {get_package(name) for name in names} & set(LAYER_INDEX) - {package}
    assert [
        other for other in imported_packages if LAYER_INDEX[other] >= LAYER_INDEX[package]
    ] == []
    if LAYER_INDEX[package] < LAYER_INDEX["ros"]:
        assert not [name for name in names if name.startswith(("rclpy", "motorium_interfaces"))]


def test_import_graph_is_acyclic():
    dependencies = {
        module: {
            candidate
            for name in iter_imports(module)
            for candidate in {name, name.rpartition(".")[0]}
        }
        for module in MODULES
    }
    sorter = TopologicalSorter(
        {module: names & set(MODULES) for module, names in dependencies.items()}
    )
    assert len([*sorter.static_order()]) == len(MODULES)
