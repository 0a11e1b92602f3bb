"""`nnkit.interpolate` beside SciPy's same call, and many fields on one set of nodes.

The data is synthetic. `nnkit.interpolate` aims to be at most 1 ms slower than SciPy at any size,
and 20 times as fast from 5,000 nodes.
"""

from functools import partial
from importlib import import_module
from types import SimpleNamespace

import numpy as np
from harness import Row, main, rmse

import nnkit

OURS, SCIPY = "nnkit.interpolate", "scipy.interpolate"


def problem(seed, nodes, queries, dims=2, fields=1, noise=0.0):
    """Plane waves in the unit cube, with scattered queries and a grid of as many."""
    rng = np.random.default_rng(seed)
    rates, phases = rng.normal(0, 4, (dims, fields)), rng.uniform(0, 7, fields)

    def truth(X):
        return np.sin(X @ rates + phases)

    X, Q = rng.random((nodes, dims)), rng.random((queries, dims))
    grid = tuple(np.meshgrid(*[np.linspace(0, 1, round(queries ** (1 / dims)))] * dims))
    Y = truth(X) + rng.normal(0, noise, (nodes, fields))
    return SimpleNamespace(X=X, Y=Y, Q=Q, grid=grid, truth=truth)


def spline(module, data, **options):
    return import_module(module).RBFInterpolator(data.X, data.Y, **options)(data.Q)


def gridded(module, data, **options):
    return import_module(module).griddata(data.X, data.Y, data.grid, **options)


def iterative(data, **parameters):
    return nnkit.create("rbf-iterative", **parameters).fit(data.X, data.Y).predict(data.Q)


def error(data, values):
    return rmse(values, data.truth(data.Q))


def grid_error(data, values):
    inside = np.isfinite(values)
    return rmse(values[inside], data.truth(np.stack(data.grid, axis=-1))[inside])


def same_call(call, nodes, queries, dims=2, fields=1, **options):
    name, judge = ("RBFInterpolator", error) if call is spline else ("griddata", grid_error)
    named = "".join(f", {key}={value}" for key, value in options.items())
    work = f"interpolate.{name}{named}: {nodes:,} {dims}-D nodes, {queries:,} queries"
    work += f", {fields:,} fields" * (fields > 1)
    ours, peer = (partial(call, module, **options) for module in (OURS, SCIPY))
    data = partial(problem, nodes=nodes, queries=queries, dims=dims, fields=fields)
    if nodes >= 5000:
        return Row(work, data, ours, {"SciPy": peer}, judge, target=20)
    return Row(work, data, ours, {"SciPy": peer}, judge, target=1, slack=1e-3)


def rows():
    for nodes in 50, 220, 1000:
        yield same_call(spline, nodes, 1000)
        yield same_call(gridded, nodes, 1000)
    for dims in 2, 3, 4, 5, 6:
        yield same_call(spline, 5000, 10_000, dims)
    yield same_call(spline, 100_000, 250_000, neighbors=50)
    for nodes in 300, 5000:
        yield same_call(spline, nodes, 10_000, fields=300)
    for nodes in 2000, 5000, 10_000:
        yield same_call(spline, nodes, 10_000, kernel="cubic")
    yield same_call(spline, 5000, 10_000, kernel="thin_plate_spline")
    yield same_call(spline, 5000, 10_000, kernel="gaussian", epsilon=40)
    yield same_call(spline, 5000, 10_000, kernel="cubic", neighbors=30)
    for options in {}, {"method": "linear"}:
        for nodes, queries in (200, 250_000), (1000, 250_000), (5000, 10_000), (100_000, 250_000):
            yield same_call(gridded, nodes, queries, **options)
        yield same_call(gridded, 1000, 10_000, fields=100, **options)
    yield same_call(gridded, 5000, 10_000, dims=3)
    yield same_call(gridded, 5000, 250_000, method="nearest")
    data, exact = partial(problem, queries=10_000), partial(iterative, smoothing=0)
    many, peer = partial(data, nodes=1000, fields=1000), {"SciPy": partial(spline, SCIPY)}
    work = "1,000 exact fields on 1,000 nodes"
    yield Row(f"rbf-iterative, {work}", many, exact, peer, error, 1)
    yield Row(f"rbf-iterative self-tuned, {work}", many, iterative, peer, error, 0.333)
    yield Row(f"interpolate.RBFInterpolator, {work}", many, partial(spline, OURS), peer, error, 1)
    for kind, noise in ("exact", 0), ("noisy", 0.1):
        few = partial(data, nodes=100, fields=300, noise=noise)
        work = f"rbf-iterative self-tuned, 300 {kind} fields on 100 nodes"
        yield Row(work, few, iterative, {"smoothing=0": exact}, error, 0.333)


if __name__ == "__main__":
    main(rows())
