"""Listens to a connected pad for a while, and says how well it works."""

import time
from dataclasses import dataclass

import numpy as np

from firmware_bridge.pad import Pad
from firmware_bridge.samples import Samples, join

ENOUGH_INK = 400  # samples; a few seconds of scribbling


@dataclass(frozen=True)
class Checkup:
    """What needs ink is None if the pen never touched the pad."""

    pad: str
    size_mm: tuple[float, float]
    frames: int
    lost_frames: int
    rate_hz: float | None
    x_mm: tuple[float, float] | None
    y_mm: tuple[float, float] | None
    pressure: tuple[float, float] | None
    status: str = "ok"


def check_up(pad: Pad, seconds: float) -> Checkup:
    """Raises if the pad is silent, its bytes do not parse, or too many frames are lost."""
    parts: list[Samples] = []
    rows, deadline_s = 0, time.monotonic() + seconds
    while (left_s := deadline_s - time.monotonic()) > 0 and rows < ENOUGH_INK:
        if len(samples := pad.read(left_s)):
            parts.append(samples)
            rows += len(samples)
    # Noise at the wrong baud rate parses now and then, but most of it does not.
    if pad.lost_frames > pad.frames or not (pad.frames or pad.described_itself):
        raise pad.complaint()
    pad.check_losses()
    samples = join(parts)
    ink = samples[samples.down]
    steps_ms = np.diff(samples.t_ms)[samples.down[1:] & samples.down[:-1]]
    rate_hz = round(1000 / float(steps_ms.mean()), 1) if steps_ms.any() else None
    x_mm, y_mm, pressure = map(_range, (ink.x, ink.y, ink.pressure))
    size_mm = round(pad.size_mm[0], 1), round(pad.size_mm[1], 1)
    return Checkup(
        pad.description, size_mm, pad.frames, pad.lost_frames, rate_hz, x_mm, y_mm, pressure
    )


def _range(values: np.ndarray | None) -> tuple[float, float] | None:
    if values is None or len(values) == 0:
        return None
    return round(float(values.min()), 2), round(float(values.max()), 2)
