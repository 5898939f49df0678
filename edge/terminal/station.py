"""The place where a customer signs: the pad, and the one session that has it."""

import time
from collections.abc import Callable, Iterator

from edge.errors import EdgeError
from edge.terminal.messages import Clear, Event, PadState, Pen
from edge.terminal.sessions import Session
from edge.terminal.tally import Tally

MAX_RETRIES = 5
LINGER_S = 5  # how long an outcome stays on the screen


class Station:
    def __init__(
        self,
        spec: str | None,
        tally: Tally,
        publish: Callable[[Event], None],
        announce: Callable[[], None],
    ) -> None:
        self.session: Session | None = None  # open, or ended and still on the screen
        self._tally, self._publish, self._announce = tally, publish, announce
        self._deadline_s = 0.0

    @property
    def open_session(self) -> Session | None:
        return self.session if self.session and not self.session.outcome.done else None

    def close(self) -> None:
        pass

    def fileno(self) -> int | None:
        return None

    def timeout_s(self) -> float | None:
        return max(self._deadline_s - time.monotonic(), 0) if self.session else None

    def pump(self, timeout_s: float) -> None:
        time.sleep(timeout_s)
        if self.session and time.monotonic() >= self._deadline_s:
            if self.open_session:
                self.fail(EdgeError("nobody signed in time", code="expired"))
            else:
                self.blank()

    def pad_state(self) -> PadState:
        return PadState("none", "no pad is set up; give `pad` in settings.toml, or --pad")

    def ink(self) -> Iterator[Event]:
        yield Clear()

    def begin(self, session: Session, *, needs_pad: bool) -> None:
        if self.open_session:
            raise EdgeError("another session is using the pad", code="busy")
        self.session = session
        if needs_pad:
            self.fail(EdgeError(self.pad_state().message, code="pad-disconnected"))
        else:
            self._moved_on()

    def done(self) -> None:
        self.submit(Pen(t_ms=[], x=[], y=[]))

    def clear(self) -> None:
        self._publish(Clear())

    def submit(self, pen: Pen) -> None:
        if session := self.open_session:
            session.source = "posted"
            with self._tally.guarding(session, signatures=1, retries=MAX_RETRIES):
                session.take(pen.signature())
            self._moved_on()

    def fail(self, error: EdgeError) -> None:
        if session := self.open_session:
            with self._tally.guarding(session):
                session.fail(error)
            self._moved_on()

    def blank(self) -> None:
        self.session = None
        self._publish(Clear())
        self._announce()

    def _moved_on(self) -> None:
        session = self.open_session
        self._deadline_s = time.monotonic() + (
            session.policy.session_timeout_s if session else LINGER_S
        )
        if session:
            self._publish(Clear())
        self._announce()
