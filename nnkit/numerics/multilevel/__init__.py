"""Gaussian RBF networks on levels from coarse to fine, trained by sweeps with no dense matrix.

Take out a trend with `fit_trend`. Then `interpolate` exact values on a `NodeSet`, or `smooth` noisy
ones; `is_noise_free` tells which they are. A `GaussianSum` evaluates the levels that result.
"""

from nnkit.numerics.multilevel.cascade import interpolate
from nnkit.numerics.multilevel.limits import bent, bent_slopes, limits_around, unresolved
from nnkit.numerics.multilevel.network import GaussianLevel, GaussianSum, MultilevelFit, stack
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.multilevel.noise import (
    UNRESOLVED,
    is_noise_free,
    is_smooth_across_gaps,
    plainly_exact,
)
from nnkit.numerics.multilevel.prefit import pooled_about_draft
from nnkit.numerics.multilevel.shared import krige_together
from nnkit.numerics.multilevel.smoothing import equivalent_penalty, smooth
from nnkit.numerics.multilevel.span import OutputSpan
from nnkit.numerics.multilevel.trend import BoundedTrend, fit_trend

__all__ = [
    "UNRESOLVED",
    "BoundedTrend",
    "GaussianLevel",
    "GaussianSum",
    "MultilevelFit",
    "NodeSet",
    "OutputSpan",
    "bent",
    "bent_slopes",
    "equivalent_penalty",
    "fit_trend",
    "interpolate",
    "is_noise_free",
    "is_smooth_across_gaps",
    "krige_together",
    "limits_around",
    "plainly_exact",
    "pooled_about_draft",
    "smooth",
    "stack",
    "unresolved",
]
