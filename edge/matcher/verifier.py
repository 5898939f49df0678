"""Enrolment and verification."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from edge.matcher.evidence import OpenTemplate
from edge.matcher.model import Model, OperatingPoint
from edge.matcher.template import Reference, Template
from edge.signature import Signature
from firmware_bridge.samples import Samples, join


@dataclass(frozen=True)
class Decision:
    accepted: bool
    score: float
    threshold: float
    used_pressure: bool
    reasons: tuple[str, ...]


class Verifier:
    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        operating_point: OperatingPoint = "balanced",
    ) -> None:
        if not isinstance(model, Model):
            model = Model.shipped() if model is None else Model.load(model)
        self.model, self.operating_point = model, operating_point
        self._opened: WeakKeyDictionary[Template, dict[bool, OpenTemplate]] = WeakKeyDictionary()

    def enroll(self, signatures: Iterable[Signature], *, check: bool = True) -> Template:
        return Template(Reference.of(s, sequence=i, kept=i < 3) for i, s in enumerate(signatures))

    def _open(self, template: Template, pressure: bool) -> OpenTemplate:
        opened = self._opened.setdefault(template, {})
        if pressure not in opened:
            opened[pressure] = OpenTemplate(template, self.model.variant(pressure=pressure))
        return opened[pressure]

    def verify(self, template: Template, signature: Signature) -> Decision:
        pressure = template.has_pressure and signature.pressure is not None
        opened = self._open(template, pressure)
        score = float(opened.variant.scores(opened.evidence([signature]))[0])
        threshold = opened.variant.thresholds[self.operating_point]
        accepted = score >= threshold
        return Decision(accepted, score, threshold, pressure, () if accepted else ("shape",))

    def scores(self, template: Template, probes: Sequence[Signature]) -> NDArray[np.float64]:
        """The score that `verify` gives each probe, with less work a probe."""
        return np.array([self.verify(template, probe).score for probe in probes])

    def begin(self, template: Template, *, pressure: bool = True) -> "Attempt":
        return Attempt(self, template)

    def update(
        self, template: Template, signature: Signature, decision: Decision
    ) -> Template | None:
        if not decision.accepted or len(template.references) == 10:
            return None
        sequence = max(r.sequence for r in template.references) + 1
        return Template([*template.references, Reference.of(signature, sequence=sequence)])


class Attempt:
    def __init__(self, verifier: Verifier, template: Template) -> None:
        self._verifier, self._template = verifier, template
        self._parts: list[Samples] = []
        self.rows = 0

    def feed(self, samples: Samples) -> None:
        self._parts.append(samples)
        self.rows += int(samples.down.sum())

    def finish(self) -> Decision:
        return self._verifier.verify(self._template, Signature.from_samples(join(self._parts)))
