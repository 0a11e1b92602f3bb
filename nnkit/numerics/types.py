"""Names for array types, and for the choices that models pass on to the numerics."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

__all__ = ["Activation", "Array", "Indices", "InputScaling"]

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

#: Whether to divide each input by its spread.
InputScaling = Literal["auto", "none", "standard"]
#: A hidden unit's function, in the order that the compiled kernels use.
Activation = Literal["relu", "tanh", "logistic"]
