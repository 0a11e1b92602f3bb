"""What scikit-learn asks of an estimator, given without importing it first."""

import sys
from typing import Any, Self

from nnkit.errors import NotFittedError

#: What scikit-learn's tools put on an estimator, and expect to find there after `fit`.
OWN_ATTRIBUTES = ("_metadata_request", "_parent_callback_ctx")
#: The arguments of each method that scikit-learn can route to it.
METADATA = {
    "fit": ("sample_weight",),
    "partial_fit": ("classes", "sample_weight"),
    "predict": ("return_std",),
    "score": ("sample_weight",),
}


class MetadataRequests:
    """Takes part in scikit-learn's metadata routing, as a consumer."""

    def get_metadata_routing(self) -> Any:
        """Which metadata each method takes, and which of them were asked for."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in filter(lambda method: hasattr(self, method), METADATA):
            for name in METADATA[method]:
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask for `sample_weight` in `fit`: True, False, or the name that it is passed under."""
        return self._request_metadata("fit", aliases)

    def set_predict_request(self, **aliases: bool | str | None) -> Self:
        """The same for `return_std` in `predict`."""
        return self._request_metadata("predict", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """The same for `sample_weight` in `score`."""
        return self._request_metadata("score", aliases)

    def _request_metadata(self, method: str, aliases: dict[str, Any]) -> Self:
        from sklearn.utils.metadata_routing import UNCHANGED

        if unknown := sorted(aliases.keys() - METADATA[method]):
            raise TypeError(f"{method} takes {' and '.join(METADATA[method])}, not {unknown[0]}")
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if alias != UNCHANGED:
                getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request
        return self


def own_attributes(model: object) -> dict[str, Any]:
    return {name: value for name, value in vars(model).items() if name in OWN_ATTRIBUTES}


def tags(classifies: bool, sparse: bool) -> Any:
    from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

    return Tags(
        estimator_type="classifier" if classifies else "regressor",
        target_tags=TargetTags(required=True, multi_output=not classifies),
        classifier_tags=ClassifierTags() if classifies else None,
        regressor_tags=None if classifies else RegressorTags(),
        input_tags=InputTags(sparse=sparse),
    )


def not_fitted(message: str) -> NotFittedError:
    """An error that is also scikit-learn's own, in a program that uses scikit-learn."""
    if theirs := sys.modules.get("sklearn.exceptions"):
        return type("NotFittedError", (NotFittedError, theirs.NotFittedError), {})(message)
    return NotFittedError(message)
