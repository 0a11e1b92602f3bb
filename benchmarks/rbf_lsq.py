"""Dense radial sums, `rbf-lsq` and self-tuned station analysis, on synthetic data.

Run alone, it ends by comparing the Gaussian sum with the processor's arithmetic peak.
"""

import os
import time
from functools import partial

import numpy as np
from harness import Row, main, rmse

import nnkit

WIDTH, SMOOTHING = 0.1, 1e-3
STATIONS, SIDE = 3000, 500
WEST, EAST, SOUTH, NORTH = -10, 30, 30, 70
#: Multiplications and additions in one term of a 2-D Gaussian sum.
FLOPS_EACH = 5 + 2 + 3 + 20 + 2


def ripples(X):
    return np.sin(9 * X[:, 0]) * np.cos(7 * X[:, 1])


def scattered(centres, queries):
    def data(seed):
        rng = np.random.default_rng(seed)
        X = rng.random((centres, 2))
        return X, ripples(X) + 0.05 * rng.normal(size=centres), rng.random((queries, 2))

    return data


def our_sum(data):
    from nnkit.numerics.radial import RadialKernel, RadialLayer

    centres, weights, points = data
    return RadialLayer(RadialKernel("gaussian"), centres, WIDTH).sum(points, weights[:, None])


def in_pieces(predict, points, rows=256):
    """Pieces that stay in the cache are the fastest way to run the NumPy-based peers."""
    return np.concatenate([predict(points[i : i + rows]) for i in range(0, len(points), rows)], -1)


def sklearn_sum(data):
    from sklearn.metrics.pairwise import rbf_kernel

    centres, weights, points = data
    return in_pieces(lambda X: rbf_kernel(X, centres, gamma=WIDTH**-2) @ weights, points)


def scipy_sum(data):
    from scipy.spatial.distance import cdist

    centres, weights, points = (data[0] / WIDTH, data[1], data[2] / WIDTH)
    return in_pieces(lambda X: np.exp(-cdist(X, centres, "sqeuclidean")) @ weights, points, 32)


def sum_error(data, sums):
    return rmse(sums[:500], scipy_sum((data[0], data[1], data[2][:500])))


def our_fixed_fit(data):
    X, y, queries = data
    model = nnkit.create("rbf-lsq", width=WIDTH, smoothing=SMOOTHING, trend="none")
    return model.fit(X, y).predict(queries)


def kernel_ridge(data):
    from sklearn.kernel_ridge import KernelRidge

    X, y, queries = data
    model = KernelRidge(alpha=SMOOTHING, kernel="rbf", gamma=WIDTH**-2).fit(X, y)
    return in_pieces(model.predict, queries)


def weather(seed):
    """Noisy stations, a grid's cells, and the truth there: waves of all lengths on the sphere."""
    from nnkit.gridding.space import on_sphere

    rng = np.random.default_rng(seed)
    lengths = np.geomspace(50, 5000, 150)  # km
    waves, phases = rng.normal(size=(3, 150)) * 4 / lengths, rng.uniform(0, 2 * np.pi, 150)

    def field(places):
        return 1013 + np.cos(on_sphere(*places.T) @ waves + phases) @ (lengths / 3000) ** 0.8

    stations = rng.uniform([WEST, SOUTH], [EAST, NORTH], (STATIONS, 2))
    axes = np.linspace(WEST, EAST, SIDE), np.linspace(SOUTH, NORTH, SIDE)
    cells = np.dstack(np.meshgrid(*axes)).reshape(-1, 2)
    truth = in_pieces(field, cells, 4096)
    return stations, field(stations) + 0.3 * rng.normal(size=STATIONS), cells, truth


def our_analysis(data):
    import pandas as pd

    stations, values, _, _ = data
    table = pd.DataFrame({"lon": stations[:, 0], "lat": stations[:, 1], "value": values})
    region, step = (WEST, EAST, SOUTH, NORTH), (EAST - WEST) / (SIDE - 1)
    grid = nnkit.grid(table, value="value", region=region, resolution=step, max_distance=1e4)
    return grid["value"].to_numpy()


def pykrige(data):
    from pykrige import OrdinaryKriging

    stations, values, cells, _ = data
    model = OrdinaryKriging(*stations.T, values, "exponential", coordinates_type="geographic")
    return in_pieces(lambda X: model.execute("points", *X.T)[0].data, cells, 25_000)


def tuned_process(data, errors=True):
    """Matern 1/2 or 3/2 plus noise, tuned on 700 stations."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern, WhiteKernel

    from nnkit.gridding.space import on_sphere

    X, y, cells = on_sphere(*data[0].T), data[1], on_sphere(*data[2].T)
    kernels = (1.0 * Matern(1000, nu=nu) + WhiteKernel(0.01) for nu in (0.5, 1.5))
    trials = (GaussianProcessRegressor(k, normalize_y=True).fit(X[:700], y[:700]) for k in kernels)
    best = max(trials, key=lambda trial: trial.log_marginal_likelihood_value_)
    model = GaussianProcessRegressor(best.kernel_, optimizer=None, normalize_y=True).fit(X, y)
    if not errors:
        return in_pieces(model.predict, cells, 16)
    return in_pieces(lambda Q: model.predict(Q, return_std=True)[0], cells, 2048)


def rows():
    yield Row(
        "dense Gaussian sum, 2,000 centres x 50,000 points",
        scattered(2000, 50_000),
        our_sum,
        {"scikit-learn": sklearn_sum, "SciPy": scipy_sum},
        sum_error,
        target=12,
    )
    yield Row(
        "rbf-lsq, 5,000 centres, settings fixed, fit + 100,000 predictions",
        scattered(5000, 100_000),
        our_fixed_fit,
        {"scikit-learn KernelRidge": kernel_ridge},
        lambda data, predicted: rmse(predicted, ripples(data[2])),
        target=4,
    )
    yield Row(
        "`nnkit.grid`: 3,000 lon/lat stations, self-tuned, to 500 x 500 with standard errors",
        weather,
        our_analysis,
        {
            "PyKrige": pykrige,
            "tuned scikit-learn GP": tuned_process,
            "the same GP, values only": partial(tuned_process, errors=False),
        },
        lambda data, predicted: rmse(predicted, data[3]),
        target={"PyKrige": 20, "tuned scikit-learn GP": 20, "the same GP, values only": 30},
    )


def best_time(work):
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def print_limit():
    """One core's rate in the Gaussian sum beside its rate in a matrix product; and two cores'."""
    from threadpoolctl import threadpool_limits

    data, square, seconds = scattered(2000, 50_000)(0), np.ones((1500, 1500)), []
    with threadpool_limits(1):
        peak = 2 * 1500**3 / best_time(lambda: square @ square)
    for threads in "12":
        os.environ["NNKIT_THREADS"] = threads
        seconds.append(best_time(lambda: our_sum(data)))
    rate = FLOPS_EACH * 1e8 / seconds[0]
    print(
        f"\nOn one core the Gaussian sum takes {seconds[0] * 10:.2f} ns a term: {rate / 1e9:.0f} "
        f"GFLOP/s, or {rate / peak:.0%} of BLAS's matrix product. "
        f"Two threads are {seconds[0] / seconds[1]:.2f} times as fast."
    )


if __name__ == "__main__":
    main(rows())
    print_limit()
