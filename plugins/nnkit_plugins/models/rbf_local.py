"""Small RBF networks in the boxes of a k-d tree, blended into one smooth surface."""

import warnings
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

import nnkit
from nnkit.numerics.boxes import Boxes
from nnkit.numerics.growing import appended
from nnkit.numerics.local import LocalNetwork
from nnkit.numerics.patches import Nodes, Patches, candidates
from nnkit.numerics.scaling import SCALING_DOC, Scaling, distance_scales, rescaled
from nnkit.numerics.sites import distinct_sites, merge_close, sharing, typical_spacing
from nnkit.numerics.types import Array, Indices

BOX_SIZES = (32, 64, 96, 128)  # by dimension
CLOSE = 1e-4  # samples closer than this share of the typical spacing are one node


class LocalRBF(nnkit.IncrementalModel):
    """Small RBF networks in the boxes of a k-d tree, blended into one smooth surface."""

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
    scaling: Scaling = nnkit.param("auto", SCALING_DOC)

    equivalents: ClassVar = {"epsilon": "width = 1 / epsilon", "neighbors": "box_size"}
    state_shapes: ClassVar = {
        "scales_": "features",
        "labels_": "samples",
        "members_": "patches size",
        "settings_": "settings 4",
        "bounds_": "2 features",
        "value_range_": "2 outputs",
    }

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        sites = distinct_sites(X, Y, weights)
        scales = distance_scales(sites.points, sites.values, self.scaling)
        points = sites.points / scales
        radius = CLOSE * typical_spacing(points)
        sites = merge_close(sites._replace(points=points), radius)
        settings = candidates(self.kernel, self.width, self.smoothing)
        network = LocalNetwork.build(Nodes(*sites[:3]), self._size(), settings)
        self.scales_, self.labels_, self.merge_radius_ = scales, sites.labels, radius
        self.n_nodes_at_fit_ = len(sites.points)
        self._keep(network)
        self._warn_of_overshoot()

    def _partial_fit(self, X: Array, Y: Array, weights: Array | None, first: bool) -> None:
        if first:
            return self._fit(X, Y, weights)
        weights = np.ones(len(X)) if weights is None else weights
        nodes, earlier = self._network.nodes, self.labels_
        if (
            len(nodes.points) <= self._size()
            or len(nodes.points) + len(X) > 2 * self.n_nodes_at_fit_
        ):
            # With twice the data, the scales and settings are worth choosing again.
            old = nodes._replace(points=nodes.points * self.scales_)
            self._fit(*map(np.concatenate, zip(old, (X, Y, weights), strict=True)))
            self.labels_ = np.append(self.labels_[earlier], self.labels_[-len(X) :])
            return None
        sites = merge_close(
            distinct_sites(rescaled(X, self.scales_), Y, weights), self.merge_radius_
        )
        network, labels = self._network.insert(sites, self.merge_radius_)
        self.labels_ = appended(earlier, labels[sites.labels])
        return self._keep(network)

    def _predict(self, X: Array) -> Array:
        return self._network.evaluate(rescaled(X, self.scales_))[:, :, 0]

    def _gradient(self, X: Array) -> Array:
        return (
            self._network.evaluate(rescaled(X, self.scales_), gradients=True)[:, :, 1:]
            / self.scales_
        )

    @property
    def merged_(self) -> Indices:
        """The samples that share a node with another, counted over all batches."""
        return sharing(self.labels_)

    @property
    def centers_(self) -> Array:
        """The units' centres, as (boxes, units, features)."""
        return self._network.nodes.points[self.members_] * self.scales_

    @property
    def widths_(self) -> Array:
        """The width of each box's units."""
        return self._network.patches.kernels[:, 1]

    @property
    def weights_(self) -> Array:
        """The units' weights, as (boxes, units, outputs)."""
        return self._network.patches.weights[..., : self.members_.shape[1]].transpose(0, 2, 1)

    def _size(self) -> int:
        automatic = BOX_SIZES[min(self.n_features_in_, len(BOX_SIZES)) - 1]
        return automatic if self.box_size == "auto" else int(self.box_size)

    def _warn_of_overshoot(self) -> None:
        if (self.kernel, self.width, self.smoothing) == ("auto",) * 3:
            return
        if (share := self._network.overshoot()) > 0.02:
            message = (
                f"the surface swings out of the data's range beside {share:.0%} of the nodes: "
                "leave kernel, width and smoothing at 'auto', or raise smoothing"
            )
            warnings.warn(message, nnkit.FitWarning, stacklevel=5)

    def _keep(self, network: LocalNetwork) -> None:
        self.nodes_, self.patches_ = network.nodes._asdict(), network.patches._asdict()
        self.boxes_, self.members_ = vars(network.boxes), network.members
        self.settings_, self.bounds_ = network.settings, network.bounds
        self.value_range_, self._network = network.value_range, network

    @cached_property
    def _network(self) -> LocalNetwork:
        parts = Nodes(**self.nodes_), Boxes(**self.boxes_), Patches(**self.patches_)
        return LocalNetwork(*parts, self.members_, self.settings_, self.bounds_, self.value_range_)


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return LocalRBF
