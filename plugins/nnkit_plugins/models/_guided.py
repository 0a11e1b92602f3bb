"""What the RBF models share: standard errors from a field that is fitted to their samples."""

from functools import cached_property
from typing import Any

import nnkit
from nnkit.numerics.field import Guide, GuideSamples
from nnkit.numerics.multilevel import pooled_about_draft
from nnkit.numerics.types import Array


class GuidedModel(nnkit.Model):
    """A model whose errors are a field's, widened by its own distance from that field.

    A fit that has no use for the field only keeps the samples, until errors are asked for.
    """

    def _field_inputs(self, X: Array) -> Array:
        """X in the coordinates of the observations."""
        raise NotImplementedError

    def _observations(self) -> GuideSamples:
        return GuideSamples.restored(self._saved_samples())

    def _saved_samples(self) -> dict[str, Any]:
        if (samples := getattr(self, "samples_", None)) is None:
            raise nnkit.InputError("this model was saved without what errors need: fit it again")
        return dict(samples)

    @cached_property
    def _guide(self) -> Guide:
        return Guide(pooled_about_draft(self._observations()))

    def _predict_std(self, X: Array) -> tuple[Array, Array]:
        values = self._predict(X)
        return values, self._guide.deviations(self._field_inputs(X), values)

    def _error_draws(self, X: Array, count: int, seed: int) -> Array:
        return self._guide.scores(self._field_inputs(X), count, seed)
