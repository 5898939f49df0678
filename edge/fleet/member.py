"""A terminal's place in a fleet, if it has one. A lone terminal imports nothing else from here."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge.terminal.clock import elapsed_s
from edge.terminal.messages import Sharing

if TYPE_CHECKING:
    from edge.fleet.ledger import Ledger
    from edge.terminal.terminal import Terminal

NO_CLIENT = "nats-py is not installed; install edge-verify with its `fleet` extra"


class Fleet:
    def __init__(self, terminal: "Terminal") -> None:
        self._terminal = terminal
        self.ledger: Ledger | None = None
        self.problem = ""
        self._connected, self._unfetched = False, 0
        self._on_load: Callable[[], None] = lambda: None
        self.load()

    def load(self) -> None:
        store, self.ledger = self._terminal.store, None
        if store.has_document("fleet"):
            from edge.fleet.ledger import Ledger

            self.ledger = Ledger(self._terminal)
        store.observer = self.ledger
        self._on_load()

    async def keep_in_step(self) -> None:
        """For the daemon. It follows a join, a new key or a leave with no restart."""
        import asyncio

        loaded, syncing = asyncio.Event(), None

        def restart() -> None:
            if syncing:
                syncing.cancel()  # at once: it holds a ledger that is no longer the store's
            loaded.set()

        self._on_load = restart
        try:
            while True:
                loaded.clear()
                self.lost("" if not self.ledger or find_spec("nats") else NO_CLIENT)
                if self.ledger and not self.problem:
                    from edge.fleet.sync import Sync

                    syncing = asyncio.create_task(Sync(self._terminal, self.ledger).run())
                await loaded.wait()
        finally:
            restart()

    def heard(self, unfetched: int) -> None:
        """The server has answered, and has this many changes still to send."""
        assert self.ledger is not None
        self.problem, self._connected, self._unfetched = "", True, unfetched
        if unfetched == 0:
            self.ledger.place = replace(self.ledger.place, in_step_at=self._terminal.clock.now())

    def lost(self, problem: str) -> None:
        self.problem, self._connected = problem, False

    @property
    def is_current(self) -> bool:
        """Whether no other terminal's news is waiting, as far as can be known."""
        return self.ledger is None or (self._connected and self._unfetched == 0)

    def sharing(self) -> Sharing | None:
        if (ledger := self.ledger) is None:
            return None
        place, now = ledger.place, self._terminal.clock.now()
        behind_s = round(elapsed_s(place.in_step_at, now)) if place.in_step_at else None
        return Sharing(
            name=ledger.membership.name,
            key_number=len(ledger.membership.keys),
            connected=self._connected,
            behind_s=0 if self.is_current else behind_s,
            unfetched=self._unfetched,
            unsent_changes=ledger.unsent(),
            unsent_records=self._terminal.store.span().last - place.filed,
            problem=self.problem,
        )
