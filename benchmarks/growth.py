"""How the time and memory of an exact `rbf-iterative` fit grow. Usage: growth.py PLOT.png"""

import sys
from functools import partial

from harness import SEED, Row, measure
from rbf_iterative import problem, ripples

import nnkit

SIZES = [10**power for power in range(3, 8)]


def fit(data):
    return nnkit.create("rbf-iterative", smoothing=0).fit(data.X, data.y)


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    panels = {"fit time (s)": "seconds", "peak memory of the process (MB)": "megabytes"}
    for axes, (label, field) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        values = [getattr(result, field) for result in results]
        axes.loglog(SIZES, values, "o-", label="rbf-iterative")
        axes.loglog(
            SIZES[1:], [values[-1] * n / SIZES[-1] for n in SIZES[1:]], ":k", label="linear"
        )
        axes.set(xlabel="nodes", ylabel=label)
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    results = []
    print("| nodes | fit time | peak memory | time over the row above |\n" + "|---" * 4 + "|")
    for size in SIZES:
        result = measure(
            Row("growth", partial(problem, size=size, function=ripples), fit), fit, SEED
        )
        step = f"{result.seconds / results[-1].seconds:.1f}x" if results else ""
        print(
            f"| {size:,} | {result.seconds:.3g} s | {result.megabytes:,.0f} MB | {step} |",
            flush=True,
        )
        results.append(result)
    plot(results, sys.argv[1])
