"""How a pad is named: `DRIVER[:PORT][,OPTION=VALUE]...`."""

from dataclasses import dataclass
from pathlib import Path

from firmware_bridge.drivers.base import Driver
from firmware_bridge.drivers.evdev import Evdev
from firmware_bridge.drivers.open_pad import OpenPad
from firmware_bridge.drivers.topaz import DEFAULT_MODEL, PROFILES, Topaz
from firmware_bridge.drivers.wacom_stu import StuHid, StuSerial
from firmware_bridge.errors import EdgeError

OPTIONS = {"topaz": ("model", "baud", "rate"), "wacom-stu": ("baud",), "evdev": (), "open": ()}
LIMITS = {"baud": range(1200, 1_000_001), "rate": range(40, 1001)}


@dataclass(frozen=True)
class Spec:
    """What is left out is found by its USB identity."""

    driver: str = ""
    port: str = ""
    model: str = DEFAULT_MODEL
    baud: int | None = None
    rate_hz: int | None = None

    @classmethod
    def parse(cls, text: str | None) -> "Spec":
        if not text:
            return cls()
        where, *settings = (part.strip() for part in text.split(","))
        driver, _, port = where.partition(":")
        if (driver := driver.lower()) not in OPTIONS:
            raise _bad(text, f"give DRIVER:PORT, where DRIVER is one of {', '.join(OPTIONS)}")
        options = dict(setting.lower().partition("=")[::2] for setting in settings)
        for name, value in options.items():
            if name not in OPTIONS[driver]:
                raise _bad(text, f"{driver}'s options are: {', '.join(OPTIONS[driver]) or 'none'}")
            if (limits := LIMITS.get(name)) and not (value.isdecimal() and int(value) in limits):
                raise _bad(text, f"{name} must be a whole number from {limits[0]} to {limits[-1]}")
        if (model := options.get("model", DEFAULT_MODEL)) not in PROFILES:
            raise _bad(text, f"the models are {', '.join(PROFILES)}")
        baud, rate_hz = (int(options.get(name, 0)) or None for name in LIMITS)
        return cls(driver, port.strip(), model, baud, rate_hz)

    def new_driver(self) -> Driver:
        if self.driver == "topaz":
            return Topaz(self.model, self.baud, self.rate_hz)
        if self.driver == "wacom-stu":
            is_hid = Path(self.port).resolve().name.startswith("hidraw")
            return StuHid() if is_hid else StuSerial(self.baud)
        return Evdev() if self.driver == "evdev" else OpenPad()


def _bad(text: str, remedy: str) -> EdgeError:
    return EdgeError(f"cannot use the pad {text!r}: {remedy}", code="bad-input")
