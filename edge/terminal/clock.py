"""Time on a computer with no battery clock, whose date jumps when the network comes up."""

import time
from pathlib import Path

from edge.store import Moment

SYNCHRONIZED = Path("/run/systemd/timesync/synchronized")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Clock:
    def __init__(self, *, trusted: bool = False) -> None:
        self._trusted = trusted
        self._boot = BOOT_ID.read_text().strip()

    def now(self) -> Moment:
        is_set = self._trusted or SYNCHRONIZED.exists()
        return Moment(time.time(), is_set, self._boot, time.clock_gettime(time.CLOCK_BOOTTIME))


def elapsed_s(then: Moment, now: Moment) -> float:
    """Time that has certainly passed, whatever the wall clock did meanwhile."""
    if then.boot == now.boot:
        return now.uptime_s - then.uptime_s
    if then.clock_set and now.clock_set:
        return max(now.unix_s - then.unix_s, 0)
    return now.uptime_s


def iso(moment: Moment) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment.unix_s))
