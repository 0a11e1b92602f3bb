"""Dense radial units in any dimension: every unit meets every point."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from nnkit.errors import InputError, suggestion
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array
from nnkit_ext import radial

KernelName = Literal["gaussian", "matern", "thin-plate", "cubic", "multiquadric"]
KERNEL_NAMES = get_args(KernelName)  # in the order of radial.h
BLOCK_TERMS = 1 << 20


class RadialKernel(NamedTuple):
    """The shape of a radial unit, as a function of r = distance / width.

    The shapes are exp(-r^2), a polynomial times exp(-r), r^2 ln r, r^3 and -sqrt(1 + r^2).
    A Matern's `smoothness` of 0.5, 1.5 or 2.5 gives the usual kernel, and others blend two of them.
    """

    name: str
    smoothness: float = 1.5

    @property
    def polynomial(self) -> tuple[float, float, float]:
        return 1.0, min(self.smoothness - 0.5, 1.0), max(self.smoothness - 1.5, 0.0) / 3

    @property
    def at_zero(self) -> float:
        return {"gaussian": 1.0, "matern": 1.0, "multiquadric": -1.0}.get(self.name, 0.0)


class RadialLayer:
    """A layer of radial units, with centres (units, dimensions) and one width or one each."""

    def __init__(self, kernel: RadialKernel, centers: Array, widths: Array | float = 1.0) -> None:
        if kernel.name not in KERNEL_NAMES:
            hint = suggestion(kernel.name, KERNEL_NAMES)
            raise InputError(f"no kernel is named {kernel.name!r}. {hint}")
        if centers.ndim != 2 or not centers.size or np.shape(widths) not in ((), (len(centers),)):
            raise InputError(f"centres {centers.shape} and widths {np.shape(widths)} do not match")
        self.kernel, self.centers = kernel, centers
        self.count, self.dimensions = centers.shape
        packed = np.zeros((self.dimensions + 1, ceil_div(self.count, radial.PAD) * radial.PAD))
        packed[:-1, : self.count] = centers.T
        packed[-1, : self.count] = widths**-2.0
        self._padded = packed.shape[1]
        self._packed = packed
        self._layer = self._native(kernel.name, kernel.polynomial)

    def matrix(self, X: Array, slopes: bool = False) -> Array:
        """Each unit at each point, as (points, units); or its derivative by squared distance."""
        out = np.empty((len(X), self.count))
        return self._fill(out, X, lambda points, rows: self._layer.matrix(points, slopes, rows))

    def by_smoothness(self, X: Array) -> Array:
        """The derivative of a Matern's `matrix` by a smoothness under 1.5, which is r exp(-r)."""
        layer, out = self._native("matern", (0.0, 1.0, 0.0)), np.empty((len(X), self.count))
        return self._fill(out, X, lambda points, rows: layer.matrix(points, False, rows))

    def sum(self, X: Array, weights: Array) -> Array:
        """`matrix(X) @ weights` without the matrix, for weights (units, outputs)."""
        packed = self._pack(weights)
        out = np.zeros((len(X), len(packed)))
        return self._fill(out, X, lambda points, rows: self._layer.sum(packed, points, rows))

    def gradient(self, X: Array, weights: Array) -> Array:
        """The derivatives of `sum`, as (points, outputs, dimensions)."""
        packed = self._pack(weights)
        out = np.zeros((len(X), len(packed), self.dimensions))
        return self._fill(out, X, lambda points, rows: self._layer.gradient(packed, points, rows))

    def _native(self, name: str, polynomial: tuple[float, float, float]) -> radial.Layer:
        return radial.Layer(KERNEL_NAMES.index(name), polynomial, self._packed, self.count)

    def _pack(self, weights: Array) -> Array:
        if weights.ndim != 2 or len(weights) != self.count or not weights.size:
            raise InputError(f"weights {weights.shape} do not match {self.count} units")
        packed = np.zeros((weights.shape[1], self._padded))
        packed[:, : self.count] = weights.T
        return packed

    def _fill(self, out: Array, X: Array, loop: Callable[[Array, Array], None]) -> Array:
        if X.ndim != 2 or X.shape[1] != self.dimensions:
            raise InputError(f"points {X.shape} do not have {self.dimensions} dimensions")
        X = np.ascontiguousarray(X, dtype=np.float64)
        rows = max(BLOCK_TERMS // (self._padded * (1 + self.dimensions // 16)), 1)
        map_blocks(lambda start, stop: loop(X[start:stop], out[start:stop]), len(X), rows)
        return out
