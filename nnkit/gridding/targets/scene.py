"""The stations, the targets and the ground, all in the space of the analysis."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from nnkit.gridding.inputs.opening import GridInputs
from nnkit.gridding.inputs.rasters import Mesh, Raster
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.heights import station_heights
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.targets.area_coverage import cover_areas
from nnkit.gridding.targets.areas import Areas
from nnkit.gridding.targets.choice import Axes, choose_targets
from nnkit.gridding.targets.coverage import Coverage, Footprint, cover
from nnkit.gridding.targets.shapes import Grid, Points

if TYPE_CHECKING:
    from nnkit.gridding.inputs.polygons import Polygons


@dataclass(frozen=True)
class Scene:
    settings: GridSettings
    space: Space
    network: Places
    targets: Grid | Points | Areas
    terrain: Raster | None
    #: By the names of their settings.
    polygons: dict[str, "Polygons"]

    @classmethod
    def of(
        cls,
        inputs: GridInputs,
        settings: GridSettings,
        template: Mesh | None,
        observations: Observations,
        space: Space,
        earlier: Axes | None,
        findings: Findings,
    ) -> Self:
        polygons = {name: one.moved_to(space) for name, one in inputs.polygons.items()}
        targets = choose_targets(inputs, settings, template, observations, space, earlier)
        sites = observations.sites
        heights = station_heights(sites, space, inputs.terrain, findings)
        network = Places(space.positions(sites["x"].to_numpy(), sites["y"].to_numpy()), heights)
        return cls(settings, space, network, targets, inputs.terrain, polygons)

    def coverage(
        self, sites: pd.DataFrame, footprint: Footprint | None, earlier_reach: float | None
    ) -> Coverage:
        around = self.network, self.space, self.terrain, self.settings.max_distance, footprint
        if isinstance(self.targets, Areas):
            return cover_areas(self.targets, sites, *around)
        return cover(self.targets, *around, self.polygons.get("mask"), earlier_reach)
