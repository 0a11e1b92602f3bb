"""What the networks that learn by epochs share: standardised data, and a loss history."""

import warnings
from typing import Any, ClassVar

import numpy as np

import nnkit
from nnkit.contracts.validation import require_resolvable
from nnkit.numerics.trained import Standardizer, moments, shuffled, sparse, value_order
from nnkit.numerics.types import Array, Indices

MOST_REPEATS = 4  # the mean of whole-number weights, up to which rows are repeated
CHECKED_ROWS = 2000
FARTHEST = 1e20  # scaled inputs stop here, so that float32 cannot overflow
SHUFFLE_DOC = "Show the samples in a new random order each epoch, or else in the order given."


class TrainedNetwork(nnkit.IncrementalModel):
    """Subclasses implement `_initialize`, `_train` and `_continue`.

    Inputs and targets are standardised by the moments of all samples so far, and sample weights
    are scaled to a mean of 1. Training replaces fitted arrays and never changes them in place, so
    that a failure can be undone. Sparse inputs are scaled by `input_peaks_`, and not centred.
    """

    standardize: bool = nnkit.param(
        True, "Learn on data scaled to mean 0 and variance 1. Turn it off for the textbook rule."
    )
    random_state: int | None = nnkit.param(0, "Seeds every random choice.", ge=0)

    state_shapes: ClassVar[dict[str, str]] = {
        "input_mean_": "features",
        "input_variance_": "features",
        "input_peaks_": "features",
        "target_mean_": "outputs",
        "target_variance_": "outputs",
    }

    def _initialize(self, X: Array) -> None:
        """Set the starting weights."""
        raise NotImplementedError

    def _train(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        """Learn from these rows until done, and return each epoch's loss."""
        raise NotImplementedError

    def _continue(self, X: Array, Y: Array, weights: Array) -> list[float]:
        """Learn for one epoch, and return its loss."""
        raise NotImplementedError

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        require_resolvable(X, Y)
        self._reset(X)
        X, rows = self._as_fitted(X), np.arange(len(Y))
        weights = np.ones(len(Y)) if weights is None else weights
        if getattr(self, "shuffle", False):
            rows = value_order(X, Y, weights)
            if 1 < weights.mean() <= MOST_REPEATS and not (weights % 1).any():
                # Counts are shown as repeats: many small steps are steadier than one large one.
                repeats = np.repeat(rows, weights[rows].astype(int))
                X, Y = X[repeats], Y[repeats]
                weights, rows = np.ones(len(Y)), np.arange(len(Y))
        weights = self._observe(X, Y, weights, rows)
        self._initialize(X)
        self._log(self._train(X, Y, weights, rows))
        self._warn_of_poor_rate(X[:CHECKED_ROWS], Y[:CHECKED_ROWS], weights[:CHECKED_ROWS])

    def _partial_fit(self, X: Array, Y: Array, weights: Array | None, first: bool) -> None:
        self.check_params()
        if first:
            require_resolvable(X, Y)
            self._reset(X)
        X, weights = self._as_fitted(X), np.ones(len(Y)) if weights is None else weights
        weights = self._observe(X, Y, weights, np.arange(len(Y)))
        if first:
            self._initialize(X)
        self._log(self._continue(X, Y, weights))

    def _warn_of_poor_rate(self, X: Array, Y: Array, weights: Array) -> None:
        """Too large a step can silence every unit, and then the loss does not grow."""
        own = [name for name in self.changed_params() if name.startswith("learning_rate")]
        if own and not self.classifies and weights.any():
            mean = self.target_mean_ if self.standardize else np.average(Y, 0, weights)
            error, spread = (weights @ (Y - guess) ** 2 for guess in (self._predict(X), mean))
            if spread.any() and (error >= 0.99 * spread).all():
                message = f"{self!r} fits no better than a constant: try the default {own[0]}"
                warnings.warn(message, nnkit.FitWarning, stacklevel=5)

    def _reset(self, X: Any) -> None:
        if sparse.worth_keeping_sparse(X):
            self.input_peaks_ = np.zeros(self.n_features_in_)
        self.input_mean_, self.input_variance_ = np.zeros((2, self.n_features_in_))
        self.target_mean_, self.target_variance_ = np.zeros((2, self.n_outputs_))
        self.n_samples_seen_, self.weight_seen_, self.n_iter_ = 0, 0.0, 0
        self.loss_curve_: list[float] = []

    @property
    def _is_sparse(self) -> bool:
        return hasattr(self, "input_peaks_")

    def _as_fitted(self, X: Any) -> Any:
        """X as sparse rows if training began with such, and else dense."""
        return sparse.sparse_rows(X) if self._is_sparse else sparse.dense_rows(X)

    def _observe(self, X: Array, Y: Array, weights: Array, rows: Indices) -> Array:
        """Add samples to the moments, and return their relative weights."""
        total = float(weights.sum())
        self.n_samples_seen_ += len(rows)
        self.weight_seen_ += total
        share = total / self.weight_seen_
        if self.standardize and self._is_sparse:
            self.input_peaks_ = np.maximum(self.input_peaks_, sparse.peaks(X))
            self.input_variance_ = sparse.peak_spreads(self.input_peaks_) ** 2
        elif self.standardize:
            self.input_mean_, self.input_variance_ = _joint_moments(
                self.input_mean_, self.input_variance_, share, *self._moments(X, weights, rows)
            )
        if self.standardize and not self.classifies:
            self.target_mean_, self.target_variance_ = _joint_moments(
                self.target_mean_, self.target_variance_, share, *self._moments(Y, weights, rows)
            )
        return weights / (self.weight_seen_ / self.n_samples_seen_)

    def _moments(self, table: Array, weights: Array, rows: Indices) -> tuple[Array, Array]:
        return moments(table, weights, rows)

    def _log(self, losses: list[float]) -> None:
        self.loss_curve_ += losses
        self.n_iter_ += len(losses)

    def _rng(self) -> np.random.Generator:
        """A generator that differs from one `partial_fit` to the next."""
        seed: Any = None if self.random_state is None else [self.random_state, self.n_iter_]
        return np.random.default_rng(seed)

    def _order(self, rows: Indices, rng: np.random.Generator) -> Indices:
        return shuffled(rows, rng) if getattr(self, "shuffle", False) else rows

    @property
    def _input_scaling(self) -> Standardizer:
        """An input that never varied in training has no spread, and so cannot sway a prediction."""
        scaling = Standardizer(self.input_mean_, np.sqrt(self.input_variance_))
        return scaling if self.standardize else Standardizer(scaling.shift, scaling.scale)

    @property
    def _target_scaling(self) -> Standardizer:
        if self.standardize and not self.classifies:
            return Standardizer(self.target_mean_, np.sqrt(self.target_variance_))
        return Standardizer(self.target_mean_, np.ones_like(self.target_variance_))

    def _scaled_inputs(self, X: Any) -> Any:
        if self._is_sparse:
            return sparse.divided(X, self._input_scaling.spread, FARTHEST)
        return self._input_scaling.apply_within(sparse.dense_rows(X), FARTHEST)


def _joint_moments(
    mean: Array, variance: Array, share: float, new_mean: Array, new_variance: Array
) -> tuple[Array, Array]:
    """The moments of two groups together, where the new one has this share of the weight.

    This is the pairwise update of Chan, Golub and LeVeque (1979).
    """
    gap = new_mean - mean
    within = (1 - share) * variance + share * new_variance
    return mean + share * gap, within + share * (1 - share) * gap**2
