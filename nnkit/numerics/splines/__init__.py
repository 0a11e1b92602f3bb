"""Radial interpolants with a polynomial trend, which `nnkit.interpolate` is made of.

A `DenseSpline` has a unit on every node, and a `NearestSpline` one on each of a query's neighbours.
A `SplineNetwork` blends small splines, each with the kernel that suits its place, and
`on_triangles` is linear.
"""

from nnkit.numerics.splines.dense import DenseSpline, SplineForm
from nnkit.numerics.splines.exact import exact_spline
from nnkit.numerics.splines.hull import Hull
from nnkit.numerics.splines.line import NaturalSpline
from nnkit.numerics.splines.monomials import monomial_powers
from nnkit.numerics.splines.nearest import TIED, NearestSpline
from nnkit.numerics.splines.network import SplineNetwork
from nnkit.numerics.splines.triangles import on_triangles

__all__ = [
    "TIED",
    "DenseSpline",
    "Hull",
    "NaturalSpline",
    "NearestSpline",
    "SplineForm",
    "SplineNetwork",
    "exact_spline",
    "monomial_powers",
    "on_triangles",
]
