"""Held-out error and interval coverage of default gridding, on a folder of real cases.

    python benchmarks/accuracy.py FOLDER [CASE ...] [--model NAME]

A case is a CSV file with `x,y` or `lon,lat`, perhaps `elevation`, `value` and `fold`. Each fold
from 0 up is predicted from all other rows; fold -1 only trains. docs/accuracy.md lists the sources.
"""

import argparse
from pathlib import Path
from statistics import NormalDist, geometric_mean

import numpy as np
import pandas as pd

import nnkit

#: The lowest RMSE that any peer reached on the same folds; docs/accuracy.md describes them.
BEST_PEER = {
    "swiss-rain": 56.28,
    "germany-temperature": 1.428,
    "scotland-temperature": 0.4073,
    "texas-temperature": 1.463,
    "europe-pressure": 0.5662,
    "world-temperature": 1.858,
    "baja-depth": 242.0,
}


def held_out(case, model):
    """The errors of all folds, and their standard errors."""
    errors, spreads = [], []
    for fold in range(case["fold"].max() + 1):
        tested, table = case["fold"] == fold, case.drop(columns="fold")
        points = table[tested].drop(columns="value")
        estimates = nnkit.grid(table[~tested], value="value", at=points, model=model)
        errors.append(estimates["value"].to_numpy() - table["value"][tested].to_numpy())
        spreads.append(estimates["value_standard_error"].to_numpy())
    return np.concatenate(errors), np.concatenate(spreads)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help="by default, every CSV file in the folder")
    parser.add_argument("--model", help="a model plugin in place of the default")
    options, ratios = parser.parse_args(), []
    names = options.cases or sorted(path.stem for path in options.folder.glob("*.csv"))
    if not names:
        parser.error(f"{options.folder} holds no CSV file")
    print(
        "| case | rows | RMSE | best peer | ratio | inside the 90% interval |\n" + "|---" * 6 + "|"
    )
    for name in names:
        case = pd.read_csv(options.folder / f"{name}.csv")
        errors, spreads = held_out(case, options.model)
        rmse, peer = np.sqrt(np.mean(errors**2)), BEST_PEER.get(name, np.nan)
        inside = np.mean(np.abs(errors) <= NormalDist().inv_cdf(0.95) * spreads)
        ratios += [rmse / peer] * (name in BEST_PEER)
        figures = f"{rmse:.4g} | {peer:.4g} | {rmse / peer:.3f} | {inside:.1%}"
        print(f"| {name} | {len(case):,} | {figures} |", flush=True)
    if ratios:
        print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
