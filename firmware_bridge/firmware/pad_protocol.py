"""The open pad's frames. This one file runs on the pad, under MicroPython, and on the host.

A frame is 19 bytes, little-endian: A5 5A, kind, sequence (u16), 10 bytes of payload, and the
CRC-32 of all that. One length for all means that noise can hide no more than the frame it hits.
"""

import struct
from binascii import crc32

VERSION = 1
MAGIC = b"\xa5\x5a"
HEADER = "<2sBH"
FRAME_BYTES = 19

HELLO, HELLO_FIELDS = 1, "<HHHHH"  # version, rate in Hz, width, height, full pressure
PEN, PEN_FIELDS = 2, "<IHHH"  # time in microseconds, x, y, pressure (0 when lifted)

UNITS_PER_MM = 100  # from the bottom left corner
FULL_PRESSURE = 1023
CLOCK_WRAP_US = 1 << 30  # as MicroPython's ticks do
RATE_HZ = 200


class Framer:
    """Turns readings into frames. It says hello each second, and before each stroke.

    So a host need never write to a port to learn whether this pad is on it.
    """

    def __init__(self, width_mm: float, height_mm: float) -> None:
        width, height = round(width_mm * UNITS_PER_MM), round(height_mm * UNITS_PER_MM)
        self._hello = struct.pack(HELLO_FIELDS, VERSION, RATE_HZ, width, height, FULL_PRESSURE)
        self._sequence = 0
        self._quiet_ticks = RATE_HZ
        self._down = False

    def hello(self) -> bytes:
        self._quiet_ticks = 0
        return self._frame(HELLO, self._hello)

    def tick(self, t_us: int, touch: "tuple[int, int, int] | None") -> bytes:
        """What to send for one reading: x, y and pressure, or None when nothing touches."""
        was_down, self._down = self._down, touch is not None
        if not self._down and not was_down:
            self._quiet_ticks += 1
            return self.hello() if self._quiet_ticks >= RATE_HZ else b""
        hello = b"" if was_down else self.hello()
        x, y, pressure = touch or (0, 0, 0)
        return hello + self._frame(PEN, struct.pack(PEN_FIELDS, t_us, x, y, pressure))

    def _frame(self, kind: int, payload: bytes) -> bytes:
        self._sequence = (self._sequence + 1) & 0xFFFF
        body = struct.pack(HEADER, MAGIC, kind, self._sequence) + payload
        return body + struct.pack("<I", crc32(body))
