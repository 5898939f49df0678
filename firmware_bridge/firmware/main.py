"""The open pad's program: read the panel 200 times a second, and send frames over USB."""

import select
import sys
import time

import micropython
import pad_protocol
from calibration import Calibration

PERIOD_US = 1_000_000 // pad_protocol.RATE_HZ
ESCAPE = b"!repl"  # the only input that means anything


def main() -> None:
    calibration = Calibration()
    framer = pad_protocol.Framer(calibration.size_mm[0], calibration.size_mm[1])
    incoming, outgoing = select.poll(), select.poll()
    incoming.register(sys.stdin, select.POLLIN)
    outgoing.register(sys.stdout, select.POLLOUT)
    heard, due_us = b"", time.ticks_us()
    while heard != ESCAPE:
        t_us = time.ticks_diff(time.ticks_us(), 0) % pad_protocol.CLOCK_WRAP_US
        frames = framer.tick(t_us, calibration.touch())
        if frames and outgoing.poll(0):  # with nobody reading, a write would stall the sampling
            sys.stdout.buffer.write(frames)
        if incoming.poll(0):  # a poll promises one byte, and a longer read would block
            heard = (heard + sys.stdin.buffer.read(1))[-len(ESCAPE) :]
        due_us = time.ticks_add(due_us, PERIOD_US)
        wait_us = time.ticks_diff(due_us, time.ticks_us())
        if wait_us > 0:
            time.sleep_us(wait_us)
        else:  # late: go on from now, rather than catch up in a burst
            due_us = time.ticks_us()


if __name__ == "__main__":
    micropython.kbd_intr(-1)  # or a stray byte 03 from the host would stop the program
    try:
        main()
    finally:
        micropython.kbd_intr(3)
