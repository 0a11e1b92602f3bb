"""The monomials up to a degree, lowest degrees first."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from nnkit.numerics.types import Array, Indices


def monomial_powers(dims: int, degree: int) -> Indices:
    """Their exponents, as (monomials, dims). A degree of -1 has none."""
    powers = [[factors.count(axis) for axis in range(dims)] for factors in _factors(dims, degree)]
    return np.array(powers, np.intp).reshape(-1, dims)


@cache
def monomial_recipe(dims: int, degree: int) -> Indices:
    """As (2, monomials): each but the first is an earlier one times the coordinate on an axis."""
    places = {factors: place for place, factors in enumerate(_factors(dims, degree))}
    steps = [(places[factors[:-1]], factors[-1]) if factors else (0, 0) for factors in places]
    return np.array(steps, np.intp).reshape(-1, 2).T.copy()


def monomials(X: Array, degree: int) -> Array:
    """Their values, along the last axis."""
    parents, axes = monomial_recipe(X.shape[-1], degree)
    values = np.ones((*X.shape[:-1], len(axes)))
    for term in range(1, len(axes)):
        values[..., term] = values[..., parents[term]] * X[..., axes[term]]
    return values


def _factors(dims: int, degree: int) -> list[tuple[int, ...]]:
    return [c for d in range(degree + 1) for c in combinations_with_replacement(range(dims), d)]
