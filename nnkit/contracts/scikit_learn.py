"""What scikit-learn asks of an estimator, given without importing it first."""

import sys
from typing import Any

from nnkit.errors import NotFittedError

#: What scikit-learn's tools put on an estimator, and expect to find there after `fit`.
OWN_ATTRIBUTES = ("_metadata_request", "_parent_callback_ctx")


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
