"""Who may call. A token is shown once; the store keeps only its hash."""

import base64
import hashlib
import os
import re
from typing import TYPE_CHECKING

from msgspec import Struct

from edge.errors import BadInput, EdgeError
from edge.store import Store
from edge.terminal.control import operation
from edge.terminal.messages import OWNER, Caller, Right, tidy

if TYPE_CHECKING:
    from edge.terminal.terminal import Terminal

_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/?")


class Till(Struct, frozen=True):
    name: str
    rights: frozenset[Right]
    origin: str | None
    paired_at: str


class Tills:
    def __init__(self, store: Store) -> None:
        self.by_digest = store.document("tills", dict[str, Till]) or {}

    def caller(self, token: str) -> Caller | None:
        till = self.by_digest.get(_digest(token))
        return Caller(till.name, till.rights, till.origin) if till else None

    def has_origin(self, origin: str) -> bool:
        return any(till.origin == origin for till in self.by_digest.values())

    def without(self, name: str) -> dict[str, Till]:
        return {digest: till for digest, till in self.by_digest.items() if till.name != name}


@operation
def pair(terminal: "Terminal", name: str, rights: list[Right], origin: str | None = None) -> str:
    """Return a new token. It replaces any that the name had."""
    if (name := tidy(name, "till's name")) == OWNER.name:
        raise BadInput(f"'{name}' is what the audit trail calls commands; choose another name")
    token = "ev1_" + base64.urlsafe_b64encode(os.urandom(30)).decode()
    entry = terminal.entry("pair", "done", note=f"{name}: {', '.join(sorted(rights))}")
    till = Till(name, frozenset(rights), None if origin is None else _origin(origin), entry.time)
    tills = terminal.tills.without(name) | {_digest(token): till}
    terminal.save(entry, {"tills": tills})
    terminal.tills.by_digest = tills
    terminal.announce()
    return token


@operation
def revoke(terminal: "Terminal", name: str) -> None:
    tills = terminal.tills.without(name := tidy(name, "till's name"))
    if len(tills) == len(terminal.tills.by_digest):
        raise EdgeError(f"no till is paired as '{name}'; see `edge-verify tills`", code="not-found")
    terminal.save(terminal.entry("revoke", "done", note=name), {"tills": tills})
    terminal.tills.by_digest = tills
    terminal.announce()


@operation
def paired(terminal: "Terminal") -> list[Till]:
    return sorted(terminal.tills.by_digest.values(), key=lambda till: till.name)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _origin(text: str) -> str:
    """As a browser sends it: lower case, with no default port and no slash."""
    if not (match := _ORIGIN.fullmatch(text.strip().lower())):
        raise BadInput(f"'{text}' is not an origin; write it as https://pos.example, with no path")
    scheme, host, port = match.groups()
    is_default = port in (None, {"http": "80", "https": "443"}[scheme])
    return f"{scheme}://{host}" if is_default else f"{scheme}://{host}:{port}"
