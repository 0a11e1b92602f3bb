import pytest

import nnkit


class Counter(nnkit.IncrementalModel):
    def _partial_fit(self, X, Y, weights, first):
        self.seen_ = len(X) + (0 if first else self.seen_)
        if (Y < 0).any():
            raise KeyboardInterrupt


def test_a_failed_partial_fit_is_undone():
    model = Counter().partial_fit([[0]], [1])
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit([[0]], [-1])
    assert model.seen_ == 1
