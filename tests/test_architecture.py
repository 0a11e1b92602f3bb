import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A layer may import only those after it.
LAYERS = ["nnkit.cli", "nnkit.experiment", "nnkit.gridding", "nnkit.host", "nnkit.model"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def edges():
    for source, package in [(ROOT, "nnkit"), (ROOT / "plugins", "nnkit_plugins")]:
        for path in (source / package).rglob("*.py"):
            module = ".".join(path.relative_to(source).with_suffix("").parts)
            if module not in ("nnkit.__init__", "nnkit.__main__"):
                yield from ((module, name) for name in imports(path))


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def allowed(module, name):
    if within(name, "nnkit_ext"):
        return within(module, "nnkit.numerics")
    if within(module, "nnkit_plugins"):
        private = name.startswith("nnkit.") and "._" in name
        return not private and not within(name, *LAYERS[:4])
    if within(module, "nnkit.numerics") and within(name, "nnkit"):
        return within(name, "nnkit.numerics", "nnkit.errors", "nnkit.progress")
    rank = next((i for i, layer in enumerate(LAYERS) if within(module, layer)), 3)
    return not within(name, "nnkit_plugins", *LAYERS[:rank])


def test_imports_point_one_way():
    found = list(edges())
    assert ("nnkit.cli.plugins", "nnkit.host") in found
    assert [edge for edge in found if not allowed(*edge)] == []


@pytest.mark.parametrize("argument", ["--help", "plugins"])
def test_quick_commands_do_not_import_numpy(argument):
    command = [sys.executable, "-X", "importtime", "-m", "nnkit", argument]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert "numpy" not in imported
