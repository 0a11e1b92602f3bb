"""The errors of `nnkit.interpolate`'s defaults over those of SciPy's, on synthetic data.

python benchmarks/dropin_accuracy.py [SEED]
"""

import sys
from itertools import product

import numpy as np
from rbf_iterative import clustered, terrain, uniform
from scipy import interpolate as scipy

from nnkit import interpolate as ours

FUNCTIONS = {
    "smooth": lambda X: np.sin(4 * X[:, 0]) + np.cos(3 * X[:, -1]) * X.mean(axis=1),
    "ripples": lambda X: np.sin(25 * np.square(X - 0.4).sum(axis=1)),
    "peak": lambda X: 1 / (1 + 100 * np.square(X - 0.45).sum(axis=1)),
    "cone": lambda X: np.linalg.norm(X - 0.45, axis=1),
    "step": lambda X: 1.0 * (X.mean(axis=1) > 0.47),
    "terrain": terrain,
}


def holed(rng, size, dims):
    X = rng.random((4 * size, dims))
    return X[np.linalg.norm(X - 0.55, axis=1) > 0.1 * dims][:size]


def truth(X):
    return np.column_stack([function(X) for function in FUNCTIONS.values()])


def ratios(call, X, Q):
    errors = [np.nanmean((call(each, X, Q) - truth(Q)) ** 2, axis=0) for each in (ours, scipy)]
    return np.sqrt(errors[0] / errors[1])


def report(name, call, dimensions, rng):
    found = []
    for dims, size, layout in product(dimensions, (60, 600, 5000), (uniform, clustered, holed)):
        own = ratios(call, layout(rng, size, dims), rng.random((5000, dims)))
        case = f"{size} {layout.__name__} nodes in {dims}-D"
        found += [(ratio, f"{f}, {case}") for ratio, f in zip(own, FUNCTIONS, strict=True)]
    values = np.array([ratio for ratio, _ in found])
    print(f"{name}: {len(values)} cases, geometric mean {np.exp(np.log(values).mean()):.2f},")
    print(f"  {np.count_nonzero(values > 1.15)} over 1.15. The worst:")
    print(*(f"  {ratio:.2f} {case}" for ratio, case in sorted(found)[:-6:-1]), sep="\n")


if __name__ == "__main__":
    rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 7)
    report("griddata", lambda module, X, Q: module.griddata(X, truth(X), Q), (2, 3), rng)
    report("RBF", lambda module, X, Q: module.RBFInterpolator(X, truth(X))(Q), range(1, 7), rng)
