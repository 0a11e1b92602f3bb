from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag, null_space

from nnkit.numerics.lsq import Kriging, kriging
from nnkit.numerics.lsq.cholesky import factor_in_place, solve_factored, whitener_in_place
from nnkit.numerics.lsq.descent import loss_and_gradient
from nnkit.numerics.lsq.design import Design, LsqSamples, RepeatScatter
from nnkit.numerics.lsq.likelihood import Likelihood
from nnkit.numerics.radial import RadialKernel, RadialLayer

PAIRS = np.array([0, 1, 1]), np.array([0, 1, 0])


@pytest.fixture
def samples(base, rng):
    X, y = base
    return LsqSamples(X, np.column_stack([y, rng.normal(size=50)]), rng.uniform(0.5, 2, 50))


def differences(function, x):
    return [(function(x + h) - function(x - h)) / 2e-6 for h in 1e-6 * np.eye(len(x))]


def test_panels_give_the_same_factors_as_one_piece(rng):
    columns = rng.normal(size=(2900, 5))
    matrix, right = columns @ columns.T + np.eye(2900), rng.normal(size=(2900, 1))
    lower = factor_in_place(matrix.copy())
    solution = solve_factored(lower, right)
    np.testing.assert_allclose(matrix @ solution, right, atol=1e-9)
    whitener = whitener_in_place(lower)
    np.testing.assert_allclose(whitener.T @ (whitener @ right), solution, atol=1e-9)


@pytest.mark.parametrize("cuts", [[], [20]])
def test_likelihood_is_that_of_the_contrasts_within_blocks(samples, cuts):
    parts = [samples.take(rows) for rows in np.split(np.arange(50), cuts)]
    kernel = RadialKernel("matern")
    contrasts = block_diag(*(null_space(np.ones((1, len(part.points)))) for part in parts))
    K = block_diag(*(RadialLayer(kernel, part.points).matrix(part.points) for part in parts))
    C = contrasts.T @ (K + np.diag(0.1 / samples.weights)) @ contrasts
    Y = contrasts.T @ samples.values
    misfit = np.sum(Y * np.linalg.solve(C, Y), axis=0) / np.sum(Y**2, axis=0)
    expected = np.sum(len(Y) * np.log(misfit) + np.linalg.slogdet(C)[1]) / 2
    assert Likelihood(parts, 0, PAIRS).score(kernel, np.eye(2), 0.1).loss == pytest.approx(expected)


@pytest.mark.parametrize("scatter", [None, RepeatScatter(np.full((50, 2), 0.2), np.ones(50))])
def test_likelihood_gradient(samples, scatter):
    likelihood = Likelihood(
        [replace(samples, scatter=scatter), samples.take(np.arange(20))], 1, PAIRS
    )

    def at(x):
        noise, smoothness, a, b, c = x
        transform = np.linalg.cholesky([[a, c / 2], [c / 2, b]])
        return likelihood.score(RadialKernel("matern", smoothness), transform, noise)

    x = np.array([0.1, 1.2, 9.0, 4.0, 2.0])
    np.testing.assert_allclose(at(x).gradient, differences(lambda x: at(x).loss, x), rtol=1e-5)


def test_full_training_gradient(samples, rng):
    def at(x):
        x = x.reshape(5, 3)
        design = Design(RadialLayer(RadialKernel("gaussian"), x[:, :2], np.exp(x[:, 2] - 1)), 0)
        return loss_and_gradient(design, samples, 0.01)

    x = rng.random(15)
    np.testing.assert_allclose(at(x)[1].ravel(), differences(lambda x: at(x)[0], x), atol=1e-5)


def test_kriging_recovers_from_an_interrupted_inversion(samples, monkeypatch):
    def interrupted(lower):
        lower[:10] = 0
        raise KeyboardInterrupt

    design = Design(RadialLayer(RadialKernel("matern"), samples.points), 0)
    system, untouched = (Kriging(design, np.full(50, 0.1)) for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(kriging, "whitener_in_place", interrupted)
        system.precisions()
    np.testing.assert_equal(system.solve(samples.values), untouched.solve(samples.values))
    np.testing.assert_equal(system.precisions(), untouched.precisions())
