"""Readiness and the watchdog, as sd_notify(3) has them. Outside systemd, both do nothing."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(*states: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    # A message that is lost ends in a restart, which is no reason to fail a sale now.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
        abstract = address.startswith("@")
        channel.setblocking(False)
        channel.sendto("\n".join(states).encode(), "\0" + address[1:] if abstract else address)


async def keep_alive() -> None:
    """Say that the daemon is ready, then feed the watchdog for as long as the event loop turns."""
    notify("READY=1")
    is_ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    limit_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
    while is_ours and limit_s:
        notify("WATCHDOG=1")
        await asyncio.sleep(limit_s / 3)
