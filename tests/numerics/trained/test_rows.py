import numpy as np

from nnkit.numerics.trained import moments, shuffled


def test_moments_match_numpy_far_from_zero(rng):
    X, weights = 1e7 + rng.random((99, 11)), rng.random(99)
    mean, variance = moments(X, weights, rng.permutation(99))
    np.testing.assert_allclose(mean, np.average(X, 0, weights), rtol=1e-14)
    np.testing.assert_allclose(variance, np.average((X - mean) ** 2, 0, weights))


def test_shuffles_are_uniform(rng):
    _, counts = np.unique(
        [shuffled(np.arange(3), rng) for _ in range(6000)], axis=0, return_counts=True
    )
    np.testing.assert_allclose(counts, [1000] * 6, atol=120)
