"""Dense radial units in any dimension: every unit meets every point."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from nnkit.errors import InputError, suggestion
from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array
from nnkit_ext import radial

KernelName = Literal["gaussian", "matern", "thin-plate", "cubic", "multiquadric"]
KERNEL_NAMES = get_args(KernelName)
#: Every kernel, in the order of radial.h.
SHAPES = (*KERNEL_NAMES, "linear", "quintic", "inverse-multiquadric", "inverse-quadratic")
BLOCK_TERMS = 1 << 20
MANY_OUTPUTS = 24  # from which a matrix product is quicker than a sum for each


class RadialKernel(NamedTuple):
    """The shape of a radial unit, as a function of r = distance / width.

    The shapes are exp(-r^2), a polynomial times exp(-r), r^2 ln r, r^3 and -sqrt(1 + r^2);
    and then -r, -r^5, 1 / sqrt(1 + r^2) and 1 / (1 + r^2).
    A Matern's `smoothness` of 0.5, 1.5 or 2.5 gives the usual kernel, and others blend two of them.
    """

    name: str
    smoothness: float = 1.5

    @property
    def polynomial(self) -> tuple[float, float, float]:
        return 1.0, min(self.smoothness - 0.5, 1.0), max(self.smoothness - 1.5, 0.0) / 3

    @property
    def at_zero(self) -> float:
        if self.name in ("linear", "thin-plate", "cubic", "quintic"):
            return 0.0
        return -1.0 if self.name == "multiquadric" else 1.0


class RadialLayer:
    """A layer of radial units, with centres (units, dimensions) and one width or one each."""

    def __init__(self, kernel: RadialKernel, centers: Array, widths: Array | float = 1.0) -> None:
        if kernel.name not in SHAPES:
            hint = suggestion(kernel.name, SHAPES)
            raise InputError(f"no kernel is named {kernel.name!r}. {hint}")
        if centers.ndim != 2 or not centers.size or np.shape(widths) not in ((), (len(centers),)):
            raise InputError(f"centres {centers.shape} and widths {np.shape(widths)} do not match")
        self.kernel, self.centers = kernel, centers
        self.count, self.dimensions = centers.shape
        self._packed = _packed_units(centers, widths)
        self._padded = self._packed.shape[1]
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
        if weights.ndim == 2 and len(weights) == self.count and weights.shape[1] >= MANY_OUTPUTS:
            return self._products(X, weights)
        packed = self._pack(weights)
        out = np.zeros((len(X), len(packed)))
        return self._fill(out, X, lambda points, rows: self._layer.sum(packed, points, rows))

    def at_centers(self, weights: Array) -> Array:
        """One output's `sum` at the centres in half the time, for polyharmonic units of width 1."""
        packed, centers = self._pack(weights[:, None])[0], np.ascontiguousarray(self.centers)

        def add(start: int, stop: int) -> Array:
            self._layer.square(packed, centers, start, stop, sums := np.zeros(self._padded))
            return sums

        return np.sum(map_blocks(add, self.count, self.count // 32 + 1), axis=0)[: self.count]

    def gradient(self, X: Array, weights: Array) -> Array:
        """The derivatives of `sum`, as (points, outputs, dimensions)."""
        packed = self._pack(weights)
        out = np.zeros((len(X), len(packed), self.dimensions))
        return self._fill(out, X, lambda points, rows: self._layer.gradient(packed, points, rows))

    def _products(self, X: Array, weights: Array) -> Array:
        def multiply(points: Array, rows: Array) -> None:
            units = np.empty((len(points), self.count))
            self._layer.matrix(points, False, units)
            np.matmul(units, weights, out=rows)

        with one_blas_thread():
            return self._fill(np.empty((len(X), weights.shape[1])), X, multiply)

    def _native(self, name: str, polynomial: tuple[float, float, float]) -> radial.Layer:
        return radial.Layer(SHAPES.index(name), polynomial, self._packed, self.count)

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


def radial_matrices(name: str, centers: Array, X: Array) -> Array:
    """Many layers of unit width, as (layers, units, dimensions), each at its own points."""
    out = np.empty((*X.shape[:2], centers.shape[1]))
    radial.matrices(SHAPES.index(name), _packed_units(centers, 1.0), np.ascontiguousarray(X), out)
    return out


def _packed_units(centers: Array, widths: Array | float) -> Array:
    *layers, count, dimensions = centers.shape
    packed = np.zeros((*layers, dimensions + 1, ceil_div(count, radial.PAD) * radial.PAD))
    packed[..., :-1, :count] = centers.swapaxes(-1, -2)
    packed[..., -1, :count] = widths**-2.0
    return packed
