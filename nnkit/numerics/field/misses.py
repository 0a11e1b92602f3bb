"""What a fitted field misses at its own samples, which its settings were too broad to describe."""

from typing import TypeVar

import numpy as np
from scipy.special import expit

from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.types import Array

FEW = 16  # settings tuned to so many samples hide half of the error variance
TRUSTED = 4.0  # samples: the settings count as so many that are missed by just what they state
ON_PEAKS = 16.0  # samples of a map, before any is seen
WITNESSES = 6  # the samples that surround one

Count = TypeVar("Count", float, Array)


def flattery_of(count: Count) -> Count:
    """What variances must be multiplied by, if the settings were tuned to so many samples."""
    return 1 + FEW / count


def shortfalls(layout: Layout, squares: Array, evidence: Array) -> Array:
    """For each knot, a factor of 1 or more for its variances, from the samples of like spacing.

    `squares` are their squared misses over the stated variance. Settings are learnt mostly where
    samples are dense, and a knot has too few terms to overrule them. All the sparse samples
    together can, and are flattered as a network of their own would be.
    """
    classes, likeness = layout.spacings
    sums = TRUSTED + likeness @ np.bincount(classes, evidence * squares)
    counts = TRUSTED + likeness @ np.bincount(classes, evidence)
    factors = sums / counts * flattery_of(counts) / flattery_of(TRUSTED + evidence.sum())
    return np.maximum(factors, 1)[classes[: layout.knots.size]]


def peaks(readings: Readings, fitted: Array, noise: Array) -> tuple[Array, Array]:
    """At each sample: what to give back of its residual, and the variance that this leaves.

    Noise is independent, so residuals that adjacent samples share are a peak, too narrow for the
    knots. A large one that is alone may be a peak or a stray value, and only widens the error.
    """
    residuals, layout = (readings.values - fitted) * readings.evidence, readings.layout
    rows, squares = layout.others.rows[:, :WITNESSES], layout.others.scores[:, :WITNESSES]
    own, weights = residuals / np.sqrt(noise), (squares[:, :1] / squares) ** 0.5
    around = np.einsum("ij,ij->i", weights, own[rows])
    shared = own * around / np.sqrt(np.einsum("ij,ij->i", weights, weights))
    odds = np.log(ON_PEAKS / layout.size)
    doubtful = expit(odds + np.maximum(shared, 0) + own**2 / 2)
    # The prior alone gives nothing back, or a small network would keep much of its noise.
    return (
        np.maximum(expit(odds + shared) - expit(odds), 0) / expit(-odds)
    ) * residuals, doubtful * residuals**2
