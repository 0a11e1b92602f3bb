"""The rules of docs/architecture.md."""

import ast
import importlib
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import nnkit
from nnkit.contracts import PUBLISHED
from nnkit.gridding.kinds import KINDS

ROOT = Path(__file__).parents[1]
#: The parts of each package. One may import only those before it.
ORDERS = {
    "nnkit": "errors progress files reader pages numerics interpolate tables contracts host "
    "workers fitting gridding testing experiment cli",
    "nnkit.gridding": "wind kinds sources setting_types settings space predictors inputs "
    "stations targets guidance analysis output appending batches running execution job "
    "starter",
    "nnkit.experiment": "config data trials results grid_section runner",
}


@cache
def trees():
    """Each source module's syntax tree, by its name."""
    return {
        ".".join(path.relative_to(source).with_suffix("").parts): ast.parse(path.read_bytes())
        for source, package in [(ROOT, "nnkit"), (ROOT / "plugins", "nnkit_plugins")]
        for path in (source / package).rglob("*.py")
    }


def nodes(package, kind):
    for module, tree in trees().items():
        if within(module, package):
            yield from ((module, node) for node in ast.walk(tree) if isinstance(node, kind))


def imports(package):
    """(module, dotted name) for each name that a module of the package imports."""
    for module, node in nodes(package, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from ((module, prefix + alias.name) for alias in node.names)


def within(name, package):
    return f"{name}.".startswith(f"{package}.")


def part_of(name, package):
    return name.removeprefix(f"{package}.").partition(".")[0]


@pytest.mark.parametrize("package", ORDERS)
def test_imports_point_one_way(package):
    order = ORDERS[package].split()
    parts = {part_of(module, package) for module in trees() if within(module, package)}
    assert parts - {"__init__", "__main__"} == set(order)
    steps = [
        (module, name, order.index(part_of(name, package)) - order.index(part_of(module, package)))
        for module, name in imports(package)
        if part_of(module, package) in order and part_of(name, package) in order
        if name.startswith(f"{package}.")
    ]
    assert len(steps) > 20
    assert [(module, name) for module, name, step in steps if step > 0] == []


def test_only_numerics_knows_the_kernels_and_nothing_knows_the_plugins():
    found = [*imports("nnkit"), *imports("nnkit_plugins")]
    users = {module for module, name in found if within(name, "nnkit_ext")}
    assert users and all(within(module, "nnkit.numerics") for module in users)
    assert [edge for edge in imports("nnkit") if within(edge[1], "nnkit_plugins")] == []


def test_built_in_plugins_import_only_what_is_published():
    published = {*PUBLISHED}
    for module in PUBLISHED:
        published |= {f"{module}.{name}" for name in importlib.import_module(module).__all__}
    used = {name for _, name in imports("nnkit_plugins") if within(name, "nnkit")}
    assert len(used) > 20
    used |= {
        f"{module}.{node.attr}"
        for _, node in nodes("nnkit_plugins", ast.Attribute)
        for module in PUBLISHED
        if isinstance(node.value, ast.Name) and node.value.id == module.rpartition(".")[2]
        if module in used
    }
    assert used - published == set()


def test_built_in_plugins_use_no_private_member():
    """A method with an underscore and a docstring is there for plugins to implement."""
    private = {"_flat"} | {
        name
        for base in (*nnkit.IncrementalModel.__mro__[:-1], nnkit.Reader, nnkit.Writer)
        for name, member in vars(base).items()
        if re.match("_[a-z]", name) and not member.__doc__
    }
    used = {node.attr for _, node in nodes("nnkit_plugins", ast.Attribute)}
    used |= {node.name for _, node in nodes("nnkit_plugins", ast.FunctionDef)}
    assert "_samples" in private
    assert used & private == set()


def test_a_name_means_one_thing():
    names = Counter()
    for tree in trees().values():
        names.update(node.name for node in tree.body if isinstance(node, ast.ClassDef))
        targets = (node.targets[0] for node in tree.body if isinstance(node, ast.Assign))
        aliases = (target.id for target in targets if isinstance(target, ast.Name))
        names.update(name for name in aliases if re.match("[A-Z][a-z]", name))
    assert names["Plan"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_gridding_never_tests_a_kind_by_its_name():
    compared = [
        (module, leaf.value)
        for module, node in nodes("nnkit.gridding", ast.Compare)
        for leaf in ast.walk(node)
        if isinstance(leaf, ast.Constant)
    ]
    assert compared
    assert [found for found in compared if found[1] in KINDS] == []


@pytest.mark.parametrize("argument", ["--help", "plugins"])
def test_quick_commands_do_not_import_numpy(argument):
    command = [sys.executable, "-X", "importtime", "-m", "nnkit", argument]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert "numpy" not in imported
