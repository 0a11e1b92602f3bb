from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import null_space

from nnkit.numerics.lsq.cholesky import Cholesky
from nnkit.numerics.lsq.descent import loss_and_gradient
from nnkit.numerics.lsq.design import Design, Samples, Scatter
from nnkit.numerics.lsq.likelihood import Block
from nnkit.numerics.radial import Kernel, Units

PAIRS = np.array([0, 1, 1]), np.array([0, 1, 0])


@pytest.fixture
def samples(base, rng):
    X, y = base
    return Samples(X, np.column_stack([y, rng.normal(size=50)]), rng.uniform(0.5, 2, 50))


def differences(function, x):
    return [(function(x + h) - function(x - h)) / 2e-6 for h in 1e-6 * np.eye(len(x))]


def test_panels_give_the_same_factors_as_one_piece(rng):
    columns = rng.normal(size=(2900, 5))
    matrix, right = columns @ columns.T + np.eye(2900), rng.normal(size=(2900, 1))
    factors = Cholesky(matrix.copy())
    solution = factors.solve(right)
    np.testing.assert_allclose(matrix @ solution, right, atol=1e-9)
    whitener = factors.into_whitener()
    np.testing.assert_allclose(whitener.T @ (whitener @ right), solution, atol=1e-9)


def test_likelihood_is_that_of_the_contrasts(samples):
    kernel, contrasts = Kernel("matern"), null_space(np.ones((1, 50)))
    K = Units(kernel, samples.points).matrix(samples.points) + np.diag(0.1 / samples.weights)
    C, Y = contrasts.T @ K @ contrasts, contrasts.T @ samples.values
    misfit = np.sum(Y * np.linalg.solve(C, Y), axis=0) / np.sum(Y**2, axis=0)
    expected = np.sum(49 * np.log(misfit) + np.linalg.slogdet(C)[1]) / 2
    assert Block(samples, 0, PAIRS).score(kernel, np.eye(2), 0.1).loss == pytest.approx(expected)


@pytest.mark.parametrize("scatter", [None, Scatter(np.full((50, 2), 0.2), np.ones(50))])
def test_likelihood_gradient(samples, scatter):
    block = Block(replace(samples, scatter=scatter), 1, PAIRS)

    def at(x):
        noise, smoothness, a, b, c = x
        transform = np.linalg.cholesky([[a, c / 2], [c / 2, b]])
        return block.score(Kernel("matern", smoothness), transform, noise)

    x = np.array([0.1, 1.2, 9.0, 4.0, 2.0])
    np.testing.assert_allclose(at(x).gradient, differences(lambda x: at(x).loss, x), rtol=1e-5)


def test_full_training_gradient(samples, rng):
    def at(x):
        x = x.reshape(5, 3)
        design = Design(Units(Kernel("gaussian"), x[:, :2], np.exp(x[:, 2] - 1)), 0)
        return loss_and_gradient(design, samples, 0.01)

    x = rng.random(15)
    np.testing.assert_allclose(at(x)[1].ravel(), differences(lambda x: at(x)[0], x), atol=1e-5)
