import numpy as np

import nnkit


class WithinOne(nnkit.Metric):
    """The share of predictions that are within one unit of the observation."""

    higher_wins = True
    bounds = (0, 1)

    def score(self, predictions):
        return np.mean(np.abs(predictions.predicted - predictions.observed) <= 1)


@nnkit.hookimpl
def nnkit_metric():
    return WithinOne
