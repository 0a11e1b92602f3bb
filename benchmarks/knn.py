"""`knn` beside pykdtree and scikit-learn, on synthetic data. Times include the fit."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from harness import Row, main, rmse

import nnkit

K, CALLS = 8, 2000


def waves(X, outputs=1):
    phases = X @ np.linspace(3, 5, X.shape[1]) / X.shape[1] ** 0.5
    return np.sin(phases[:, None] + np.arange(outputs))


def scattered(seed, nodes=100_000, queries=1_000_000, dims=2, outputs=1):
    rng = np.random.default_rng(seed)
    X, Q = rng.random((nodes, dims)), rng.random((queries, dims))
    return SimpleNamespace(X=X, Y=waves(X, outputs), Q=Q, truth=waves(Q, outputs))


def gridded(seed):
    data = scattered(seed)
    data.axes = [np.linspace(0, 1, 1000)] * 2
    data.Q = np.stack(np.meshgrid(*data.axes, indexing="ij"), axis=-1).reshape(-1, 2)
    data.truth = waves(data.Q)
    return data


def documents(seed):
    from scipy.sparse import random_array

    rng = np.random.default_rng(seed)
    rows = random_array((22_000, 20_000), density=0.003, format="csr", random_state=rng)
    Y = rows @ rng.normal(size=(20_000, 1))
    return SimpleNamespace(X=rows[2000:], Y=Y[2000:], Q=rows[:2000], truth=Y[:2000])


def error(data, predicted):
    return rmse(predicted, data.truth)


def fitted(data, **parameters):
    return nnkit.create("knn", **{"n_neighbors": K} | parameters).fit(data.X, data.Y)


def ours(data, **parameters):
    return fitted(data, **parameters).predict(data.Q)


def pykdtree(data):
    from pykdtree.kdtree import KDTree

    distances, rows = KDTree(data.X).query(data.Q, K)
    weights = np.reciprocal(distances, out=distances)
    return np.einsum("qk,qko->qo", weights, data.Y.take(rows, 0)) / weights.sum(1, keepdims=True)


def sklearn_model(data, **parameters):
    from sklearn.neighbors import KNeighborsRegressor

    return KNeighborsRegressor(K, weights="distance", **parameters).fit(data.X, data.Y)


def sklearn(data, **parameters):
    return sklearn_model(data, n_jobs=-1, **parameters).predict(data.Q)


def with_model(fit, seed):
    data = scattered(seed, queries=CALLS)
    data.model = fit(data)
    return data


def one_at_a_time(data):
    return [data.model.predict(point) for point in data.Q[:, None]]


def rows():
    trees = {"pykdtree": pykdtree, "scikit-learn": sklearn}
    yield Row("knn, k = 8, 100,000 2-D nodes, 1,000,000 queries", scattered, ours, trees, error, 2)
    for dims, queries, peers in [
        (5, 100_000, trees),
        (20, 5000, {"scikit-learn": sklearn}),
        (30, 5000, {"scikit-learn": sklearn}),
    ]:
        data = partial(scattered, dims=dims, queries=queries)
        yield Row(f"knn, 100,000 {dims}-D nodes, {queries:,} queries", data, ours, peers, error, 1)
    peer = {"pykdtree": pykdtree}
    yield Row("knn, 8 outputs", partial(scattered, outputs=8), ours, peer, error, 1)
    yield Row("knn, 1,000,000 nodes", partial(scattered, nodes=1_000_000), ours, peer, error, 1)
    yield Row(
        "knn, 1000 x 1000 grid", gridded, lambda d: fitted(d).predict_grid(d.axes), peer, error, 1
    )
    cosine = {"scikit-learn": partial(sklearn, metric="cosine")}
    yield Row("knn, 20,000 sparse rows, 2,000 queries", documents, ours, cosine, error, 1)
    yield Row("knn, automatic k", scattered, partial(ours, n_neighbors="auto"), error=error)
    linear = partial(ours, n_neighbors="auto", method="linear")
    yield Row("knn, linear, automatic k", scattered, linear, error=error)
    yield Row("knn, one point", partial(with_model, fitted), one_at_a_time, error=error, per=CALLS)


if __name__ == "__main__":
    main(rows())
