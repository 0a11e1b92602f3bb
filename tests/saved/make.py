"""Saves a small file of each model, with its predictions, in a folder named as this release.

Run `python tests/saved/make.py` for each release, and keep the folders of earlier ones:
test_saved.py shows that they all still open.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit.fitting import fit_table, predict_table

CLASSES = {"task": "classification"}
SMALL = {"hidden_layer_sizes": [6]}
# File name: model, parameters, target.
FILES = {
    "rbf-iterative": ("rbf-iterative", {}, "value"),
    "rbf-iterative-exact": ("rbf-iterative", {"smoothing": 0}, "value"),
    "rbf-lsq": ("rbf-lsq", {}, "value"),
    "rbf-lsq-k-centers": ("rbf-lsq", {"n_centers": 10}, "value"),
    "rbf-local": ("rbf-local", {}, "value"),
    "knn": ("knn", {}, "value"),
    "knn-classes": ("knn", CLASSES, "side"),
    "perceptron": ("perceptron", {}, "side"),
    "adaline": ("adaline", {}, "value"),
    "mlp": ("mlp", SMALL, "value"),
    "mlp-classes": ("mlp", SMALL | CLASSES, "side"),
    "rfnn": ("rfnn", {"n_rules": 3}, "value"),
}


def main() -> None:
    folder = Path(__file__).with_name(nnkit.__version__)
    table = nnkit.read(reader="function", samples=40, nodes="halton")
    table["side"] = np.where(table["x1"] > table["x2"], "east", "west")
    queries = pd.DataFrame({"x1": [0.1, 0.5, 0.85, 1.2], "x2": [0.7, 0.3, 0.6, -0.1]})
    expected = {}
    for file, (name, parameters, target) in FILES.items():
        model = fit_table(nnkit.create(name, **parameters), table, target, ["x1", "x2"])
        nnkit.save(model, folder / f"{file}.nnkit")
        expected[file] = predict_table(model, queries).to_dict("list")
    lines = ",\n".join(f"{json.dumps(file)}: {json.dumps(rows)}" for file, rows in expected.items())
    (folder / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
