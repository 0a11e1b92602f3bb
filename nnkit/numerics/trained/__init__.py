"""Networks that learn by epochs: one linear layer, multilayer perceptrons, recurrent fuzzy rules.

`moments` and a `Standardizer` scale the data, `value_order` and `shuffled` order the rows, and a
`LossCurve` and a `Plateau` watch the epochs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnkit.numerics.optimize import Plateau
from nnkit.numerics.standardize import Standardizer
from nnkit.numerics.trained import sparse
from nnkit.numerics.trained.linear import LinearInputs
from nnkit.numerics.trained.rows import moments, shuffled, truncated, value_order
from nnkit.numerics.trained.training import LossCurve

__all__ = [
    "FeedForward",
    "LinearInputs",
    "LossCurve",
    "MlpTrainer",
    "Plateau",
    "Standardizer",
    "TrainingData",
    "TrainingRun",
    "inputs",
    "moments",
    "rfnn",
    "shuffled",
    "sparse",
    "truncated",
    "value_order",
]

if TYPE_CHECKING:
    from nnkit.numerics.trained import inputs, rfnn
    from nnkit.numerics.trained.backprop import MlpTrainer, TrainingRun
    from nnkit.numerics.trained.mlp import FeedForward, TrainingData
else:

    def __getattr__(name: str) -> Any:
        """These load on first use, so that a linear network need not import SciPy's BLAS."""
        if name in ("inputs", "rfnn"):
            return import_module(f"{__name__}.{name}")
        if name in ("FeedForward", "TrainingData"):
            return getattr(import_module(f"{__name__}.mlp"), name)
        if name in ("MlpTrainer", "TrainingRun"):
            return getattr(import_module(f"{__name__}.backprop"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
