"""Training by gradient: the LMS rule for the weights, and full training of centres and widths."""

import numpy as np

from nnkit.numerics.lsq.design import Design, LsqSamples, tiles
from nnkit.numerics.lsq.ridge import NormalEquations
from nnkit.numerics.optimize import lbfgs
from nnkit.numerics.radial import RadialLayer
from nnkit.numerics.trained.linear import LinearInputs
from nnkit.numerics.types import Array
from nnkit.progress import track

FARTHEST_MOVE = 4.0  # of a centre along an axis, in widths; and of the logarithm of a width


def lms(
    design: Design, samples: LsqSamples, rate: float, epochs: int, rng: np.random.Generator
) -> tuple[Array, list[float]]:
    """Coefficients by the LMS rule (Widrow and Hoff, 1960), and each epoch's mean squared error.

    A step removes at most `rate` of its sample's error, and steps shrink to nothing by the end.
    """
    rows, size = len(samples.points), design.matrix(samples.points[:1]).shape[1]
    runs = list(tiles(rows, size))

    def inputs(points: Array) -> LinearInputs:
        return LinearInputs(design.matrix(points), np.zeros(size), np.ones(size), bias=False)

    peak = max(inputs(samples.points[run]).peak_power(samples.weights[run]) for run in runs) or 1.0
    units, losses = np.zeros((samples.values.shape[1], size + 1)), []
    for epoch in track(range(epochs), "Training", epochs):
        step, order, total = rate * (1 - epoch / epochs) / (2 * peak), rng.permutation(rows), 0.0
        for points, values, weights in (samples.take(order[run]) for run in runs):
            total += inputs(points).lms_pass(
                values, weights, np.arange(len(points)), 1, step, units
            )
        losses.append(total / float(samples.weights.sum()))
    return units[:, :-1].T.copy(), losses


def loss_and_gradient(design: Design, samples: LsqSamples, penalty: float) -> tuple[float, Array]:
    """The penalised squared error at the best weights, and its derivatives.

    These come as (units, dimensions + 1): by each centre, then by the logarithm of its width.
    """
    from scipy.spatial.distance import cdist

    coefficients = NormalEquations(design, samples).solve(penalty).coefficients
    units, centers = design.units, design.units.centers
    heights = coefficients[: units.count]
    loss, gradient = penalty * np.sum(heights**2), np.zeros((units.count, units.dimensions + 1))
    for points, values, weights in map(samples.take, tiles(len(samples.points), units.count)):
        errors = values - design.predict(points, coefficients)
        loss += np.sum(weights @ errors**2)
        pulls = 4 * units.matrix(points, slopes=True) * (weights[:, None] * errors @ heights.T)
        gradient[:, :-1] += pulls.T @ points - pulls.sum(axis=0)[:, None] * centers
        gradient[:, -1] += np.einsum("ij,ij->j", pulls, cdist(points, centers, "sqeuclidean"))
    return float(loss), gradient


def train_fully(
    design: Design, width: float, samples: LsqSamples, penalty: float | None, steps: int
) -> tuple[Array, Array, list[float]]:
    """Centres and widths after L-BFGS, and the mean loss at the start and after each step.

    The weights are solved for at each step, which is variable projection (Golub and Pereyra, 1973).
    The penalty stays as given, or as is likeliest at the start.
    """
    kernel, centers = design.units.kernel, design.units.centers
    held = NormalEquations(design, samples).solve(penalty).penalty
    first = loss_and_gradient(design, samples, held)[0]

    def placed(moves: Array) -> tuple[Array, Array]:
        moves = moves.reshape(len(centers), -1)
        return centers + width * moves[:, :-1], width * np.exp(moves[:, -1])

    def objective(moves: Array) -> tuple[float, Array]:
        moved = design._replace(units=RadialLayer(kernel, *placed(moves)))
        loss, gradient = loss_and_gradient(moved, samples, held)
        gradient[:, :-1] *= width
        return np.log(loss / first), gradient.ravel() / loss

    moves, losses = np.zeros(centers.size + len(centers)), [first]
    if first > 0:
        moves, _, logs = lbfgs(objective, moves, steps, bound=FARTHEST_MOVE)
        losses += [first * float(np.exp(log)) for log in logs]
    return *placed(moves), [loss / float(samples.weights.sum()) for loss in losses]
