"""From the panel's raw readings to the protocol's units."""

import json
import time

import pad_protocol
import panel

FILE = "calibration.json"
VERSION = 1
LIGHTEST_TOUCH = 15  # contact resistance, in X plates; more is a ghost


class Calibration:
    """The panel's size, and the raw readings at its bottom left and top right corners."""

    def __init__(self) -> None:
        self.size_mm, self.low, self.high = [95.0, 54.0], [200, 200], [3900, 3900]
        try:
            with open(FILE) as file:  # noqa: PTH123 (MicroPython has no pathlib)
                saved = json.load(file)
            self.size_mm, self.low, self.high = saved["size_mm"], saved["low"], saved["high"]
        except (OSError, ValueError, KeyError):
            pass  # not calibrated: the proportions may be off, but the pad works

    def touch(self) -> "tuple[int, int, int] | None":
        reading = panel.read()
        if reading is None or reading[2] > LIGHTEST_TOUCH:
            return None
        # Resistance falls as force rises. This is an index of force, not a measure of it.
        pressure = int(pad_protocol.FULL_PRESSURE / (1 + reading[2]))
        return self._place(reading[0], 0), self._place(reading[1], 1), pressure

    def _place(self, raw: int, axis: int) -> int:
        share = (raw - self.low[axis]) / (self.high[axis] - self.low[axis])
        return int(min(max(share, 0), 1) * self.size_mm[axis] * pad_protocol.UNITS_PER_MM)


def run(width_mm: float, height_mm: float) -> None:
    """Ask for two corners, and save them."""
    low, high = _corner("bottom left"), _corner("top right")
    if min(abs(high[0] - low[0]), abs(high[1] - low[1])) < 1000:
        print("Those were not opposite corners; check the wiring. Nothing was saved.")
        return
    saved = {"version": VERSION, "size_mm": [width_mm, height_mm], "low": low, "high": high}
    with open(FILE, "w") as file:  # noqa: PTH123
        json.dump(saved, file)
    print("Saved. Plug the pad in again.")


def _corner(name: str) -> "list[int]":
    print("Hold the pen on the", name, "corner")
    readings: list[tuple[int, int, float]] = []
    while len(readings) < 101:
        if reading := panel.read():
            readings.append(reading)
        time.sleep_ms(5)
    print("Lift it")
    while panel.read():
        time.sleep_ms(200)
    return [sorted([r[0] for r in readings])[50], sorted([r[1] for r in readings])[50]]
