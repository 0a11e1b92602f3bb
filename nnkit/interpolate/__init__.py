"""SciPy's `RBFInterpolator` and `griddata`, with the same arguments and shapes.

With a kernel or a method named, results equal SciPy's. With none, they come from a network of local
splines, which is exact at the nodes and whose cost grows in step with their number.
"""

from nnkit.interpolate.rbf import RBFInterpolator
from nnkit.interpolate.scattered import griddata

__all__ = ["RBFInterpolator", "griddata"]
