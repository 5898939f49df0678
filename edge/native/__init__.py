"""The C core. Its headers are the manual; these modules own its buffers and check its inputs."""

from edge.native.levenshtein import (
    MAX_LENGTH,
    MAX_VALUE,
    PATHS,
    Bank,
    Comparison,
    Costs,
    Measure,
    Symbols,
    similarity,
)

__all__ = [
    "MAX_LENGTH",
    "MAX_VALUE",
    "PATHS",
    "Bank",
    "Comparison",
    "Costs",
    "Measure",
    "Symbols",
    "similarity",
]
