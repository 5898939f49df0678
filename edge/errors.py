"""Failures that are not decisions. None of them accepts, and none counts against the signer."""

from firmware_bridge.errors import EdgeError

__all__ = ["BadInput", "EdgeError", "Retry"]


class BadInput(EdgeError, ValueError):
    """A file, a setting or an argument cannot be used as it is."""

    code = "bad-input"


class Retry(EdgeError, ValueError):
    """The signer can fix this by signing again.

    Codes: `no-ink`, `too-short`, `too-long`, and at enrolment `too-simple` and `inconsistent`.
    At enrolment, `index` is the signature to replace, or None when no single one is to blame.
    """

    def __init__(self, message: str, *, code: str = "too-short", index: int | None = None) -> None:
        super().__init__(message, code=code)
        self.index = index
