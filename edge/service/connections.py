"""Listening for HTTP, with the deadlines and limits that uvicorn leaves out."""

import asyncio
import ipaddress
import ssl
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import h11
from starlette.types import ASGIApp
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from edge.errors import BadInput, EdgeError

REQUEST_DEADLINE_S = 5  # to send a whole request, and likewise for a TLS handshake
KEEP_ALIVE_S = 60
MAX_CONNECTIONS = 32  # each with TLS takes about 300 KiB


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """HOST:PORT is plain HTTP on loopback and TLS elsewhere; https:// asks for TLS anywhere."""
        try:
            url = urlsplit(text if "//" in text else f"//{text}")
            host = "127.0.0.1" if url.hostname == "localhost" else url.hostname or ""
            is_loopback = ipaddress.ip_address(host).is_loopback
            if url.port is None or url.scheme not in ("", "http", "https"):
                raise ValueError(text)
        except ValueError:
            raise BadInput(
                f"cannot listen on '{text}'; give an IP address and a port, as in 127.0.0.1:8470"
            ) from None
        if url.scheme == "http" and not is_loopback:
            raise BadInput(f"{host} is not loopback, so it needs TLS; write https:// instead")
        return cls(host, url.port, url.scheme == "https" or not is_loopback)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http{'s' * self.tls}://{host}:{self.port}"


class Listener:
    def __init__(self, app: ASGIApp) -> None:
        # No access log: URLs hold subjects' names.
        self._config = Config(
            app,
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=KEEP_ALIVE_S,
        )
        self._state = ServerState()
        self._servers: list[asyncio.Server] = []

    async def listen(self, address: Address, tls: ssl.SSLContext) -> Address:
        """Return the address as bound, which differs if the port was 0."""
        try:
            server = await asyncio.get_running_loop().create_server(
                lambda: Connection(self._config, self._state, {}),
                address.host,
                address.port,
                ssl=tls if address.tls else None,
                ssl_handshake_timeout=REQUEST_DEADLINE_S if address.tls else None,
            )
        except OSError as error:
            raise EdgeError(f"cannot listen on {address}: {error.strerror}") from None
        self._servers.append(server)
        return Address(address.host, server.sockets[0].getsockname()[1], address.tls)

    async def close(self) -> None:
        """Give answers under way a moment to go out."""
        for server in self._servers:
            server.close()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=1)
        for connection in list(self._state.connections):
            connection.transport.abort()


class Connection(H11Protocol):
    _timer: asyncio.TimerHandle | None = None
    _active_at = 0.0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._active_at = self.loop.time()
        self._timer = self.loop.call_later(REQUEST_DEADLINE_S, transport.abort)
        if len(self.connections) > MAX_CONNECTIONS:
            # Those that send nothing must not crowd out a till: the longest idle makes room.
            idle = [c for c in self.connections if isinstance(c, Connection) and not c._is_served()]
            evicted = min(idle, key=lambda connection: connection._active_at)
            self.connections.discard(evicted)
            evicted.transport.abort()

    def handle_events(self) -> None:
        super().handle_events()
        state = self.conn.their_state
        if state is h11.SEND_BODY or (state is h11.IDLE and self.conn.trailing_data[0]):
            self._timer = self._timer or self.loop.call_later(
                REQUEST_DEADLINE_S, self.transport.abort
            )
        else:
            self._stop_timer()
            self._active_at = self.loop.time()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._timer is None and not self._is_served() and not self.timeout_keep_alive_task:
            # The rest of a refused body has come, and uvicorn would now wait without limit.
            self._timer = self.loop.call_later(REQUEST_DEADLINE_S, self.transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _is_served(self) -> bool:
        return bool(self.cycle) and not self.cycle.more_body and not self.cycle.response_complete

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
