"""The picture of a signature that a till prints, with the hash that the audit trail keeps."""

import hashlib

import numpy as np

from edge.formats import to_png, to_svg
from edge.formats.picture import _lay_out
from edge.terminal.messages import Receipt, ReceiptFormat
from firmware_bridge.samples import Samples


def to_points(samples: Samples) -> bytes:
    """A UnifiedPOS PointArray."""
    lift = b"\xff" * 4
    return b"".join(np.rint(s).astype("<u2").tobytes() + lift for s in _lay_out(samples)[0])


def receipt_of(samples: Samples, format: ReceiptFormat) -> Receipt | None:
    if format == "none":
        return None
    data = {"svg": to_svg, "png": to_png, "points": to_points}[format](samples)
    return Receipt(format, data, hashlib.sha256(data).hexdigest())
