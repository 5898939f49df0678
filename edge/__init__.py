"""Handwritten signature verification: everything that runs on the terminal."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from edge.errors import BadInput, EdgeError, Retry
    from edge.formats import read_signature
    from edge.matcher import Decision, Model, Template, Verifier
    from edge.signature import Signature

__all__ = [
    "BadInput",
    "Decision",
    "EdgeError",
    "Model",
    "Retry",
    "Signature",
    "Template",
    "Verifier",
    "read_signature",
]

_HOMES = {
    "edge.errors": ("BadInput", "EdgeError", "Retry"),
    "edge.formats": ("read_signature",),
    "edge.matcher": ("Decision", "Model", "Template", "Verifier"),
    "edge.signature": ("Signature",),
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `edge-verify --help` does not wait for NumPy."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'edge' has no attribute {name!r}")
