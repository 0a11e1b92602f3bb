"""Longitude and latitude as positions on the sphere, where distance has no seam and no pole."""

import numpy as np

from nnkit.numerics.types import Array

EARTH_RADIUS = 6371.0088  # km


def on_sphere(lon: Array, lat: Array) -> Array:
    """Degrees as (points, 3) positions in km. Distances between them are chords."""
    lon, lat = np.radians(np.mod(lon, 360)), np.radians(lat)
    ring = EARTH_RADIUS * np.cos(lat)
    return as_points(ring * np.cos(lon), ring * np.sin(lon), EARTH_RADIUS * np.sin(lat))


def as_points(*coordinates: Array) -> Array:
    """Coordinates that broadcast together, as (points, axes)."""
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1).reshape(-1, len(coordinates))


def arc_length(chord: Array) -> Array:
    """The distance along the ground, in km."""
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1))


def longitude_span(lon: Array) -> tuple[float, float]:
    """West and east of the narrowest band that holds every longitude. East may pass 180."""
    ring = np.unique(wrapped(lon, -180))
    gaps = np.diff(ring, prepend=ring[-1] - 360)
    first = int(gaps.argmax())
    west = ring[first] + (360 if lon.min() >= 0 and ring[first] < 0 and ring[first - 1] < 0 else 0)
    return float(west), float(west + 360 - gaps[first])


def wrapped(lon: Array, west: float) -> Array:
    """The same meridians, numbered from `west` up to `west` + 360."""
    return lon - 360 * np.floor((lon - west) / 360)
