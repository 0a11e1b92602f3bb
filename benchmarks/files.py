"""Reading and writing a large CSV."""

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


if __name__ == "__main__":
    main(rows())
