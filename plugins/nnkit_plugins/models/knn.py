"""Nearest neighbours, for regression and classification."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

import nnkit
from nnkit import Task
from nnkit.contracts.validation import is_sparse
from nnkit.numerics.spatial import (
    Neighborhood,
    NeighborWeighting,
    as_csr,
    directions,
    distance_scales,
    distinct_sites,
    merged_rows,
    rescaled,
)
from nnkit.numerics.types import Array, InputScaling
from nnkit_plugins.models._classes import CLASS_WEIGHT_DOC, ClassWeight
from nnkit_plugins.models._scaling import SCALING_DOC


class NearestNeighbors(nnkit.Model):
    """The weighted mean, vote or plane of the k nearest samples.

    Examples
    --------
    >>> import nnkit
    >>> model = nnkit.create("knn", n_neighbors=2).fit([[0], [1], [5]], [10, 20, 90])
    >>> model.predict([[0.25], [5]]).round(2)
    array([12.5, 90. ])
    """

    task: Task = nnkit.param("regression", "Whether y holds numbers or class labels.")
    class_weight: ClassWeight = nnkit.param(None, CLASS_WEIGHT_DOC, ge=0)
    n_neighbors: int | Literal["auto"] = nnkit.param(
        "auto", "How many neighbours count; 'auto' chooses by leave-one-out.", ge=1, le=4096
    )
    weights: Literal["distance", "uniform"] = nnkit.param(
        "distance", "Whether neighbours count by 1 / distance, or equally."
    )
    method: Literal["mean", "linear"] = nnkit.param(
        "mean", "The neighbours' weighted mean, or locally weighted linear regression."
    )
    taper: bool | Literal["auto"] = nnkit.param(
        "auto",
        "Fade the farthest neighbours out, which makes the surface continuous; "
        "'auto' does so for the linear method, and for regression with automatic k.",
    )
    metric: Literal["auto", "euclidean", "cosine"] = nnkit.param(
        "auto", "The distance; 'auto' is cosine for sparse inputs and Euclidean for dense ones."
    )
    scaling: InputScaling = nnkit.param("auto", SCALING_DOC)

    equivalents: ClassVar = {"k": "n_neighbors", "neighbors": "n_neighbors"}
    state_shapes: ClassVar = {"values_": "sites outputs", "site_weights_": "sites"}

    @property
    def accepts_sparse(self) -> bool:  # type: ignore[override]
        return self.method != "linear"

    def check_params(self) -> None:
        super().check_params()
        if self.method == "linear" and self.classifies:
            raise nnkit.InputError(
                nnkit.Setting("method", "linear", "model"),
                " needs ",
                nnkit.Setting("task", "regression", "model"),
                setting="method",
            )

    def _map_params(self, axes: int) -> dict[str, Any]:
        return {"scaling": "none"}

    def _fit(self, X: Any, Y: Array, weights: Array | None) -> None:
        sparse = is_sparse(X)
        self.metric_ = self.metric if self.metric != "auto" else "cosine" if sparse else "euclidean"
        if self.scaling == "standard" and (sparse or self.metric_ == "cosine"):
            raise nnkit.InputError(
                nnkit.Setting("scaling", "standard", "model"),
                " needs dense inputs and Euclidean distance",
                setting="scaling",
            )
        X = directions(X) if self.metric_ == "cosine" else X
        sites = distinct_sites(X, Y, weights)
        self.values_, self.site_weights_ = sites.values, sites.weights
        self.merged_ = merged_rows(sites.labels)
        self._keep_points(sites.points)
        if self.n_neighbors == "auto":
            self.n_neighbors_ = self._neighborhood.best_k(self._weighting(1))
        else:
            self.n_neighbors_ = min(int(self.n_neighbors), len(self.values_))
        self._predictor = self._new_predictor()  # now, so that predicting changes nothing

    def _keep_points(self, points: Any) -> None:
        self.scales_: Array | None = None
        self.sparse_points_: dict[str, np.ndarray] | None = None
        self.points_: Array | None = None
        if is_sparse(points):
            self.sparse_points_ = {n: getattr(points, n) for n in ("data", "indices", "indptr")}
            return
        if self.metric_ == "euclidean":
            scales = distance_scales(points, self.values_, self.scaling)
            self.scales_ = None if (scales == 1).all() else scales
        self.points_ = points if self.scales_ is None else points / self.scales_

    def _predict(self, X: Any) -> Array:
        if self.points_ is None:
            X = as_csr(X)
        elif is_sparse(X):
            X = X.toarray()
        if self.metric_ == "cosine":
            X = directions(X)
        elif self.scales_ is not None:
            X = rescaled(X, self.scales_)
        return self._predictor(X)

    def _predict_proba(self, X: Any) -> Array:
        return self._predict(X)

    def _weighting(self, k: int) -> NeighborWeighting:
        linear = self.method == "linear"
        by_default = linear or (self.n_neighbors == "auto" and not self.classifies)
        taper = by_default if self.taper == "auto" else bool(self.taper)
        return NeighborWeighting(
            k, self.weights == "distance", taper, linear, self.metric_ == "cosine"
        )

    @cached_property
    def _neighborhood(self) -> Neighborhood:
        points = self.points_
        if parts := self.sparse_points_:
            added = 1 if self.metric_ == "cosine" else 0  # the column that `directions` adds
            shape = len(self.values_), self.n_features_in_ + added
            points = as_csr((parts["data"], parts["indices"], parts["indptr"]), shape)
        return Neighborhood(points, self.values_, self.site_weights_)

    @cached_property
    def _predictor(self) -> Callable[[Any], Array]:
        return self._new_predictor()

    def _new_predictor(self) -> Callable[[Any], Array]:
        return self._neighborhood.predictor(self._weighting(self.n_neighbors_))


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return NearestNeighbors
