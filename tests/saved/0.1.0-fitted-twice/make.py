"""Saves `rbf-lsq` models that were fitted twice, with what the live models predicted.

It ran under release 0.1.0, whose files kept part of the first fit. Later releases cannot make them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit.fitting import fit_table, predict_table

# Unalike outputs get a network each, and alike ones share one.
GROUPS, SINGLE = ["wave", "noise"], ["high", "higher"]
# File name: the first fit's targets, the second's, and the second's parameters.
FILES = {
    "groups-then-single": (GROUPS, SINGLE, {}),
    "single-then-groups": (SINGLE, GROUPS, {}),
    "groups-then-groups": (GROUPS, ["noise", "high"], {}),
    "groups-then-fewer-outputs": (GROUPS, ["high"], {}),
    "groups-then-classes": (GROUPS, ["side"], {"task": "classification"}),
    "groups-then-few-centers": (GROUPS, SINGLE, {"n_centers": 10}),
}


def main() -> None:
    assert nnkit.__version__ == "0.1.0"
    folder, rng = Path(__file__).parent, np.random.default_rng(0)
    x1, x2 = rng.random((2, 40))
    table = pd.DataFrame({"x1": x1, "x2": x2, "wave": np.sin(3 * x1), "noise": rng.normal(size=40)})
    table["high"] = 100 + x1 + x2**2 + 0.02 * rng.normal(size=40)
    table["higher"] = 100 + table["high"]
    table["wave"] += 0.01 * rng.normal(size=40)
    table["side"] = np.where(x1 > x2, "east", "west")
    queries = pd.DataFrame({"x1": [0.1, 0.5, 0.85, 1.2], "x2": [0.7, 0.3, 0.6, -0.1]})
    expected = {}
    for file, (first, second, parameters) in FILES.items():
        model = fit_table(nnkit.create("rbf-lsq"), table, first, ["x1", "x2"])
        assert bool(model.parts_) == file.startswith("groups")
        fit_table(model.set_params(**parameters), table, second, ["x1", "x2"])
        assert bool(model.parts_) == file.endswith("groups")
        nnkit.save(model, folder / f"{file}.nnkit")
        expected[file] = predict_table(model, queries).to_dict("list")
    lines = ",\n".join(f"{json.dumps(file)}: {json.dumps(rows)}" for file, rows in expected.items())
    (folder / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
