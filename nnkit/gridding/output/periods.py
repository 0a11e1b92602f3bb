"""Says over what each value was combined: CF's time bounds and `cell_methods`."""

from dataclasses import replace

from nnkit.contracts.gridded import Field, Header, Layer
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.output.layers import layers_of
from nnkit.gridding.stations.observations import Observations

BOUNDS = "time_bounds"


def with_periods(header: Header, observed: Observations, requests: Requests) -> Header:
    """For a time step that combined reports."""
    if header.times is None or (edges := observed.time_bounds) is None:
        return header
    methods = {
        layer.name: f"time: {method}"
        for history, method in zip(observed.histories, observed.time_methods, strict=True)
        for layer in layers_of(history.variable, requests).all
    }
    time = header.coordinates["time"]
    coordinates = header.coordinates | {
        "time": time._replace(attributes=time.attributes | {"bounds": BOUNDS}),
        BOUNDS: Field(("time", "bounds"), edges, {}),
    }
    layers = [_with_method(layer, methods.get(layer.name)) for layer in header.layers]
    return replace(header, coordinates=coordinates, layers=layers)


def _with_method(layer: Layer, method: str | None) -> Layer:
    return (
        replace(layer, attributes=layer.attributes | {"cell_methods": method}) if method else layer
    )
