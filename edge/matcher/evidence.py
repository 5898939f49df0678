"""What the LSVM weighs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.matcher.model import Variant
from edge.matcher.symbols import symbols_of
from edge.matcher.template import Template
from edge.native import Bank
from edge.signature import Signature


class OpenTemplate:
    """A template as one variant of a model sees it."""

    def __init__(self, template: Template, variant: Variant) -> None:
        self.variant = variant
        signatures = [reference.signature() for reference in template.references]
        self._views = []
        for view in variant.views:
            strings = [symbols_of(signature, view) for signature in signatures]
            bank = Bank(strings)
            among = 1 - np.array([bank.similarities(s, view.costs, view.measure) for s in strings])
            spread = among.sum() / (len(strings) * (len(strings) - 1)) if len(strings) > 1 else 0.5
            self._views.append((view, bank, min(max(spread, 0.3), 0.7)))

    def evidence(self, probes: Sequence[Signature]) -> NDArray[np.float64]:
        """A row for each probe, and a column for each name in `variant.evidence`."""
        return np.array([self._row(probe) for probe in probes])

    def _row(self, probe: Signature) -> list[float]:
        row = []
        for view, bank, spread in self._views:
            symbols = symbols_of(probe, view)
            apart = 1 - bank.similarities(symbols, view.costs, view.measure)
            row += [
                1 - apart.mean(),
                *np.log(np.maximum([apart.mean(), apart.min(), spread], 1e-3)),
            ]
        ratio = np.log(len(symbols) / bank.lengths.mean())
        return [*row, max(ratio, 0), max(-ratio, 0)]
