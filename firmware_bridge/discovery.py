"""Finds pads by what the kernel says of them in /sys. Nothing here opens a device."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from firmware_bridge.drivers.evdev import BTN_TOOL_PEN, BTN_TOUCH

ROOT = Path("/")
FTDI, PICO, TOPAZ_VENDOR = "0403:6001", "2e8a:0005", "06a8:"
TOPAZ_SERIAL = "TOPAZBSB"  # the id alone is that of any FTDI cable
STU_MODELS = {
    "056a:00a1": "STU-500",
    "056a:00a2": "STU-300",
    "056a:00a3": "STU-520",
    "056a:00a4": "STU-430",
    "056a:00a5": "STU-530",
    "056a:00a6": "STU-430V",
    "056a:00a7": "STU-530V or STU-540",
    "056a:00a8": "STU-540",
}
STU_541 = "056a:00a9"
INPUT_PROP_DIRECT = 1


@dataclass(frozen=True)
class Device:
    """`use` is one of:

    - `known`: a pad, used without being named;
    - `listen`: may be a pad; it is listened to, and never written to;
    - `named`: used only when named, since it may be a printer, a scale or the till's own screen;
    - `unsupported`, `no-node`: a pad that cannot be used; `note` says why.
    """

    use: str
    driver: str
    port: str
    name: str
    usb_id: str = ""
    serial: str = ""
    note: str = ""

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.usb_id, self.serial, self.name


def find_devices() -> list[Device]:
    """Whatever is or may be a pad, the likeliest first."""
    devices = [*_serial_ports(), *_hid_pads(), *_input_devices()]
    reachable = {device.usb_id for device in devices if device.use == "known"}
    devices += [device for device in _unusable_pads() if device.usb_id not in reachable]
    order = ("known", "listen", "unsupported", "no-node", "named")
    return sorted(devices, key=lambda d: (d.driver == "evdev", order.index(d.use)))


def _serial_ports() -> Iterator[Device]:
    for node in [*_nodes("tty", "ttyUSB*"), *_nodes("tty", "ttyACM*")]:
        device = _usb_device(node)
        if device.usb_id == FTDI and device.serial.startswith(TOPAZ_SERIAL):
            yield replace(device, use="known", driver="topaz", name="Topaz -BSB")
        elif model := STU_MODELS.get(device.usb_id):
            yield replace(device, use="known", driver="wacom-stu", name=f"Wacom {model}")
        elif device.usb_id == PICO:
            note = "a Pico with MicroPython; used if it says that it is the open pad"
            yield replace(device, use="listen", driver="open", note=note)
        else:
            yield replace(device, note=f"if this is a pad, give --pad DRIVER:{device.port}")


def _hid_pads() -> Iterator[Device]:
    for device in map(_usb_device, _nodes("hidraw", "hidraw*")):
        if model := STU_MODELS.get(device.usb_id):
            yield replace(device, use="known", driver="wacom-stu", name=f"Wacom {model}")


def _input_devices() -> Iterator[Device]:
    for node in _nodes("input", "event*"):
        keys, axes = (_bits(node / "device/capabilities" / kind) for kind in ("key", "abs"))
        if axes & 3 != 3 or not keys >> BTN_TOUCH & 1:
            continue
        device = replace(_usb_device(node, "input"), driver="evdev")
        device = replace(device, name=_text(node / "device/name"))
        # Taking a pad takes it from every other program, so a screen must be asked for.
        if _bits(node / "device/properties") >> INPUT_PROP_DIRECT & 1:
            yield replace(device, note=f"a screen; to sign on it, give --pad evdev:{device.port}")
        elif keys >> BTN_TOOL_PEN & 1:
            yield replace(device, use="known")


def _unusable_pads() -> Iterator[Device]:
    for folder in sorted((ROOT / "sys/bus/usb/devices").glob("*")):
        device = _describe(folder, "")
        if device.usb_id.startswith(TOPAZ_VENDOR):
            note = "Topaz's HID pads (-HSB, -HSX) have no published protocol; use a -BSB or -B one"
            yield replace(device, use="unsupported", driver="topaz", note=note)
        elif device.usb_id == STU_541:
            note = "the STU-541 speaks only TLS, which is not supported; use an STU-540 or STU-430"
            yield replace(device, use="unsupported", driver="wacom-stu", note=note)
        elif device.usb_id in STU_MODELS:
            note = "it is on USB but has no /dev/hidraw node; see `dmesg`, and update the kernel"
            yield replace(device, use="no-node", driver="wacom-stu", note=note)
        elif device.usb_id == FTDI and device.serial.startswith(TOPAZ_SERIAL):
            note = "it is on USB but has no serial port; run `sudo modprobe ftdi_sio`"
            yield replace(device, use="no-node", driver="topaz", note=note)


def _nodes(kind: str, pattern: str) -> list[Path]:
    return sorted((ROOT / "sys/class" / kind).glob(pattern))


def _usb_device(node: Path, folder: str = "") -> Device:
    usb = next((p for p in node.resolve().parents if (p / "idVendor").exists()), node)
    return _describe(usb, str(ROOT / "dev" / folder / node.name))


def _describe(usb: Path, port: str) -> Device:
    vendor, product = _text(usb / "idVendor"), _text(usb / "idProduct")
    usb_id = f"{vendor}:{product}" if vendor else ""
    name = _text(usb / "product") or "USB device"
    return Device("named", "", port, name, usb_id, _text(usb / "serial"))


def _text(path: Path) -> str:
    try:
        return "".join(filter(str.isprintable, path.read_text(errors="replace"))).strip()
    except OSError:  # an attribute that it lacks, or it was unplugged just now
        return ""


def _bits(path: Path) -> int:
    """A bitmap as the kernel prints it: C longs in hex, the highest first."""
    words = reversed(_text(path).split())
    return sum(int(word, 16) << 8 * struct.calcsize("l") * n for n, word in enumerate(words))
