"""Dense RBF networks whose weights come from least squares.

`tune` finds the kernel, its metric and the noise from `LsqSamples`. A `Design` holds the units and
the trend. With a unit on every site, `Kriging` solves for the weights. With fewer, placed by
`kmeans` for example, `fit_ridge` does, and `lms` and `train_fully` learn by gradient instead.
"""

from nnkit.numerics.lsq.centers import diameter, kmeans, likeliest_width, width_transform
from nnkit.numerics.lsq.cholesky import threads_for
from nnkit.numerics.lsq.condensing import fit_ridge
from nnkit.numerics.lsq.conjugate import IterativeKriging
from nnkit.numerics.lsq.correlation import CorrelatedGuide, ErrorFactor
from nnkit.numerics.lsq.descent import lms, train_fully
from nnkit.numerics.lsq.design import Design, LsqSamples
from nnkit.numerics.lsq.kriging import Kriging
from nnkit.numerics.lsq.posterior import FreeSettings, KernelSettings
from nnkit.numerics.lsq.thinning import ThinnedSamples, thin
from nnkit.numerics.lsq.tuning import tune
from nnkit.numerics.radial import RadialKernel, RadialLayer

__all__ = [
    "CorrelatedGuide",
    "Design",
    "ErrorFactor",
    "FreeSettings",
    "IterativeKriging",
    "KernelSettings",
    "Kriging",
    "LsqSamples",
    "RadialKernel",
    "RadialLayer",
    "ThinnedSamples",
    "diameter",
    "fit_ridge",
    "kmeans",
    "likeliest_width",
    "lms",
    "thin",
    "threads_for",
    "train_fully",
    "tune",
    "width_transform",
]
