"""Each step of a session runs under one guard, which fails closed and keeps the counts."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from edge.errors import BadInput, EdgeError, Retry
from edge.terminal.sessions import Session


@dataclass
class Tally:
    sessions: Counter[tuple[str, str]] = field(default_factory=Counter)  # by kind and status
    retries: int = 0
    pad_faults: int = 0
    rows: int = 0
    signatures: int = 0
    deciding_s: float = 0.0

    @contextmanager
    def guarding(
        self, session: Session, *, signatures: int = 0, retries: int = 0
    ) -> Iterator[None]:
        """An error ends the session, but for a `Retry` while it has used fewer than `retries`."""
        started = time.perf_counter()
        try:
            yield
        except Retry as retry:
            if session.retries < retries:
                session.retries += 1
                self.retries += 1
                session.show("waiting", retry.code)
            else:
                session.fail(retry)
        except BadInput as error:
            if session.source in ("posted", "file"):
                raise  # the caller's mistake: the request is refused, and the session untouched
            session.fail(EdgeError(str(error)))
        except EdgeError as error:
            session.fail(error)
        except Exception:
            import logging

            logging.getLogger("edge-verify").exception("a session failed")
            session.fail(EdgeError("an internal error; see the terminal's log"))
        if signatures:
            self.signatures += signatures
            self.deciding_s += time.perf_counter() - started
        if session.outcome.done:
            self.sessions[session.kind, session.outcome.status] += 1
