"""A twin for each driver: it speaks the pad's bytes, at the pad's rate and resolution.

They are built from the same descriptions as the drivers, so they cannot show that those are right.
"""

import struct
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from firmware_bridge.drivers import evdev, topaz, wacom_stu
from firmware_bridge.drivers.base import Driver, Ioctl
from firmware_bridge.firmware import pad_protocol
from firmware_bridge.samples import Samples, join

USUAL_WIDTH_MM = 60
HOVER_MS = 50  # the pen is seen for this long before the first stroke

Touch = tuple[float, float, float]  # x and y in mm, and pressure


class Twin:
    """`bunch_ms` is how long the link holds bytes. With `hovers`, a lifted pen stays in range."""

    rate_hz: float
    size_mm: tuple[float, float]
    bunch_ms: float = 1
    hovers = True
    clears = 0

    def packet(self, t_ms: float, touch: Touch, down: bool) -> bytes:
        raise NotImplementedError

    def answer(self, data: bytes) -> bytes:
        """The reply to bytes from the host."""
        return b""

    def ioctl(self, code: int, argument: bytes | int) -> bytes:
        raise NotImplementedError

    def idle(self) -> bytes:
        """What the pad sends unasked, now and then."""
        return b""

    def delivery_ms(self, t_ms: float) -> float:
        return (t_ms // self.bunch_ms + 1) * self.bunch_ms

    def reads(self, samples: Samples, start_ms: float = 0) -> Iterator[tuple[float, bytes]]:
        """Each read that a host would get while this is written, with its arrival time."""
        for arrival_ms, bunch in groupby(self._packets(samples, start_ms), lambda p: p[0]):
            if data := b"".join(packet for _, packet in bunch):
                yield arrival_ms, data

    def _packets(self, samples: Samples, start_ms: float) -> Iterator[tuple[float, bytes]]:
        was_down = False
        for t_ms, x, y, pressure, down in _sense(samples, self.rate_hz, self.size_mm):
            if down or was_down or self.hovers:
                packet = self.packet(start_ms + t_ms, (x, y, pressure), bool(down))
                yield self.delivery_ms(start_ms + t_ms), packet
            was_down = bool(down)


class TopazTwin(Twin):
    bunch_ms = 16

    def __init__(self, *, pressure: bool = False, rate_hz: float = topaz.USUAL_RATE_HZ) -> None:
        self.rate_hz, self._pressure = rate_hz, pressure
        self.size_mm = topaz.Topaz().size_mm
        self._profile = topaz.PROFILES[topaz.DEFAULT_MODEL]

    def packet(self, t_ms: float, touch: Touch, down: bool) -> bytes:
        x = round(self._profile.x_range[0] + touch[0] / self._profile.mm_per_point)
        y = round(self._profile.y_range[1] - touch[1] / self._profile.mm_per_point)
        status = topaz.SYNC | topaz.NEAR | down
        position = bytes([status, x & 0x7F, x >> 7, y & 0x7F, y >> 7])
        if not self._pressure:
            return position
        force = round(touch[2] * topaz.FULL_PRESSURE)
        return bytes([status | topaz.PRESSURE << 2, 0, 0, force & 0x7F, force >> 7]) + position

    def answer(self, data: bytes) -> bytes:
        self.clears += data.count(topaz.CLEAR)
        return b""


class StuTwin(Twin):
    """An STU-540, or without `clock` an older model that sends no time."""

    rate_hz, size_mm = 200, (108, 64.8)

    def __init__(self, *, serial: bool = True, clock: bool = True) -> None:
        self._serial, self._clock, self._timed = serial, clock, False
        self.bunch_ms = 16 if serial else 1
        self._sequence, self._unfinished = 0, b""

    def packet(self, t_ms: float, touch: Touch, down: bool) -> bytes:
        state = 0x8000 | wacom_stu.CONTACT * down | round(touch[2] * 1023)
        x, y = round(touch[0] * 100), round((self.size_mm[1] - touch[1]) * 100)
        report = struct.pack(">B3H", wacom_stu.PEN, state, x, y)
        if self._timed:
            self._sequence += 1
            stamp = struct.pack(">2H", round(t_ms) % 2**16, self._sequence % 2**16)
            report = bytes([wacom_stu.PEN_WITH_TIME]) + report[1:] + stamp
        return wacom_stu.frame(report) if self._serial else report

    def answer(self, data: bytes) -> bytes:
        reports, _, self._unfinished = wacom_stu.unframe(self._unfinished + data)
        return b"".join(wacom_stu.frame(self._obey(report)) for report in reports)

    def ioctl(self, code: int, argument: bytes | int) -> bytes:
        assert isinstance(argument, bytes)
        is_get = code == wacom_stu.GET_FEATURE | len(argument) << 16
        return self._obey(bytes([wacom_stu.GET, argument[0]]) if is_get else argument)

    def _obey(self, report: bytes) -> bytes:
        if report == bytes([wacom_stu.GET, wacom_stu.CAPABILITY]):
            limits = (10800, 6480, 1023, 800, 480, 200, 2540)
            return struct.pack(">B5HBH3x", wacom_stu.CAPABILITY, *limits)
        self.clears += report == wacom_stu.CLEAR_SCREEN
        if report == wacom_stu.SEND_TIME_AND_SEQUENCE:
            self._timed = self._clock
            return bytes([wacom_stu.RESULT, not self._clock])
        return bytes([wacom_stu.RESULT, 0])


class EvdevTwin(Twin):
    """A pen tablet. The kernel stamps events on arrival, and sends only what has changed."""

    size_mm = (152, 95)

    def __init__(self, *, rate_hz: float = 133, bunch_ms: float = 16) -> None:
        self.rate_hz, self.bunch_ms = rate_hz, bunch_ms
        self._maxima = {evdev.ABS_X: 15200, evdev.ABS_Y: 9500, evdev.ABS_PRESSURE: 2047}
        self._state: dict[tuple[int, int], int] = {}

    def packet(self, t_ms: float, touch: Touch, down: bool) -> bytes:
        state = {
            (evdev.EV_ABS, evdev.ABS_X): round(touch[0] * 100),
            (evdev.EV_ABS, evdev.ABS_Y): round((self.size_mm[1] - touch[1]) * 100),
            (evdev.EV_ABS, evdev.ABS_PRESSURE): round(touch[2] * 2047),
            (evdev.EV_KEY, evdev.BTN_TOUCH): int(down),
        }
        events = [(*key, value) for key, value in state.items() if self._state.get(key) != value]
        events += [(evdev.EV_SYN, evdev.SYN_REPORT, 0)] * bool(events)
        self._state = state
        stamp = divmod(round(self.delivery_ms(t_ms) * 1000), 10**6)
        return b"".join(evdev.EVENT.pack(*stamp, *event) for event in events)

    def ioctl(self, code: int, argument: bytes | int) -> bytes:
        if (axis := code - evdev.GET_AXIS) in self._maxima:
            value = self._state.get((evdev.EV_ABS, axis), 0)
            return evdev.AXIS.pack(value, 0, self._maxima[axis], 4, 0, 100)
        touching = self._state.get((evdev.EV_KEY, evdev.BTN_TOUCH), 0)
        return (touching << evdev.BTN_TOUCH).to_bytes(evdev.KEY_BYTES, "little")


class OpenTwin(Twin):
    """The firmware's own framing, on a 12-bit panel."""

    rate_hz, size_mm = pad_protocol.RATE_HZ, (95, 54)

    def __init__(self) -> None:
        self._framer = pad_protocol.Framer(*self.size_mm)

    def packet(self, t_ms: float, touch: Touch, down: bool) -> bytes:
        x, y = (
            round(round(mm / size * 4095) * size / 4095 * pad_protocol.UNITS_PER_MM)
            for mm, size in zip(touch, self.size_mm, strict=False)
        )
        reading = x, y, max(round(touch[2] * pad_protocol.FULL_PRESSURE), 1)
        t_us = round(t_ms * 1000) % pad_protocol.CLOCK_WRAP_US
        return self._framer.tick(t_us, reading if down else None)

    def idle(self) -> bytes:
        return self._framer.hello()


class Simulation:
    """A driver wired to a twin, in simulated time: a whole corpus goes through in seconds."""

    def __init__(self, driver: Driver, twin: Twin) -> None:
        self.driver, self.twin, self._now_ms = driver, twin, 0.0
        driver.start()
        self.serve()

    def play(self, samples: Samples) -> Samples:
        """What the driver makes of a signature written on the twin."""
        parts = []
        for arrival_ms, data in self.twin.reads(samples, self._now_ms + 5003):
            parts.append(self.driver.feed(data, arrival_ms))
            self._now_ms = arrival_ms
        return join(parts)

    def serve(self) -> None:
        """Carry out the driver's requests."""
        while self.driver.requests:
            request = self.driver.requests.pop(0)
            if isinstance(request, Ioctl):
                answer = self.twin.ioctl(request.code, request.argument)
                if request.reply:
                    request.reply(answer)
            else:
                self.driver.feed(self.twin.answer(request), self._now_ms)


def _sense(samples: Samples, rate_hz: float, size_mm: tuple[float, float]) -> list[list[float]]:
    """Rows of t_ms, x, y, pressure and down, as a pad of this rate and size would see them."""
    ink = np.flatnonzero(samples.down)
    if len(ink) == 0:
        return []
    period_ms = 1000 / rate_hz
    t_ms = samples.t_ms[ink] - samples.t_ms[ink[0]] + np.ceil(HOVER_MS / period_ms) * period_ms
    ticks_ms = np.arange(round(t_ms[-1] / period_ms) + 2) * period_ms
    breaks = np.flatnonzero(np.diff(ink) > 1)
    firsts = np.rint(t_ms[np.append(0, breaks + 1)] / period_ms).astype(int)
    lasts = np.rint(t_ms[np.append(breaks, -1)] / period_ms).astype(int)
    down = np.zeros(len(ticks_ms))
    for first, last in zip(firsts, lasts, strict=True):
        down[first - 1], down[first : last + 1] = 0, 1  # the briefest lift still shows

    points = np.column_stack([samples.x[ink], samples.y[ink]])
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    extent = np.maximum(np.ptp(points, axis=0), 1e-9)
    scale = 1 if 5 < extent.max() < size_mm[0] else USUAL_WIDTH_MM / extent.max()  # not in mm
    points = points * min(scale, *(0.95 * np.array(size_mm) / extent)) + np.array(size_mm) / 2
    force = np.full(len(ink), 0.5) if samples.pressure is None else samples.pressure[ink]
    x, y, force = (np.interp(ticks_ms, t_ms, column) for column in (*points.T, force))
    rows: list[list[float]] = np.column_stack([ticks_ms, x, y, force * down, down]).tolist()
    return rows
