"""The `rbf-local` model: RBF networks blended by a partition of unity (Wendland, 2002)."""

import warnings
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

import nnkit
from nnkit.numerics.field import MAP_DIMS, Guide, GuideSamples
from nnkit.numerics.local import LocalNetwork, PatchNodes, appended, only_at_cliffs
from nnkit.numerics.multilevel import NodeSet, is_smooth_across_gaps
from nnkit.numerics.spatial import (
    Sites,
    distance_scales,
    distinct_sites,
    merge_close,
    merged_rows,
    rescaled,
    spatial_order,
    typical_spacing,
)
from nnkit.numerics.types import Array, Indices, InputScaling
from nnkit_plugins.models._guided import GuidedModel
from nnkit_plugins.models._scaling import SCALING_DOC

BOX_SIZES = (32, 64, 96, 128)  # by dimension
CLOSE = 1e-4  # samples closer than this share of the typical spacing are one node
FEW_OUTPUTS = 3


class LocalRBF(GuidedModel, nnkit.IncrementalModel):
    """Small RBF networks in the boxes of a k-d tree, blended into one smooth surface.

    Examples
    --------
    >>> import nnkit
    >>> X = [[step / 10] for step in range(11)]
    >>> model = nnkit.create("rbf-local").fit(X, [x**2 for (x,) in X])
    >>> model.partial_fit([[1.1]], [1.21]).predict([[0.45], [1.1]]).round(2)
    array([0.2 , 1.21])
    """

    box_size: int | Literal["auto"] = nnkit.param(
        "auto", "Units in each box's network; 'auto' grows with the dimension.", ge=16, le=512
    )
    kernel: Literal["auto", "gaussian", "matern-5/2", "matern-3/2", "exponential"] = nnkit.param(
        "auto", "The units' shape; 'auto' lets each box choose."
    )
    width: float | Literal["auto"] = nnkit.param(
        "auto", "The units' width, in the units of the inputs after any scaling.", gt=0
    )
    smoothing: float | Literal["auto"] = nnkit.param(
        "auto", "The noise variance over the kernel's; 0 interpolates.", ge=0
    )
    scaling: InputScaling = nnkit.param("auto", SCALING_DOC)

    equivalents: ClassVar = {"epsilon": "width = 1 / epsilon", "neighbors": "box_size"}
    state_shapes: ClassVar = {
        "scales_": "features",
        "labels_": "samples",
        "members_": "patches size",
        "settings_": "settings 4",
        "bounds_": "2 features",
        "value_range_": "2 outputs",
    }

    def _map_params(self, axes: int) -> dict[str, Any]:
        return {"scaling": "none"}

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        sites = distinct_sites(X, Y, weights)
        scales = distance_scales(sites.points, sites.values, self.scaling)
        points = sites.points / scales
        radius = CLOSE * typical_spacing(points)
        sites = merge_close(sites.moved(points), radius)
        network = LocalNetwork.build(sites, self._size(), self.kernel, self.width, self.smoothing)
        self.scales_, self.labels_, self.merge_radius_ = scales, sites.labels, radius
        self.n_nodes_at_fit_ = len(sites.points)
        self._keep(network)
        if self._is_free and self.n_features_in_ <= MAP_DIMS:
            self._settle()
        else:
            network.review()
        self._warn_of_overshoot()

    def _partial_fit(self, X: Array, Y: Array, weights: Array | None, first: bool) -> None:
        if first:
            self._fit(X, Y, weights)
            return
        weights = np.ones(len(X)) if weights is None else weights
        nodes, earlier = self._network.nodes, self.labels_
        if (
            len(nodes.points) <= self._size()
            or len(nodes.points) + len(X) > 2 * self.n_nodes_at_fit_
        ):
            # With twice the data, the scales and settings are worth choosing again.
            self._fit(
                np.concatenate([nodes.points * self.scales_, X]),
                np.concatenate([nodes.values, Y]),
                np.concatenate([nodes.weights, weights]),
            )
            self.labels_ = np.append(self.labels_[earlier], self.labels_[-len(X) :])
            return
        sites = merge_close(
            distinct_sites(rescaled(X, self.scales_), Y, weights), self.merge_radius_
        )
        network, labels = self._network.insert(sites, self.merge_radius_)
        self.labels_ = appended(earlier, labels[sites.labels])
        self._keep(network)

    def _predict(self, X: Array) -> Array:
        return self._network.evaluate(rescaled(X, self.scales_))[:, :, 0]

    def _gradient(self, X: Array) -> Array:
        values = self._network.evaluate(rescaled(X, self.scales_), gradients=True)
        return values[:, :, 1:] / self.scales_

    @property
    def merged_(self) -> Indices:
        """The samples that share a node with another, counted over all batches."""
        return merged_rows(self.labels_)

    @property
    def centers_(self) -> Array:
        """The units' centres, as (boxes, units, features)."""
        return (
            self._network.patches.centers[..., : self.members_.shape[1]].transpose(0, 2, 1)
            * self.scales_
        )

    @property
    def widths_(self) -> Array:
        """The width of each box's units."""
        return self._network.patches.kernels[:, 1]

    @property
    def weights_(self) -> Array:
        """The units' weights, as (boxes, units, outputs)."""
        return self._network.patches.weights[..., : self.members_.shape[1]].transpose(0, 2, 1)

    @property
    def _is_free(self) -> bool:
        return self.kernel == self.width == self.smoothing == "auto"

    def _settle(self) -> None:
        """Keep the boxes' own networks, or else follow the field."""
        network = self._network
        # A field for each of many outputs would cost far more than the boxes that they share.
        fieldless = self.n_outputs_ > FEW_OUTPUTS
        if reviewed := fieldless or network.is_exact:  # asked first, since a review never smooths
            network.review()
        if fieldless or (reviewed and _bridges_gaps(network)):
            network.sharpen(exact=False)
        elif _outdoes(network, self._guide):
            if not reviewed:
                network.review()
            network.sharpen(exact=True)
        else:
            self._follow_guide()

    def _follow_guide(self) -> None:
        guide: Guide = self._guide
        points, values = guide.nodes()
        places, observed, _, steps = guide.observations
        assert steps is not None
        exact = guide.exact.copy()
        for output in np.flatnonzero(~exact & (steps == 0)):  # rounding makes cliffs too
            smoothed, own = values[: len(places), output], observed[:, output]
            if only_at_cliffs(places, own, np.abs(smoothed - own)):
                smoothed[:], exact[output] = own, True
        nodes = PatchNodes(points, values, np.ones(len(points)))
        self._keep(self._network.following(nodes, self._size(), bool(exact.all())))
        self._guide = guide

    def _observations(self) -> GuideSamples:
        return GuideSamples.of(Sites(*self._network.nodes, self.labels_))

    def _field_inputs(self, X: Array) -> Array:
        return rescaled(X, self.scales_)

    def _size(self) -> int:
        automatic = BOX_SIZES[min(self.n_features_in_, len(BOX_SIZES)) - 1]
        return automatic if self.box_size == "auto" else int(self.box_size)

    def _warn_of_overshoot(self) -> None:
        if self._is_free:
            return
        if (share := self._network.overshoot()) > 0.02:
            message = (
                f"the surface swings out of the data's range beside {share:.0%} of the nodes: "
                "leave kernel, width and smoothing at 'auto', or raise smoothing"
            )
            warnings.warn(message, nnkit.FitWarning, stacklevel=5)

    def _keep(self, network: LocalNetwork) -> None:
        self.nodes_, self.boxes_, self.patches_ = network.dicts()
        self.members_ = network.members
        vars(self).pop("_guide", None)
        self.settings_, self.bounds_ = network.settings, network.bounds
        self.value_range_, self._network = network.value_range, network

    @cached_property
    def _network(self) -> LocalNetwork:
        others = self.members_, self.settings_, self.bounds_, self.value_range_
        return LocalNetwork.from_dicts(self.nodes_, self.boxes_, self.patches_, *others)


def _outdoes(network: LocalNetwork, guide: Guide) -> bool:
    """Whether the values are exact, and the boxes predict them clearly better than the field."""
    points, values = guide.observations[:2]
    return bool(guide.exact.all()) and network.outdoes(points, guide.leave_one_out.mean - values)


def _bridges_gaps(network: LocalNetwork) -> bool:
    """Whether the values are smooth at the scale of the gaps, so that boxes may span those."""
    if network.has_voids():
        return False
    if np.isinf(network.patches.kernels[:, 0]).all():  # Gaussians outdo the field in small gaps
        return True
    points, values, _ = network.nodes
    rows = spatial_order(points)
    nodes = NodeSet(points[rows])
    return all(is_smooth_across_gaps(nodes, y, 1e-6 * y.std() + 1e-300) for y in values[rows].T)


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return LocalRBF
