"""Reading and writing a large CSV, and a large model."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, main

import nnkit
from nnkit.tables import write_csv

ROWS = 2_000_000
FOLDER = tempfile.TemporaryDirectory()


def observations(seed: int) -> tuple[pd.DataFrame, Path]:
    """A synthetic station table, and a path to write it to."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.normal(20, 9, ROWS).round(5) for name in ["lon", "lat", "t"]})
    table["station"] = rng.choice([f"Station {number}" for number in range(500)], ROWS)
    table["height"] = rng.integers(3000, size=ROWS)
    return table, Path(FOLDER.name, "table.csv")


def saved(seed: int) -> Path:
    write_csv(*(data := observations(seed)))
    return data[1]


def large_model(seed: int) -> tuple[nnkit.Model, Path]:
    X = np.random.default_rng(seed).random((1_000_000, 2))
    model = nnkit.create("rbf-iterative", smoothing=0).fit(X, np.sin(40 * X).sum(axis=1))
    nnkit.save(model, path := Path(FOLDER.name, "model.nnkit"))
    return model, path


def rows() -> Iterator[Row]:
    yield Row(
        f"read a CSV of {ROWS:,} x 5",
        saved,
        nnkit.read,
        {
            "pandas": pd.read_csv,
            "pandas, pyarrow engine": lambda path: pd.read_csv(path, engine="pyarrow"),
        },
    )
    yield Row(
        f"write a CSV of {ROWS:,} x 5",
        observations,
        lambda data: write_csv(*data),
        {"pandas": lambda data: data[0].to_csv(data[1], index=False)},
    )
    yield Row("save a model of 1,000,000 nodes", large_model, lambda data: nnkit.save(*data))
    yield Row("load a model of 1,000,000 nodes", large_model, lambda data: nnkit.load(data[1]))


if __name__ == "__main__":
    main(rows())
