"""A model's views, as the core takes them."""

from functools import lru_cache

from edge.matcher.model import View
from edge.native import Encoder, Symbols, Trace
from edge.signature import Signature


@lru_cache(maxsize=64)
def encoder_of(view: View) -> Encoder:
    prices = None
    if view.prices:
        base = view.prices.base * view.levels_per_sd * len(view.channels)
        prices = base, view.prices.change, view.prices.size
    return Encoder(
        view.channels,
        view.levels_per_sd,
        scales=view.scales,
        prices=prices,
        upright=view.upright,
        in_air=view.in_air,
    )


def symbols_of(signature: Signature, view: View) -> Symbols:
    """The signature as `view` sees it, turned onto no template."""
    return encoder_of(view).symbols(Trace.of(signature))
