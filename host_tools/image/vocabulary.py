"""Learning what handwriting in general looks like, from genuine signatures alone."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.linalg import eigh

from host_tools.image.matching import Points, Vocabulary, unit
from host_tools.image.strokes import WIDTH, Strokes

AXES = 128
COMMON_STROKES = 256
PAIRS = 400
SHRINKAGE = 0.2


def learn(writers: Sequence[Sequence[Strokes]], *, seed: int = 0) -> Vocabulary:
    """Linear discriminant analysis of matched points, then k-means. Needs two signatures each."""
    rng = np.random.default_rng(seed)
    within, points = np.zeros((WIDTH, WIDTH)), []
    for pair in range(PAIRS):
        signatures = writers[pair * len(writers) // PAIRS]
        a, b = (signatures[i] for i in rng.choice(len(signatures), 2, replace=False))
        shape_a, shape_b = unit(a.shape), unit(b.shape)
        _, best = Points(a, 1.6 * shape_a).find_in(Points(b, 1.6 * shape_b))
        change = shape_a[a.keys] - shape_b[best]
        within += change.T @ change
        points.append(shape_a[a.keys[::3]])
    shapes = np.vstack(points)
    within = within / np.trace(within) + SHRINKAGE / WIDTH * np.eye(WIDTH)
    axes = eigh(np.cov(shapes.T), within)[1][:, -AXES:].astype(np.float32)
    centre = shapes.mean(axis=0)
    with warnings.catch_warnings(action="ignore"):  # a cluster that empties keeps its centre
        common, _ = kmeans2(unit((shapes - centre) @ axes), COMMON_STROKES, minit="points", rng=rng)
    return Vocabulary(centre, axes, unit(common))
