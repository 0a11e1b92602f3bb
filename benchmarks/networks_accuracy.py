"""Default-setting errors of the networks: `python benchmarks/networks_accuracy.py FOLDER`.

FOLDER holds `concrete.txt`: I-C. Yeh's concrete strengths (UCI repository, CC BY 4.0), separated
by white space, with the strength last.
"""

import argparse
from pathlib import Path

import numpy as np
from harness import rmse

import nnkit


def concrete_error(table: np.ndarray, seed: int) -> float:
    """`mlp` on one random 90/10 split."""
    test, train = np.split(np.random.default_rng(seed).permutation(table), [len(table) // 10])
    model = nnkit.create("mlp").fit(train[:, :-1], train[:, -1])
    return rmse(model.predict(test[:, :-1]), test[:, -1])


def plant_error(seed: int) -> float:
    """`rfnn` on the synthetic plant's test signal."""
    steps = nnkit.read(reader="plant")
    train, test = steps[steps.fold < 0], steps[steps.fold == 0]
    model = nnkit.create("rfnn", random_state=seed).fit(train[["u", "y"]], train["y_next"])
    return rmse(model.predict(test), test["y_next"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    table = np.loadtxt(parser.parse_args().folder / "concrete.txt")
    concrete = np.mean([concrete_error(table, seed) for seed in range(20)])
    print(f"mlp, concrete, mean of 20 splits: RMSE {concrete:.2f}")
    plant = np.median([plant_error(seed) for seed in range(5)])
    print(f"rfnn, plant, median of 5 seeds: RMSE {plant:.4f}")
