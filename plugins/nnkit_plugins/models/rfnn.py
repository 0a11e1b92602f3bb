"""The recurrent fuzzy neural network of Lee and Teng (2000)."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np

import nnkit
from nnkit.numerics.trained import LossCurve, Plateau, rfnn
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track
from nnkit_plugins.models._trained import TrainedNetwork

REMEDY = "lower learning_rate, and keep standardize=True"
ONLINE_PATIENCE = 10


class RFNN(TrainedNetwork):
    """Fuzzy rules whose memberships remember their last values. Rows are consecutive steps.

    Examples
    --------
    >>> import nnkit
    >>> import numpy as np
    >>> wave = np.sin(np.arange(200) / 5)
    >>> now, following = wave[:-1, None], wave[1:]  # rising or falling? only memory can tell
    >>> nnkit.create("rfnn", n_rules=8).fit(now, following).score(now, following) > 0.99
    True
    """

    n_rules: int = nnkit.param(16, "The number of rules.", ge=1, le=10_000)
    solver: Literal["lbfgs", "online"] = nnkit.param(
        "lbfgs", "L-BFGS on the whole sequence, or a gradient step after each row."
    )
    alpha: float = nnkit.param(
        10.0, "For 'lbfgs', the penalty on moving the rules, relative to the loss.", ge=0
    )
    learning_rate: float | Literal["auto"] = nnkit.param(
        "auto", "The online step size. 'auto' is 0.5 / n_rules, less if weights vary.", gt=0
    )
    max_iter: int = nnkit.param(500, "The most iterations or epochs.", ge=1)
    tol: float = nnkit.param(1e-4, "The least relative fall in loss that is progress.", ge=0, lt=1)

    sequential: ClassVar[bool] = True
    keeps_zero_weights: ClassVar[bool] = True
    state_shapes: ClassVar[dict[str, str]] = TrainedNetwork.state_shapes | {
        "parameters_": "parameters rules",
        "state_": "memories features rules",
    }

    def advance(self, X: Any) -> np.ndarray:
        """Predict the steps that follow the last ones learnt or advanced over, and keep the state.

        `predict` differs in that it always starts at rest, and changes nothing.
        """
        outputs, state = self._run(self.checked_inputs(X), self.state_)
        self.state_: Array = state
        return self.shaped_like_y(outputs)

    def reset_state(self) -> Self:
        """Start a new sequence: `advance`, `forecast` and `partial_fit` next begin at rest."""
        self.check_fitted()
        self.state_ = np.zeros_like(self.state_)
        return self

    def forecast(self, X: Any, feedback: Mapping[int | str, int | tuple[int, int]]) -> np.ndarray:
        """Predict on from the kept state, with predictions in place of unknown inputs.

        `feedback` maps a column of X (its number or name) to a delay, or to (delay, output). In
        each row, that column takes the prediction made `delay` rows before. It is read from X
        only in the first `delay` rows. The kept state does not change.
        """
        X, state = self.checked_inputs(X).copy(), self.state_
        links = [self._link(column, source) for column, source in feedback.items()]
        outputs = np.empty((len(X), self.n_outputs_))
        for step in range(len(X)):
            for column, delay, output in links:
                if step >= delay:
                    X[step, column] = outputs[step - delay, output]
            outputs[step : step + 1], state = self._run(X[step : step + 1], state)
        return self.shaped_like_y(outputs)

    def rules(
        self, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> str:
        """The rules as if-then text in the data's own units, with these names if given."""
        self.check_fitted()
        known = getattr(self, "feature_names_in_", None)
        inputs = _names("x", self.n_features_in_, known if inputs is None else inputs)
        outputs = _names("y", self.n_outputs_, outputs)
        *premises, consequents = (part.T for part in rfnn.split(self.parameters_, len(inputs)))
        centres, widths, gains = (part * self._input_scaling.scale for part in premises)
        lines = ["start from " + _terms("{} = {:.6g}", " and ", outputs, self.target_mean_)]
        for rule, consequent in enumerate(consequents * self._target_scaling.spread):
            premise = inputs, gains[rule], centres[rule] + self.input_mean_, widths[rule]
            lines += [
                f"rule {rule + 1}:",
                "  if   "
                + _terms("{} {:+.4g} memory is near {:.6g} (width {:.4g})", "\n  and  ", *premise),
                "  then " + _terms("add {1:.4g} to {0}", " and ", outputs, consequent),
            ]
        return "\n".join(lines)

    def _initialize(self, X: Array) -> None:
        X = self._scaled_inputs(X)
        self.parameters_ = rfnn.initial(X, self.n_outputs_, self.n_rules, self._rng())
        self.state_ = rfnn.at_rest(self.n_features_in_, self.n_rules)

    def _train(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        data = self._scaled_inputs(X), self._target_scaling.apply(Y), weights
        if self.solver == "lbfgs":
            settings = self.alpha, self.max_iter, self.tol
            self.parameters_, curve = rfnn.learn_batch(self.parameters_, *data, *settings)
            _, self.state_ = self._run(X, self.state_)
            return curve
        losses, plateau = LossCurve(data[1], REMEDY), Plateau(self.tol, ONLINE_PATIENCE)
        for _ in track(range(self.max_iter), "rfnn", self.max_iter):
            self.state_ = np.zeros_like(self.state_)
            losses.record(self._online(*data))
            if plateau.reached(losses[-1]):
                break
        return losses.finished()

    def _continue(self, X: Array, Y: Array, weights: Array) -> list[float]:
        Y = self._target_scaling.apply(Y)
        losses = LossCurve(Y, REMEDY, self.n_iter_)
        losses.record(self._online(self._scaled_inputs(X), Y, weights))
        return list(losses)

    def _online(self, X: Array, Y: Array, weights: Array) -> float:
        stable = 0.5 / self.n_rules / max(weights.max(), 1)
        rate = stable if self.learning_rate == "auto" else self.learning_rate
        result = rfnn.learn_online(self.parameters_, self.state_, X, Y, weights, rate)
        loss, self.parameters_, self.state_ = result
        return loss

    def _predict(self, X: Array) -> Array:
        return self._run(X, np.zeros_like(self.state_))[0]

    def _run(self, X: Array, state: Array) -> tuple[Array, Array]:
        outputs, state = rfnn.run(self.parameters_, state, self._scaled_inputs(X))
        return self._target_scaling.undo(outputs), state

    def _link(self, column: int | str, source: int | tuple[int, int]) -> tuple[int, int, int]:
        """One entry of `feedback`, checked, as (column, delay, output)."""
        columns: dict[int | str, int] = {i: i for i in range(self.n_features_in_)}
        columns |= {name: i for i, name in enumerate(getattr(self, "feature_names_in_", []))}
        delay, output = source if isinstance(source, tuple | list) else (source, 0)
        if column not in columns:
            raise nnkit.InputError(f"feedback names no column {column!r} of X")
        if not (isinstance(delay, Integral) and delay >= 1 and output in range(self.n_outputs_)):
            raise nnkit.InputError(
                f"feedback for column {column!r} needs a whole delay of at least 1 and an output "
                f"from 0 to {self.n_outputs_ - 1}, not {source!r}"
            )
        return columns[column], int(delay), int(output)


def _names(letter: str, count: int, given: Any) -> list[str]:
    if given is None:
        return [letter] if count == 1 else [f"{letter}{number}" for number in range(count)]
    if len(given) != count:
        raise nnkit.InputError(f"rules needs {count} names for {letter}, not {len(given)}")
    return list(given)


def _terms(template: str, joint: str, *columns: Any) -> str:
    return joint.join(template.format(*values) for values in zip(*columns, strict=True))


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RFNN
