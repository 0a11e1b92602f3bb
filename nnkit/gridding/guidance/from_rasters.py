"""Makes a raster a predictor: matches its times to the reports', and checks that it suits them."""

import logging
from functools import cache

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.gridding.guidance import timing
from nnkit.gridding.guidance.aim import Reference, correlation
from nnkit.gridding.guidance.periods import Blend, Matching
from nnkit.gridding.guidance.sampled import BandTerms, Probe, Sampled
from nnkit.gridding.guidance.scales import Scaling
from nnkit.gridding.inputs.rasters import Raster, Sampler
from nnkit.numerics.statistics import evenly

log = logging.getLogger("nnkit")
FEWEST_STATIONS = 5  # or half of a smaller network
CLEARLY = 0.9  # a less likely matching must leave at most this share of the unexplained variance
RUNNING = "as the growth of its running total"


def sampled(
    raster: Raster, when: str | None, reference: Reference, scaling: Scaling | None
) -> Sampled:
    """`scaling` is that of a background, and None for a covariate."""
    probe = Probe(raster.read, raster.bands, Sampler.of(raster.mesh, *reference.places))
    _check_cover(raster, probe.sampler, reference)
    band = timing.fixed_band(raster, when, reference.observed, first_guess=scaling is not None)
    if band is None:
        terms = _best_terms(raster, when, probe, reference, scaling)
    else:
        terms = [_terms(Blend(np.array([band]), np.ones(1)), raster, reference, scaling)]
    made = Sampled(
        name=raster.name,
        is_background=scaling is not None,
        timed=len(terms) > 1,
        mesh=raster.mesh,
        stations=probe,
        terms=terms,
        conversion=(scaling or Scaling()).conversion,
    )
    if not any(np.isfinite(made.at_stations(step)).any() for step in range(len(terms))):
        problem = f"{raster.name} has only missing values at the stations"
        if reference.observed.earlier is None:  # else it is an outage, and not a wrong file
            raise InputError(problem)
        log.warning("%s, so they alone speak.", problem)
    return made


def _check_cover(raster: Raster, sampler: Sampler, reference: Reference) -> None:
    inside, (x, y, space) = sum(len(strip.places) for strip in sampler.strips), reference.places
    if inside < min(FEWEST_STATIONS, len(x) / 2):
        ours, theirs = (
            " and ".join(
                f"{k} {v.min():.6g} to {v.max():.6g}"
                for k, v in zip(space.axis_names, both, strict=True)
            )
            for both in ((x, y), raster.mesh.extent(space))
        )
        raise InputError(
            f"{raster.name} covers {inside or 'none'} of the {len(x):,} stations: it spans "
            f"{theirs}, and they span {ours}"
        )
    if inside < len(x):
        log.info(
            "%s of %s stations lie outside %s.", f"{len(x) - inside:,}", f"{len(x):,}", raster.name
        )


def _best_terms(
    raster: Raster, when: str | None, probe: Probe, reference: Reference, scaling: Scaling | None
) -> list[BandTerms | None]:
    """Files seldom say which period a time stamps, so the reports choose among the likely ones."""
    totals = reference.variable.accumulates
    matchings = timing.candidates(raster, when, reference.observed, totals)
    options = [(one.how, _all_terms(one, raster, reference, scaling)) for one in matchings]
    remembering = Probe(probe.read, probe.bands, probe.sampler)
    remembering.band = cache(lambda number: probe.band(number).copy())  # type: ignore[method-assign]
    if scaling and totals and not scaling.is_rate and _only_grows(remembering):
        options += [(RUNNING, [*map(_growth, terms)]) for _, terms in options]
    how, terms = options[0]
    if len(options) > 1:
        unexplained = [_unexplained(terms, remembering, reference) for _, terms in options]
        best = next(i for i, left in enumerate(unexplained) if CLEARLY * left <= min(unexplained))
        how, terms = options[best]
    if how:
        log.info("%s is taken %s.", raster.name, how)
    if lacking := sum(one is None for one in terms):
        log.warning("%s lacks %d of the reports' %d times.", raster.name, lacking, len(terms))
    return terms


def _all_terms(
    matching: Matching, raster: Raster, reference: Reference, scaling: Scaling | None
) -> list[BandTerms | None]:
    return [blend and _terms(blend, raster, reference, scaling) for blend in matching.blends]


def _terms(
    blend: Blend, raster: Raster, reference: Reference, scaling: Scaling | None
) -> BandTerms:
    """A mean or, for the background of a total or an extreme, the same of the bands."""
    how = reference.variable.aggregate
    if scaling and how in ("min", "max") and blend.length > 1.5 * np.max(blend.band_lengths):
        return BandTerms(blend.bands, blend.shares, how)
    if not (scaling and reference.variable.accumulates and how == "sum"):
        return BandTerms(blend.bands, blend.shares)
    if not scaling.is_rate:
        return BandTerms(
            blend.bands, blend.shares * np.nan_to_num(blend.length / blend.band_lengths, nan=1)
        )
    if np.isnan(blend.length):
        raise InputError(
            f"{raster.name} is a rate, and nothing says over how long {reference.variable.name} "
            "adds up. To take its values as totals, give ",
            Setting("background_units", "mm"),
        )
    return BandTerms(blend.bands, blend.shares * blend.length)


def _only_grows(probe: Probe) -> bool:
    """As a forecast's rain since its start does, but for the rounding of packed values."""
    if probe.bands < 3:
        return False
    values = np.nan_to_num(
        [probe.band(band) for band in range(probe.bands)[evenly(probe.bands, 6)]]
    )
    growth = np.diff(values, axis=0)
    return bool(growth.max() > 0 and growth.min() >= -0.01 * growth.max())


def _growth(terms: BandTerms | None) -> BandTerms | None:
    """The same sum, of each band less the one before it."""
    if terms is None or not terms.bands.min():
        return None
    weights = np.bincount(np.r_[terms.bands, terms.bands - 1], np.r_[terms.weights, -terms.weights])
    bands = np.flatnonzero(np.abs(weights) > 1e-9)
    return BandTerms(bands, weights[bands].astype(float))


def _unexplained(terms: list[BandTerms | None], probe: Probe, reference: Reference) -> float:
    steps = reference.steps(np.flatnonzero([one is not None for one in terms]))
    return 1 - max(correlation(*reference.pairs(lambda step: probe(terms[step]), steps)), 0) ** 2
