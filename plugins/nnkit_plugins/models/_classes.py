"""What the classifiers say of their `class_weight` parameter."""

from typing import Literal

ClassWeight = Literal["balanced"] | dict[str, float] | None
CLASS_WEIGHT_DOC = (
    "How much each class counts: a mapping from labels to factors, or 'balanced' to give every "
    "class the same total."
)
