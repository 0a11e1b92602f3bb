"""Grids that are given as input: a template, terrain, a background or a covariate."""

from nnkit.gridding.inputs.rasters.coordinates import Assumed
from nnkit.gridding.inputs.rasters.formats import open_rasters
from nnkit.gridding.inputs.rasters.mesh import Mesh
from nnkit.gridding.inputs.rasters.raster import Raster, RasterFile, RasterTimes
from nnkit.gridding.inputs.rasters.sampling import Sampler

__all__ = ["Assumed", "Mesh", "Raster", "RasterFile", "RasterTimes", "Sampler", "open_rasters"]
