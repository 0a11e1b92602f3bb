"""The contract of a metric plugin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from nnkit.contracts.model import Task
from nnkit.errors import PluginError

__all__ = ["Extra", "Predictions"]

#: The fields of `Predictions` that cost work, and are made only for a metric that asks.
Extra = Literal["std", "probabilities", "scores", "naive_error"]


@dataclass(frozen=True)
class Predictions:
    """What a model said of some test rows.

    Attributes
    ----------
    observed, predicted
        Numbers as (rows, values), or labels as (rows,).
    classes
        Every label of the data set. Of two, the last is the positive one.
    std
        The standard deviation of a new observation, as (rows, values).
    probabilities
        As (rows, classes).
    scores
        As (rows, classes), higher for a likelier class: probabilities, or else decision scores.
    naive_error
        The mean absolute error of the naive prediction on the training rows, as (rows, values).
    """

    observed: Any
    predicted: Any
    classes: Any = None
    std: Any = None
    probabilities: Any = None
    scores: Any = None
    naive_error: Any = None

    def __len__(self) -> int:
        return len(self.observed)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, **{name: array[rows] for name, array in self._by_row.items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts."""
        arrays = {k: np.concatenate([vars(p)[k] for p in parts]) for k in parts[0]._by_row}
        return replace(parts[0], **arrays)

    @property
    def errors(self) -> np.ndarray:
        """Predicted less observed."""
        return self.predicted - self.observed

    @property
    def one_hot(self) -> np.ndarray:
        """Whether each row is of each class, as (rows, classes)."""
        return self.observed[:, None] == self.classes

    @property
    def _by_row(self) -> dict[str, np.ndarray]:
        return {k: v for k, v in vars(self).items() if v is not None and k != "classes"}


class Metric:
    """A score of predictions. Subclass it, set what differs from the defaults, and write `score`.

    Examples
    --------
    >>> import numpy as np
    >>> import nnkit
    >>> class MedianError(nnkit.Metric):
    ...     def score(self, predictions):
    ...         return np.median(np.abs(predictions.errors))
    >>> nnkit.register("median_error", MedianError)
    """

    task: ClassVar[Task] = "regression"
    higher_wins: ClassVar[bool] = False
    #: The best score, for a metric such as bias that can be too high as well as too low.
    ideal: ClassVar[float | None] = None
    #: Its least and greatest values, at which intervals are cut.
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    #: The optional fields of `Predictions` that it reads. A model that lacks one gets no score.
    needs: ClassVar[tuple[Extra, ...]] = ()
    #: Those that it reads if the model has them. Otherwise they are None.
    wants: ClassVar[tuple[Extra, ...]] = ()

    def score(self, predictions: Predictions) -> float:
        """One number for at least one row, in any order; NaN where it is undefined."""
        raise PluginError(f"{type(self).__name__} must implement score(predictions)")

    def measure(self, predictions: Predictions) -> float:
        """The score, or NaN if the predictions lack what it needs."""
        if any(getattr(predictions, name) is None for name in self.needs):
            return np.nan
        try:
            return float(self.score(predictions))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise PluginError(f"the metric {type(self).__name__} failed: {cause}") from error

    @classmethod
    def best(cls) -> str:
        """Which score wins, in words."""
        if cls.ideal is not None:
            return f"the nearest to {cls.ideal:g}"
        return "the highest" if cls.higher_wins else "the lowest"

    def loss(self, score: Any) -> Any:
        """A score as something to minimise."""
        if self.ideal is not None:
            return abs(score - self.ideal)
        return -score if self.higher_wins else score
