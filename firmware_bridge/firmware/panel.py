"""A four-wire resistive panel, wired straight to a Pico. See hw/open-pad/README.md."""

import time

from machine import ADC, Pin

X_PLUS, Y_MINUS = 21, 22
Y_PLUS, X_MINUS = 26, 27  # these two are read, so they must be ADC pins
SETTLE_US = 20
FULL_SCALE = 4095
LEAST_Z1 = 40  # below this nothing touches


def read() -> "tuple[int, int, float] | None":
    """Raw x and y, and the contact's resistance in units of the X plate's. None if untouched."""
    if _contact()[0] < LEAST_Z1:
        return None
    _drive(high=X_PLUS, low=X_MINUS, floating=Y_MINUS)
    x = _measure(Y_PLUS)
    _drive(high=Y_PLUS, low=Y_MINUS, floating=X_PLUS)
    y = _measure(X_MINUS)
    z1, z2 = _contact()  # again: a pen that lifted meanwhile gave a false position
    if z1 < LEAST_Z1:
        return None
    # The current leaves through X+, so the plate's share is measured from that side.
    return x, y, (FULL_SCALE - x) / 4096 * max(z2 / z1 - 1, 0)


def _contact() -> "tuple[int, int]":
    ADC(Pin(Y_PLUS))  # lets go of the pin
    _drive(high=Y_MINUS, low=X_PLUS, floating=X_MINUS)
    return _measure(X_MINUS), _measure(Y_PLUS)


def _drive(high: int, low: int, floating: int) -> None:
    Pin(floating, Pin.IN)
    Pin(high, Pin.OUT, value=1)
    Pin(low, Pin.OUT, value=0)


def _measure(pin: int) -> int:
    adc = ADC(Pin(pin))  # only a new ADC makes a pin analog again after it was driven
    time.sleep_us(SETTLE_US)
    return sorted([adc.read_u16() for _ in range(5)])[2] >> 4
