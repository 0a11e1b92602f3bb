"""`rbf-local` at its defaults beside SciPy's RBF with 50 neighbours, on synthetic data."""

from functools import partial

import numpy as np
from harness import Row, main
from knn import CALLS, error, gridded, one_at_a_time, scattered, waves, with_model

import nnkit

INSERTIONS = 200


def tracks(seed):
    """100 straight lines across the square, with 1,000 slightly noisy nodes on each."""
    rng, data = np.random.default_rng(seed), scattered(seed, queries=20_000)
    starts, ends = rng.random((2, 100, 1, 2))
    data.X = (starts + (ends - starts) * np.linspace(0, 1, 1000)[:, None]).reshape(-1, 2)
    data.Y = waves(data.X) + rng.normal(0, 0.001, (len(data.X), 1))
    return data


def noisy(seed):
    data = scattered(seed, nodes=1_000_000)
    data.Y += np.random.default_rng(seed).normal(0, 0.1, data.Y.shape)
    return data


def fitted(data):
    return nnkit.create("rbf-local").fit(data.X, data.Y)


def ours(data):
    return fitted(data).predict(data.Q)


def scipy(data):
    from scipy.interpolate import RBFInterpolator

    return RBFInterpolator(data.X, data.Y, neighbors=50)(data.Q)


def insert_new_points(data):
    data.Q = np.random.default_rng(len(data.model.labels_)).random((INSERTIONS, 2))
    for point in data.Q[:, None]:
        data.model.partial_fit(point, waves(point))


def refit(data):
    """Its time is divided by INSERTIONS too, so twice stands for a hundredth of a refit each."""
    for _ in range(INSERTIONS // 100):
        fitted(data)


def rows():
    peer, data = {"SciPy, 50 neighbours": scipy}, partial(scattered, queries=90_000)
    yield Row("rbf-local, 100,000 2-D nodes, 90,000 queries", data, ours, peer, error, 10)
    model = partial(with_model, fitted)
    yield Row(
        "rbf-local, one insertion among 100,000 nodes",
        model,
        insert_new_points,
        {"1% of a refit": refit},
        target=1,
        per=INSERTIONS,
    )
    for dims in 3, 5, 20:
        wide = partial(scattered, nodes=20_000, queries=20_000, dims=dims)
        yield Row(f"rbf-local, 20,000 {dims}-D nodes and queries", wide, ours, peer, error, 1)
    yield Row("rbf-local, 8 outputs", partial(data, outputs=8), ours, peer, error, 1)
    yield Row("rbf-local, 100,000 nodes on tracks", tracks, ours, error=error)
    million = partial(scattered, nodes=1_000_000)
    yield Row("rbf-local, 1,000,000 nodes and queries", million, ours, error=error)
    yield Row("rbf-local, 1,000,000 noisy nodes and queries", noisy, ours, error=error)
    yield Row(
        "rbf-local, 1000 x 1000 grid",
        gridded,
        lambda data: fitted(data).predict_grid(data.axes),
        error=error,
    )
    yield Row("rbf-local, 90,000 gradients", data, lambda data: fitted(data).gradient(data.Q))
    yield Row("rbf-local, one point", model, one_at_a_time, error=error, per=CALLS)


if __name__ == "__main__":
    main(rows())
