"""Telling a replayed signature from a fresh one: no hand repeats itself as closely as a file does.

An outline is the pen's mean velocity over each of `STEPS` equal parts of the time that it was down.
Averaging takes out jitter, and fitting a linear map takes out size, slant and rotation.
"""

from collections.abc import Sequence

import numpy as np

from edge.matcher import Reference
from firmware_bridge.samples import Floats

STEPS = 24
# A second look lets each quarter slip in time, as it does when a copy is trimmed or re-timed.
PARTS = 4
SLIPS = np.array([0, -2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2])  # in points, 10 ms each
# Limits on the share of an outline left unexplained. docs/security.md has the margins.
LIMIT, SLIPPED_LIMIT = 0.085, 0.07


def outline(reference: Reference) -> bytes:
    """What is kept of an accepted signature: 48 bytes, too coarse to draw it from."""
    velocity = _velocities(reference, SLIPS[:1])[0]
    return bytes(np.rint(velocity * (127 / (np.abs(velocity).max() or 1))).astype(np.int8).data)


def is_copy(probe: Reference, outlines: Sequence[bytes]) -> bool:
    if not outlines:
        return False
    straight, slipped = unexplained(probe, outlines)
    return bool(straight.min() < LIMIT or slipped.min() < SLIPPED_LIMIT)


def unexplained(probe: Reference, outlines: Sequence[bytes]) -> tuple[Floats, Floats]:
    """How far the probe is from each outline, from 0 to 1: as it is, and allowed to slip."""
    known = np.frombuffer(b"".join(outlines), np.int8).reshape(-1, STEPS, 2).astype(np.float64)
    tried = _velocities(probe, SLIPS)
    gram = tried[0].T @ tried[0]
    gram += np.eye(2) * (1e-9 * gram.trace() + 1e-30)  # a straight line has no second axis
    maps = np.linalg.solve(gram, tried[0].T) @ known
    misses = tried.reshape(-1, 2) @ maps - np.tile(known, (1, len(SLIPS), 1))
    errors = np.square(misses).reshape(len(known), len(SLIPS), PARTS, -1).sum(axis=3)
    energy = np.maximum(np.square(known).sum(axis=(1, 2)), 1)
    straight, slipped = errors[:, 0].sum(axis=1), errors.min(axis=1).sum(axis=1)
    return np.sqrt(straight / energy), np.sqrt(slipped / energy)


def _velocities(reference: Reference, slips: Floats) -> Floats:
    """Shaped (slip, step, axis): differences between mean positions, from a running sum."""
    count, pad = reference.points.shape[1], 2
    points = reference.points[:2].take(np.arange(-pad - 1, count + pad), axis=1, mode="clip")
    sums = points.cumsum(axis=1, dtype=np.float64)
    edges = np.arange(STEPS + 2) * (count / (STEPS + 1)) + (slips[:, None] + pad)
    at_edges = np.stack([np.interp(edges, np.arange(len(axis)), axis) for axis in sums], axis=2)
    return np.diff(at_edges, 2, axis=1)
