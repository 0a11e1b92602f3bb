"""The contract of a model that keeps learning."""

from functools import partial
from typing import Any, Self

from nnkit.contracts.model import Model, undone_on_failure
from nnkit.errors import InputError, PluginError, listing
from nnkit.numerics.types import Array


class IncrementalModel(Model):
    """A model that can also learn from further samples."""

    def _partial_fit(self, X: Array, Y: Array, weights: Array | None, first: bool) -> None:
        """Learn from these samples; `first` says that nothing was learnt before.

        If it fails, the attributes that it assigned are put back.
        """
        raise PluginError(f"{type(self).__name__} must implement _partial_fit")

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more samples. Give `classes` at first if that batch may lack some."""
        if getattr(self, "class_weight", None) == "balanced":
            raise InputError(
                "one batch cannot balance a stream's classes: give class_weight as a mapping",
                setting="class_weight",
            )
        if not hasattr(self, "n_outputs_"):
            return self._start(partial(self._partial_fit, first=True), X, y, sample_weight, classes)
        if self.classifies and classes is not None and set(classes) != set(self.classes_):
            raise InputError(
                f"classes differ from the first call's: {listing(self.classes_.tolist())}"
            )
        with undone_on_failure(self):
            self._partial_fit(*self._samples(self.checked_inputs(X), y, sample_weight), first=False)
        return self

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn's metadata routing for `sample_weight` or `classes` in `partial_fit`."""
        return self._request_metadata("partial_fit", aliases)
