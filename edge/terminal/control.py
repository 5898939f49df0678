"""How a command reaches the terminal: through the daemon if one runs, or else by opening it.

Either way the same function runs on the same object, so no door bypasses policy or audit. On the
socket, a call and its answer are one line of JSON each. Only the folder's owner can connect.
"""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, get_type_hints

import msgspec

from edge.errors import BadInput, EdgeError
from edge.store import Folder

if TYPE_CHECKING:
    from edge.terminal.terminal import Terminal

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

VERSION = 1
LOCK_WAIT_S = 15  # for another command to finish, or for a daemon to start listening
ANSWER_WAIT_S = 60

_OPERATIONS: dict[tuple[str, str], Callable[..., Any]] = {}


def operation(function: F) -> F:
    """Let commands call `function(terminal, ...)`. Its annotations give the types on the wire.

    The daemon runs it between two reads of the pad, so long work must come in pages.
    """
    _OPERATIONS[function.__module__, function.__qualname__] = function
    return function


class Door(Protocol):
    def call(
        self, function: Callable[Concatenate["Terminal", P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R: ...

    def wait(self, seconds: float) -> None:
        """Let the terminal read its pad for a while."""


class _Call(msgspec.Struct):
    version: int
    module: str
    name: str
    args: list[msgspec.Raw]
    kwargs: dict[str, msgspec.Raw]


class _Answer(msgspec.Struct):
    value: msgspec.Raw = msgspec.Raw(b"null")
    error: tuple[str, str] | None = None


class Local:
    def __init__(self, terminal: "Terminal") -> None:
        self.terminal = terminal

    def call(
        self, function: Callable[Concatenate["Terminal", P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        return function(self.terminal, *args, **kwargs)

    def wait(self, seconds: float) -> None:
        self.terminal.pump(seconds)


class Remote:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._lines = connection, connection.makefile("rb")

    def call(
        self, function: Callable[Concatenate["Terminal", P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        call = {"version": VERSION, "module": function.__module__, "name": function.__qualname__}
        try:
            line = msgspec.json.encode({**call, "args": args, "kwargs": kwargs})
        except UnicodeEncodeError:
            raise BadInput("an argument is not valid Unicode") from None
        try:
            self._connection.sendall(line + b"\n")
            answer = msgspec.json.decode(self._lines.readline(), type=_Answer)
        except (OSError, msgspec.DecodeError):
            raise EdgeError("the daemon stopped, or does not answer; see its log") from None
        if answer.error:
            raise EdgeError(answer.error[1], code=answer.error[0])
        value: R = msgspec.json.decode(answer.value, type=_hints(function)["return"])
        return value

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        self._lines.close()
        self._connection.close()


@contextmanager
def connect(state: str | None, *, pad: str | bool = False) -> Iterator[Door]:
    """`pad` is for when no daemon runs: DRIVER:PORT, or True for the one in the settings."""
    folder, deadline = Folder(state), time.monotonic() + LOCK_WAIT_S
    while (remote := find_daemon(folder)) is None:
        if terminal := try_opening(folder, pad, deadline):
            with closing(terminal):
                terminal.station.wait_for_pad()
                yield Local(terminal)
            return
    with closing(remote):
        if isinstance(pad, str):
            raise EdgeError("the daemon holds the pad; leave out --pad", code="state-in-use")
        yield remote


def try_opening(folder: Folder, pad: str | bool, deadline: float) -> "Terminal | None":
    """None if another process has the folder, and there is still time to wait for it."""
    from edge.terminal.terminal import Terminal

    try:
        return Terminal(folder, pad=pad)
    except EdgeError as error:
        if error.code != "state-in-use" or time.monotonic() > deadline:
            raise
    time.sleep(0.02)
    return None


def find_daemon(folder: Folder) -> Remote | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with folder.socket_address() as address:
            connection.connect(address)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
    connection.settimeout(ANSWER_WAIT_S)
    return Remote(connection)


def answer(terminal: "Terminal", line: bytes) -> bytes:
    """The daemon's side of one call."""
    try:
        function, args, kwargs = _understand(line)
        return msgspec.json.encode({"value": function(terminal, *args, **kwargs)}) + b"\n"
    except EdgeError as error:
        return msgspec.json.encode({"error": (error.code, str(error))}) + b"\n"


def _understand(line: bytes) -> tuple[Callable[..., Any], list[Any], dict[str, Any]]:
    try:
        call = msgspec.json.decode(line, type=_Call)
        if call.version != VERSION or not call.module.startswith("edge."):
            raise KeyError(call.module)
        import_module(call.module)
        function = _OPERATIONS[call.module, call.name]
        hints = _hints(function)
        names = function.__code__.co_varnames[1:]
        args = [msgspec.json.decode(raw, type=hints[names[i]]) for i, raw in enumerate(call.args)]
        kwargs = {k: msgspec.json.decode(raw, type=hints[k]) for k, raw in call.kwargs.items()}
    except (ValueError, LookupError, ImportError) as error:
        raise EdgeError(
            f"the daemon does not understand this command ({error}); restart it after an upgrade",
            code="bad-input",
        ) from None
    return function, args, kwargs


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    return get_type_hints(function, localns={"Terminal": Any}, include_extras=True)
