"""A trace to the symbols that the Levenshtein core compares."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge.native._core import ffi, lib
from edge.native.levenshtein import Symbols
from edge.native.trace import NO_TURN, Trace, Turn, buffer

REACH: int = lib.SYMBOL_REACH
CHANNELS: tuple[str, ...] = tuple(
    name.removeprefix("CHANNEL_").lower()
    for _, name in sorted(ffi.typeof("symbol_channel").elements.items())
)


class Encoder:
    """The arguments are those of `symbol_view` in symbols.h."""

    def __init__(
        self,
        channels: Sequence[str],
        levels_per_sd: float,
        *,
        scales: Sequence[tuple[float, float]] = (),
        prices: tuple[float, float, float] | None = None,
        upright: bool = False,
        in_air: bool = False,
    ) -> None:
        self.streamed, self._upright = bool(scales), upright
        self._width = len(channels) + (prices is not None)
        self._view = view = ffi.new("symbol_view *")
        view.count, view.channels = len(channels), [CHANNELS.index(name) for name in channels]
        view.levels_per_sd, view.upright, view.in_air = levels_per_sd, upright, in_air
        if scales:
            view.streamed = True
            view.centres, view.deviations = zip(*scales, strict=True)
        if prices:
            view.priced = True
            view.price, view.price_change, view.price_size = prices

    def symbols(self, trace: Trace, turn: Turn = NO_TURN) -> Symbols:
        data, count = self.whole(trace, turn)
        return np.frombuffer(ffi.buffer(data, count * self._width), np.uint8).reshape(
            -1, self._width
        )

    def whole(self, trace: Trace, turn: Turn) -> tuple[Any, int]:
        """A buffer with the symbols of a trace that has ended, and their number."""
        if self.streamed:
            return self.part(trace, 0, trace.count)
        count = trace.steps
        turn = turn if self._upright else NO_TURN
        return self._encode(trace.points + trace.shape.first, count, 0, count, turn)

    def part(self, trace: Trace, start: int, stop: int) -> tuple[Any, int]:
        """The same for some points of a trace that may still be growing."""
        return self._encode(trace.points, trace.count, start, stop, NO_TURN)

    def _encode(
        self, points: Any, count: int, start: int, stop: int, turn: Turn
    ) -> tuple[Any, int]:
        scratch = buffer("float", lib.SYMBOL_PLANES * (stop - start + 2 * REACH))
        data = ffi.new("uint8_t[]", (stop - start) * self._width)
        return data, lib.symbols_of(self._view, points, count, start, stop, turn, scratch, data)
