"""`rbf-iterative` beside ferreus_rbf, SciPy and fast-barnes-py, on synthetic data."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from harness import Row, main, rmse

import nnkit
from nnkit_plugins.readers.function import franke, huan, waves

CALLS = 2000


def ripples(X):
    return np.sin(30 * np.hypot(*(X - 0.4).T) ** 2) * np.exp(-X[:, 0])


def terrain(X):
    """Rough at every scale that the nodes resolve."""
    rng, total = np.random.default_rng(0), np.zeros(len(X))
    for frequency in np.geomspace(3, 3000, 40):
        direction = rng.normal(size=X.shape[1])
        phase = X @ direction * frequency / np.linalg.norm(direction) + rng.uniform(0, 7)
        total += np.cos(phase) / frequency**0.8
    return total


def huan_cube(X):
    return huan(X * [3, 4, 5])


def uniform(rng, size, dims):
    return rng.random((size, dims))


def clustered(rng, size, dims):
    near = rng.normal(rng.random((12, dims))[rng.integers(12, size=size)], 0.05)
    return np.where(rng.random((size, 1)) < 0.2, rng.random((size, dims)), 1 - abs(1 - abs(near)))


def tracks(rng, size, dims):
    starts, ends = rng.random((2, 100, 1, dims))
    return (starts + (ends - starts) * np.linspace(0, 1, size // 100)[:, None]).reshape(-1, dims)


def problem(seed, size, side=0, queries=0, function=franke, dims=2, nodes=uniform, noise=0.0):
    """Nodes in the unit cube, and a grid over it with `side` cells a side, or scattered queries."""
    rng = np.random.default_rng(seed)
    X = nodes(rng, size, dims)
    y = function(X)
    y += rng.normal(0, noise, y.shape)
    axes = [np.linspace(0, 1, side)] * dims if side else None
    return SimpleNamespace(X=X, y=y, axes=axes, Q=rng.random((queries, dims)), function=function)


def points(data):
    if data.axes is None:
        return data.Q
    return np.stack(np.meshgrid(*data.axes, indexing="ij"), axis=-1).reshape(-1, len(data.axes))


def error(data, values):
    return rmse(values, data.function(points(data)))


def ours(data, **parameters):
    model = nnkit.create("rbf-iterative", **parameters).fit(data.X, data.y)
    return model.predict(data.Q) if data.axes is None else model.predict_grid(data.axes)


exact = partial(ours, smoothing=0)


def ferreus(data):
    from ferreus_rbf import RBFInterpolator
    from ferreus_rbf.interpolant_config import InterpolantSettings, RBFKernelType

    settings = InterpolantSettings(RBFKernelType.ThinPlateSpline)
    return RBFInterpolator(data.X, data.y[:, None], settings).evaluate(points(data))


def clough_tocher(data):
    """It gives nothing outside the nodes' hull; those cells are left out of its error."""
    from scipy.interpolate import CloughTocher2DInterpolator

    return CloughTocher2DInterpolator(data.X, data.y)(points(data))


def error_where_defined(data, values):
    known = np.isfinite(values := np.ravel(values))
    return rmse(values[known], data.function(points(data)[known]))


def scipy_rbf(data):
    from scipy.interpolate import RBFInterpolator

    return RBFInterpolator(data.X, data.y)(points(data))


def weather(seed):
    """3,490 noisy stations, thick in some places, on a 2 x 1 map of 2400 x 1200 cells."""
    data = problem(seed, 3490, function=terrain, nodes=clustered, noise=0.02)
    data.X[:, 0] *= 2
    data.y = terrain(data.X) + np.random.default_rng(seed).normal(0, 0.02, len(data.X))
    data.axes = [np.arange(2400) / 1200, np.arange(1200) / 1200]
    # Both tools get their best setting for these stations, found before the clock starts.
    tuned = nnkit.create("rbf-iterative").fit(data.X, data.y)
    data.settings = {"smoothing": tuned.smoothing_[0], "hurst": tuned.hurst_[0]}
    return data


def barnes(data):
    from fastbarnes.interpolation import barnes

    def run(sigma):
        return barnes(data.X, data.y, sigma, np.zeros(2), 1 / 1200, (2400, 1200)).T

    if not hasattr(data, "sigma"):  # in the first run, which is not the one reported
        maps = {sigma: run(sigma) for sigma in np.geomspace(0.008, 0.05, 8)}
        full = [sigma for sigma in maps if np.isfinite(maps[sigma]).mean() > 0.99]
        data.sigma = min(full, key=lambda sigma: error_where_defined(data, maps[sigma]))
    return run(data.sigma)


def with_model(seed, **options):
    data = problem(seed, 100_000, **options)
    data.model = nnkit.create("rbf-iterative", smoothing=0).fit(data.X, data.y)
    return data


def rows():
    def row(work, peers=None, target=None, fit=exact, **options):
        data = partial(problem, **options)
        return Row(f"rbf-iterative, {work}", data, fit, peers or {}, error_where_defined, target)

    both = {"ferreus_rbf": ferreus, "SciPy Clough-Tocher": clough_tocher}
    one, goals = {"ferreus_rbf": ferreus}, {"ferreus_rbf": 10, "SciPy Clough-Tocher": 2}
    for name, function in ("Franke", franke), ("ripples", ripples), ("rough terrain", terrain):
        work = f"exact, 100,000 nodes to a 1000 x 1000 grid, {name}"
        yield row(work, both, goals, size=100_000, side=1000, function=function)
    yield row("exact, 1,000,000 nodes to a 1000 x 1000 grid", one, 10, size=10**6, side=1000)
    small = one | {"SciPy RBF": scipy_rbf}
    yield row("exact, 2,000 nodes to a 500 x 500 grid", small, 50, size=2000, side=500)
    scattered = {"size": 100_000, "queries": 10**6}
    work = "exact, 100,000 nodes, 1,000,000 scattered queries"
    yield row(work, one, 5, **scattered)
    yield row(f"{work}, clustered", one, 5, nodes=clustered, **scattered)
    yield row(f"{work}, 3-D", one, 5, function=huan_cube, dims=3, **scattered)
    yield Row(
        "rbf-iterative, settings fixed, 3,490 stations to 2400 x 1200",
        weather,
        lambda data: ours(data, **data.settings),
        {"fast-barnes-py": barnes},
        error_where_defined,
        target=1,
        warms_up=True,
    )

    yield row(
        "defaults, 100,000 exact nodes to a 1000 x 1000 grid", fit=ours, size=10**5, side=1000
    )
    work = "defaults, 1,000,000 nodes with noise 0.1 to a 1000 x 1000 grid"
    yield row(work, fit=ours, size=10**6, side=1000, noise=0.1)
    yield row(
        "defaults, 100 noisy ship tracks", fit=ours, size=10**5, side=1000, nodes=tracks, noise=0.01
    )
    for dims in 5, 20:
        options = {"size": 10_000, "queries": 10_000, "function": waves, "dims": dims}
        yield row(f"exact, 10,000 nodes and queries in {dims} dimensions", **options)
        yield row(
            f"defaults, the same in {dims} dimensions with noise 0.1",
            fit=ours,
            noise=0.1,
            **options,
        )
    four = lambda X: np.column_stack([franke(X), ripples(X), waves(X), franke(1 - X)])  # noqa: E731
    yield Row(
        "rbf-iterative, exact, 100,000 nodes to a 1000 x 1000 grid, four outputs",
        partial(problem, size=10**5, side=1000, function=four),
        exact,
        error=error,
    )
    yield Row(
        "rbf-iterative, gradients at 1,000,000 points",
        partial(with_model, queries=10**6),
        lambda data: data.model.gradient(data.Q),
    )
    yield Row(
        "rbf-iterative, one point a call, 100,000 nodes",
        partial(with_model, queries=CALLS),
        lambda data: [data.model.predict(point) for point in data.Q[:, None]],
        error=error,
        per=CALLS,
    )


if __name__ == "__main__":
    main(rows())
