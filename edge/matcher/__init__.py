"""Samples -> channels -> symbols -> distances -> evidence -> score. No I/O and no clock."""

from edge.matcher.model import OPERATING_POINTS, Card, Model, OperatingPoint, Variant, View
from edge.matcher.template import MAX_REFERENCES, Reference, Template
from edge.matcher.verifier import Attempt, Decision, Verifier

__all__ = [
    "MAX_REFERENCES",
    "OPERATING_POINTS",
    "Attempt",
    "Card",
    "Decision",
    "Model",
    "OperatingPoint",
    "Reference",
    "Template",
    "Variant",
    "Verifier",
    "View",
]
