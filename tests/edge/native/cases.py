"""Seeded inputs for the core, with lengths on both sides of every vector width."""

import numpy as np

from edge.native import Costs

LENGTHS = [0, 1, 2, 7, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129]


def random_case(seed, lengths=LENGTHS):
    """A probe, some references, and costs."""
    rng = np.random.default_rng(seed)
    channels = rng.choice([1, 2, 3, 8, 12, 16, 32])
    values = rng.choice(
        [np.arange(3), np.arange(60, 72), np.arange(128), np.array([0, 127])][rng.integers(4)], 9
    )
    probe, *references = (
        rng.choice(values, (rng.choice(lengths), channels)).astype(np.uint8)
        for _ in range(rng.integers(2, 5))
    )
    gaps = rng.choice([1, 2, 5, 30, 90, 127], 2).tolist()
    if rng.random() < 0.5:
        return probe, references, Costs(*gaps)
    return (
        probe,
        references,
        Costs(*gaps, int(rng.integers(1, 256)), int(rng.choice([0, 4, 60, 254]))),
    )
