"""The C core. Its headers are the manual; these modules own its buffers and check its inputs."""

from edge.native.levenshtein import (
    MAX_LENGTH,
    MAX_VALUE,
    OWN_PRICES,
    PATHS,
    Bank,
    Comparison,
    Costs,
    Measure,
    Symbols,
    similarity,
)
from edge.native.symbols import CHANNELS, REACH, Encoder, scratch_for
from edge.native.trace import MAX_POINTS, NO_TURN, STEP_MS, Outline, Trace, Turn

__all__ = [
    "CHANNELS",
    "MAX_LENGTH",
    "MAX_POINTS",
    "MAX_VALUE",
    "NO_TURN",
    "OWN_PRICES",
    "PATHS",
    "REACH",
    "STEP_MS",
    "Bank",
    "Comparison",
    "Costs",
    "Encoder",
    "Measure",
    "Outline",
    "Symbols",
    "Trace",
    "Turn",
    "scratch_for",
    "similarity",
]
