"""The terminal's TLS identity. It is sealed in the store, so a backup carries it over."""

import os
import ssl
import time
from typing import TYPE_CHECKING

from msgspec import Struct

from edge.terminal.control import operation

if TYPE_CHECKING:
    from edge.terminal.terminal import Terminal

RENEW_WITHIN_S = 60 * 86_400


class Identity(Struct, frozen=True):
    hosts: list[str]
    authority: str
    authority_key: str
    key_and_certificate: str
    expires_s: float

    def is_due(self) -> bool:
        return self.expires_s - time.time() < RENEW_WITHIN_S

    def load_into(self, context: ssl.SSLContext) -> None:
        load_key_and_certificate(context, self.key_and_certificate)


def load_key_and_certificate(context: ssl.SSLContext, pem: str) -> None:
    """OpenSSL reads keys only from a file, so it gets one that is never on the card."""
    with os.fdopen(os.memfd_create("tls"), "w") as file:
        file.write(pem)
        file.flush()
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")


@operation
def identity(terminal: "Terminal") -> Identity | None:
    return terminal.store.document("certificate", Identity)


@operation
def install(terminal: "Terminal", new: Identity) -> None:
    entry = terminal.entry("certificate", "done", note=", ".join(new.hosts))
    terminal.save(entry, {"certificate": new})
