"""From samples to the strings that the core compares."""

import numpy as np

from edge.matcher.model import View
from edge.native import MAX_VALUE, Symbols
from firmware_bridge.samples import Samples


def channels_of(samples: Samples) -> dict[str, np.ndarray]:
    rows = np.flatnonzero(samples.down)
    ink = samples[rows]
    lifted = np.diff(rows) > 1
    clock = np.append(0, np.cumsum(np.where(lifted, 60, np.diff(ink.t_ms))))
    at = np.arange(0, clock[-1] + 1, 10)
    x, y = np.interp(at, clock, ink.x), np.interp(at, clock, ink.y)
    pressure = np.interp(at, clock, ink.x * 0 if ink.pressure is None else ink.pressure)
    pressure[np.append(lifted, False)[np.searchsorted(clock, at).clip(1, len(clock)) - 1]] = 0

    def slope(values: np.ndarray) -> np.ndarray:
        return np.convolve(np.pad(values, 2, "edge"), [0.2, 0.1, 0, -0.1, -0.2], "valid")

    dx, dy = slope(x), slope(y)
    speed = np.hypot(dx, dy)
    ddx, ddy, moving = slope(dx), slope(dy), np.maximum(speed, 1e-9)
    return {
        "x": x, "y": y, "pressure": pressure, "dx": dx, "dy": dy, "speed": speed,
        "speed_change": slope(speed), "ddx": ddx, "ddy": ddy,
        "turning": (dx * ddy - dy * ddx) / moving, "cos": dx / moving, "sin": dy / moving,
    }  # fmt: skip


def symbols_of(signature: Samples, view: View) -> Symbols:
    """The signature as `view` sees it, each channel z-scored over the whole signature."""
    channels = channels_of(signature)
    values = np.column_stack([channels[name] for name in view.channels])
    z = (values - values.mean(0)) / np.maximum(values.std(0), 1e-9)
    return np.clip(np.rint(z * view.levels_per_sd + 64), 0, MAX_VALUE).astype(np.uint8)
