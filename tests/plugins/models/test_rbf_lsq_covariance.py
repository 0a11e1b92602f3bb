"""`return_cov` and `sample_y` of rbf-lsq, on synthetic data."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern, WhiteKernel

import nnkit
from nnkit.numerics.lsq import Design, IterativeKriging, Kriging, RadialKernel, RadialLayer

STATED = {"width": 0.4, "smoothing": 0.01, "scaling": "none"}


def samples(rng, dims=2, size=80, noise=0.05):
    X = rng.random((size, dims))
    return X, np.sin(4 * X[:, 0]) + X[:, -1] + noise * rng.normal(size=size)


def queries(rng, X):
    """Some close together, one repeated, one on a sample and one outside."""
    Q = rng.random((6, X.shape[1]))
    return np.vstack([Q, Q[:3] + 0.02, Q[:1], X[:1], Q[:1] + 1])


@pytest.mark.parametrize("dims", [1, 2, 5])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"kernel": "gaussian"}, RBF(0.4 / 2**0.5)),
        ({"kernel": "matern", "smoothness": 0.5}, Matern(0.4, nu=0.5)),
        ({"kernel": "matern", "smoothness": 2.5}, Matern(0.4 * 5**0.5, nu=2.5)),
    ],
)
@pytest.mark.parametrize(
    ("trend", "vague"),
    [("none", None), ("constant", ConstantKernel(1e6)), ("linear", 1e6 * DotProduct(1))],
)
def test_it_is_scikit_learn_s_posterior(rng, dims, ours, theirs, trend, vague):
    (X, y), weights = samples(rng, dims), rng.uniform(0.5, 2, 80)
    Q, weights = queries(rng, X), weights / weights.mean()
    model = nnkit.create("rbf-lsq", trend=trend, **ours, **STATED).fit(X, y, weights)
    kernel = theirs + WhiteKernel(0.004) + (vague or WhiteKernel(1e-30))
    # Their own noise is each sample's, less the share that a new observation has too.
    peer = GaussianProcessRegressor(kernel, alpha=0.01 / weights - 0.004, optimizer=None).fit(X, y)
    mean, expected = peer.predict(Q, return_cov=True)
    expected = (expected + 0.006 * np.eye(len(Q))) * model.noise_std_**2 / 0.01
    values, covariance = model.predict(Q, return_cov=True)
    np.testing.assert_allclose(values, mean, atol=1e-4)
    np.testing.assert_allclose(covariance, expected, atol=1e-5 * expected.max())


def uneven(rng):
    X, y = samples(rng, size=400, noise=0)
    return X, y + rng.normal(size=400) * np.where(X[:, 0] > 0.5, 0.5, 0.001)


def unalike(rng):
    X, y = samples(rng, 4, noise=0)
    return X, np.column_stack([y, rng.normal(size=80), np.ones(80)])


CASES = {
    "field": (samples, {}),
    "field of exact values": (lambda rng: samples(rng, noise=0), {}),
    "following the field": (uneven, {}),
    "table": (lambda rng: samples(rng, 5), {}),
    "stated": (samples, STATED | {"kernel": "gaussian"}),
    "stated and exact": (samples, {"kernel": "thin-plate", "width": 1, "smoothing": 0}),
    "few centres": (samples, {"n_centers": 12}),
    "few centres in a table": (lambda rng: samples(rng, 4), {"n_centers": 12}),
    "full training": (lambda rng: samples(rng, 4), {"n_centers": 6, "training": "full"}),
    "parts": (unalike, {}),
    "repeats": (lambda rng: (np.tile(rng.random((20, 2)), (2, 1)), rng.normal(size=40)), {}),
    "constant": (lambda rng: (rng.random((20, 2)), np.ones(20)), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_covariances_deviations_and_draws_agree(rng, tmp_path, case):
    data, parameters = CASES[case]
    X, y = data(rng)
    model, Q = nnkit.create("rbf-lsq", **parameters).fit(X, y), queries(rng, X)
    (values, std), (same, covariance) = (model.predict(Q, not cov, cov) for cov in (False, True))
    assert np.array_equal(values, same)
    assert covariance.shape == (len(Q), *std.shape)
    np.testing.assert_allclose(np.einsum("ii...->i...", covariance), std**2, rtol=1e-12)
    draws = model.sample_y(Q, 6000).reshape(len(Q), -1, 6000) - values.reshape(len(Q), -1, 1)
    matrices = covariance.reshape(len(Q), len(Q), -1).T
    for matrix, errors in zip(matrices, draws.swapaxes(0, 1), strict=True):
        assert np.array_equal(matrix, matrix.T)
        assert np.linalg.eigvalsh(matrix).min() >= -1e-12 * matrix.max()
        sizes = np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
        assert (np.abs(errors @ errors.T / 6000 - matrix) <= 0.08 * sizes + 1e-25).all()
    nnkit.save(model, tmp_path / "model")
    loaded = nnkit.load(tmp_path / "model").predict(Q, return_cov=True)[1]
    np.testing.assert_allclose(loaded, covariance, atol=1e-6 * covariance.max())
    assert model.predict(Q[:0], return_cov=True)[1].shape[:2] == (0, 0)
    assert len(model.sample_y(Q[:0])) == 0


def test_conjugate_gradients_give_the_dense_covariance_where_all_are_neighbours(rng):
    X, Q, noise = rng.random((30, 4)), rng.random((9, 4)), rng.uniform(0.01, 0.1, 30)
    design = Design(RadialLayer(RadialKernel("matern"), X, 0.7), -1, 0.7)
    ours, dense = (solver(design, noise).covariance(Q) for solver in (IterativeKriging, Kriging))
    np.testing.assert_allclose(ours, dense, atol=1e-7)


def test_the_seed_decides_the_draws(rng):
    model, Q = nnkit.create("rbf-lsq").fit(*samples(rng, 4)), rng.random((5, 4))
    assert np.array_equal(model.sample_y(Q, 3, 1), model.sample_y(Q, 3, 1))
    assert not np.allclose(model.sample_y(Q, 3, 1), model.sample_y(Q, 3, 2))


def test_refusals(rng):
    X, y = samples(rng, 4)
    model, many = nnkit.create("rbf-lsq").fit(X, y), rng.random((5001, 4))
    with pytest.raises(nnkit.InputError, match="5,000 rows"):
        model.predict(many, return_cov=True)
    with pytest.raises(nnkit.InputError, match="5,000 at most"):
        model.sample_y(many)
    with pytest.raises(nnkit.InputError, match="not both"):
        model.predict(X, return_std=True, return_cov=True)
    with pytest.raises(nnkit.InputError, match="regression"):
        nnkit.create("rbf-lsq", task="classification").fit(X, y > 1).predict(X, return_cov=True)
    with pytest.raises(nnkit.InputError, match="no covariances"):
        nnkit.create("rbf-local").fit(X, y).predict(X, return_cov=True)
