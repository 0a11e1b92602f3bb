"""The recurrent fuzzy network of Lee and Teng (2000), as functions of its arrays.

`parameters` has a column for each rule. Its rows are the centres, the widths and the feedback
gains (one of each for every input), then the consequents (one for every output). `memory` is
(4, inputs, rules): the last memberships, then their derivatives in the three kinds of parameter.
Carrying those forward is real-time recurrent learning (Williams and Zipser, 1989).
"""

from collections.abc import Iterator

import numpy as np

from nnkit.numerics.optimize import lbfgs
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.trained.training import check_shapes
from nnkit.numerics.types import Array
from nnkit_ext import rfnn

__all__ = ["at_rest", "initial", "learn_batch", "learn_online", "run", "split"]

BLOCK_TERMS = 1 << 23


def split(parameters: Array, inputs: int) -> list[Array]:
    """Views of the centres, widths, feedback gains and consequents."""
    return np.split(parameters, [inputs, 2 * inputs, 3 * inputs])


def at_rest(inputs: int, rules: int) -> Array:
    """The memory before the first step of a sequence."""
    return np.zeros((4, inputs, rules))


def initial(X: Array, outputs: int, rules: int, rng: np.random.Generator) -> Array:
    """Wide rules centred on random samples, with no feedback and no output."""
    spread = np.where(np.ptp(X, axis=0) > 1e-100, X.std(axis=0), 1)[:, None]
    centres = X[rng.choice(len(X), rules, replace=len(X) < rules)].T
    centres = centres + 0.3 * spread * rng.standard_normal(centres.shape)
    widths = np.broadcast_to(np.sqrt(X.shape[1]) * spread, centres.shape)
    return np.vstack([centres, widths, np.zeros((X.shape[1] + outputs, rules))])


def run(parameters: Array, memory: Array, X: Array) -> tuple[Array, Array]:
    """Outputs along a sequence, and the memory after it."""
    padded, state = _padded(parameters, memory, X)
    out = np.empty((len(X), len(parameters) - 3 * X.shape[1]))
    for steps in _blocks(X, padded):
        rfnn.run(padded, state, X[steps], out[steps])
    state[1:] = 0
    return out, state[..., : parameters.shape[1]].copy()


def learn_online(
    parameters: Array, memory: Array, X: Array, Y: Array, weights: Array, rate: float
) -> tuple[float, Array, Array]:
    """One gradient step at each row. Returns the mean e^2 / 2, new parameters and new memory."""
    padded, state = _padded(parameters, memory, X)
    loss = _learn(padded, state, X, Y, weights, rate, padded)
    rules = parameters.shape[1]
    return loss, padded[:, :rules].copy(), state[..., :rules].copy()


def loss_and_gradient(parameters: Array, X: Array, Y: Array, weights: Array) -> tuple[float, Array]:
    """The mean of e^2 / 2 along a sequence that starts at rest, and its exact gradient."""
    rules = parameters.shape[1]
    padded, state = _padded(parameters, at_rest(X.shape[1], rules), X)
    gradient = np.zeros_like(padded)
    return _learn(padded, state, X, Y, weights, -1 / len(X), gradient), gradient[:, :rules]


def learn_batch(
    start: Array, X: Array, Y: Array, weights: Array, alpha: float, max_iter: int, tol: float
) -> tuple[Array, list[float]]:
    """L-BFGS from rules without feedback. Returns the parameters and each iteration's loss."""
    from nnkit.numerics.blas import one_blas_thread  # here, since it imports SciPy

    with one_blas_thread():
        flat, loss, history = lbfgs(
            lambda flat: objective(flat, start, X, Y, weights, alpha),
            np.zeros(start.size),
            max_iter,
            tol,
        )
    return _moved(start, flat.reshape(start.shape), X.shape[1]), history or [loss]


def objective(
    flat: Array, start: Array, X: Array, Y: Array, weights: Array, alpha: float
) -> tuple[float, Array]:
    """The loss of `_moved` rules times exp(alpha |moves|^2 / rows), and its gradient.

    As a factor, the penalty is strong on noisy data and fades where the fit is close.
    """
    inputs, moves = X.shape[1], flat.reshape(start.shape)
    parameters = _moved(start, moves, inputs)
    loss, gradient = loss_and_gradient(parameters, X, Y, weights)
    _, widths, feedback, _ = split(parameters, inputs)
    _, by_width, by_feedback, _ = split(gradient, inputs)
    by_width[:] = by_width * widths + by_feedback * feedback
    by_feedback *= rfnn.FEEDBACK_LIMIT * widths * (1 - np.tanh(split(moves, inputs)[2]) ** 2)
    decay = alpha / len(X)
    penalty = np.exp(min(decay * float(flat @ flat), 100))
    return loss * penalty, penalty * (gradient.ravel() + 2 * loss * decay * flat)


def _moved(start: Array, moves: Array, inputs: int) -> Array:
    """Parameters in coordinates where any move keeps widths positive and the memory fading."""
    centres, widths, _, consequents = split(start, inputs)
    shift, stretch, gain, change = split(moves, inputs)
    widths = widths * np.exp(np.clip(stretch, -50, 50))
    feedback = rfnn.FEEDBACK_LIMIT * widths * np.tanh(gain)
    return np.vstack([centres + shift, widths, feedback, consequents + change])


def _learn(
    parameters: Array, memory: Array, X: Array, Y: Array, weights: Array, rate: float, moved: Array
) -> float:
    check_shapes((Y, (len(X), len(parameters) - 3 * X.shape[1])), (weights, (len(X),)))
    losses = (
        rfnn.learn(parameters, memory, X[steps], Y[steps], weights[steps], rate, moved)
        for steps in _blocks(X, parameters)
    )
    return sum(losses) / len(X)


def _blocks(X: Array, parameters: Array) -> Iterator[slice]:
    block = 1 + BLOCK_TERMS // parameters.size
    return (slice(start, start + block) for start in range(0, len(X), block))


def _padded(parameters: Array, memory: Array, X: Array) -> tuple[Array, Array]:
    """Copies with whole vectors of rules. The extra ones lie too far away ever to fire."""
    inputs, rules = X.shape[1], max(parameters.shape[-1], 1)
    rows = max(len(parameters), 3 * inputs + 1)
    check_shapes((parameters, (rows, rules)), (memory, (4, inputs, rules)))
    padded = np.zeros((rows, ceil_div(rules, rfnn.PADDING) * rfnn.PADDING))
    padded[:inputs], padded[inputs : 2 * inputs] = 1e30, 1
    state = at_rest(inputs, padded.shape[1])
    padded[:, :rules], state[..., :rules] = parameters, memory
    return padded, state
