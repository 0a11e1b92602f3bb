"""The longest that Ctrl-C waits during a large fit of each model, on one thread. Needs Unix."""

import os
import signal
import time
from contextlib import suppress

import numpy as np
from threadpoolctl import threadpool_limits

import nnkit

SECONDS = 3.0  # of processor time, after which the fit is stopped
# Model: samples, features and parameters.
LONG_FITS = {
    "rbf-iterative": (1_000_000, 3, {}),
    "rbf-lsq": (200_000, 3, {}),
    "rbf-local": (1_000_000, 3, {}),
    "knn": (400_000, 20, {}),
    "perceptron": (300_000, 20, {"n_iter_no_change": 1000}),
    "adaline": (300_000, 20, {"tol": 0, "n_iter_no_change": 1000}),
    "mlp": (200_000, 10, {"hidden_layer_sizes": [256, 256]}),
    "rfnn": (300_000, 5, {}),
}


def longest_wait(model, X, y):
    """The most processor time between two chances for Python to handle a signal."""
    chances = [time.thread_time()]

    def note(*_):
        chances.append(time.thread_time())
        if chances[-1] - chances[0] > SECONDS:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, note)
    with threadpool_limits(1), suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        model.fit(X, y).predict(X)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return np.diff([*chances, time.thread_time()]).max()


if __name__ == "__main__":
    os.environ["NNKIT_THREADS"] = "1"
    rng = np.random.default_rng(0)
    print("| model | samples | longest wait |\n|---|---|---|")
    for name, (count, features, parameters) in LONG_FITS.items():
        X, y = rng.random((count, features)), rng.integers(2, size=count)
        wait = longest_wait(nnkit.create(name, **parameters), X, y)
        print(f"| {name} | {count:,} x {features} | {1000 * wait:.0f} ms |", flush=True)
