"""One signature from a pad, for the commands that use a pad with no terminal around it."""

import select
import sys
import time
from collections.abc import Callable, Sequence

from edge.errors import EdgeError, Retry
from edge.matcher.template import Reference
from edge.signature import Signature
from edge.terminal.capture import Capture
from firmware_bridge.pad import LISTEN_S, Pad

CONNECT_S = LISTEN_S + 0.5
PASSING_PROBLEMS = ("silent", "garbled", "port-busy")


def wait_until_connected(pad: Pad) -> None:
    """Give a pad that is starting up a moment. Raises what is wrong with one that is not."""
    deadline_s = time.monotonic() + CONNECT_S
    while problem := pad.problem:
        if problem.code not in PASSING_PROBLEMS or time.monotonic() >= deadline_s:
            raise problem
        pad.read(0.1)


def record(
    pad: Pad,
    *,
    wait_s: float,
    references: Sequence[Reference] = (),
    prompt: Callable[[], None] = lambda: None,
) -> Signature:
    """Wait up to `wait_s` for ink. A pause ends the signature, or Enter on a console does."""
    wait_until_connected(pad)
    pad.read()  # whatever was scribbled before the prompt
    pad.clear()
    prompt()
    capture, give_up_ms = Capture(references), _now_ms() + 1000 * wait_s
    keys = [sys.stdin] if sys.stdin and sys.stdin.isatty() else []
    while (left_ms := (capture.deadline_ms or give_up_ms) - _now_ms()) > 0:
        readable = select.select([pad, *keys], [], [], left_ms / 1000)[0]
        capture.add(pad.read(), _now_ms())
        if sys.stdin in readable and sys.stdin.readline() and capture.deadline_ms:
            break
    if capture.deadline_ms is None:
        raise _why_no_ink(pad, wait_s)
    pad.check_losses()
    return capture.signature()


def _why_no_ink(pad: Pad, wait_s: float) -> EdgeError:
    if pad.bytes_read and not pad.frames and not pad.described_itself:
        return pad.complaint()
    return Retry(f"nobody signed in {wait_s:g} s; try `edge-verify pad check`", code="no-ink")


def _now_ms() -> float:
    return time.monotonic() * 1000
