import subprocess
import sys
from importlib import import_module

import pytest


@pytest.mark.parametrize(
    "package", ["spatial", "multilevel", "lsq", "local", "field", "splines", "trained"]
)
def test_every_export_is_explained(package):
    module = import_module(f"nnkit.numerics.{package}")
    for name in module.__all__:
        if callable(export := getattr(module, name)):
            assert export.__doc__.splitlines()[0].endswith("."), name


def test_light_models_do_not_import_scipy():
    models = "knn", "adaline", "perceptron", "rfnn"
    imports = ", ".join(f"nnkit_plugins.models.{model}" for model in models)
    script = f"import sys, {imports}; assert 'scipy.linalg' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
