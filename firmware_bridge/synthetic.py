"""Made-up signers, for demos and tests. They exercise the plumbing; they say nothing of accuracy.

A signature follows Plamondon's sigma-lognormal model: the hand aims at a chain of targets, each
along an arc with a skewed bell of speed, and the movements overlap.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.samples import Floats, Samples

_PLAN, _GENUINE, _FORGERY = range(3)  # separate streams of random numbers


@dataclass(frozen=True)
class _Plan:
    """What a hand means to do: one entry a movement, and one more target to start from."""

    targets_mm: NDArray[np.complex128]  # x + iy
    bends: Floats  # how far each arc turns, in radians
    steps_ms: Floats  # until the next movement begins
    forces: Floats
    inked: NDArray[np.bool_]
    overlap: float  # more makes a rounder, more fluent line


class Signer:
    """One person's hand. The same seed and `n` always give the same samples.

    A signature is about 50 x 15 mm, has three to five strokes and lasts 2 to 4 s.
    """

    def __init__(self, seed: int, *, rate_hz: float = 100) -> None:
        self.seed, self.rate_hz = seed, rate_hz
        self._plan = _invent(self._random(_PLAN, 0))

    def genuine(self, n: int) -> Samples:
        """This person's nth signature."""
        random = self._random(_GENUINE, n)
        return _write(_vary(self._plan, random, 1), random, self.rate_hz, tremor_mm=0.01)

    def forgery(self, n: int) -> Samples:
        """A practised copy by someone who has seen the ink, but not how it was written."""
        random = self._random(_FORGERY, n)
        plan = _vary(self._plan, random, 1.5)
        count = len(plan.steps_ms)
        # A forger draws: long lines take long, and each is finished before the next begins.
        reach = np.abs(np.diff(plan.targets_mm))
        steps_ms = (0.5 + 0.5 * reach / reach.mean()) * random.lognormal(0, 0.25, count)
        steps_ms *= plan.steps_ms.sum() * random.uniform(1.5, 2.0) / steps_ms.sum()
        plan = replace(
            plan,
            steps_ms=np.where(plan.inked, steps_ms, plan.steps_ms * 1.3),
            forces=random.uniform(0.4, 0.7) + random.normal(0, 0.08, count),
            overlap=plan.overlap * 0.85,
        )
        return _write(plan, random, self.rate_hz, tremor_mm=0.04)

    def _random(self, stream: int, n: int) -> np.random.Generator:
        return np.random.default_rng([self.seed % 2**64, stream, n])


def _invent(random: np.random.Generator) -> _Plan:
    """Something like joined-up letters: up and down, drifting right, some of them tall."""
    count = int(random.integers(23, 31))
    kind = random.choice(3, count + 1, p=[0.55, 0.25, 0.2])  # small, tall or descending
    rising = (np.arange(count + 1) + np.cumsum(random.random(count + 1) < 0.2)) % 2 == 0
    y = np.where(rising, np.array([4, 10, 4])[kind], np.array([0, 0, -5])[kind])
    y = y + random.normal(0, 1.1, count + 1)
    x = np.cumsum(random.normal(1.8, 1.0, count + 1)) + random.normal(0, 2.2, count + 1)
    inked = np.ones(count, np.bool_)
    lifts = random.choice(np.arange(4, count - 4, 4), int(random.integers(2, 5)), replace=False)
    inked[lifts] = False
    steps_ms = random.lognormal(0, 0.25, count) * np.where(inked, 1, 1.2)
    return _Plan(
        targets_mm=x + random.uniform(-0.1, 0.6) * y + 1j * y,
        bends=random.normal(random.uniform(-0.8, 0.8), 1.4, count).clip(-3.5, 3.5),
        steps_ms=steps_ms * count * random.uniform(100, 112) / steps_ms.sum(),
        forces=random.uniform(0.45, 0.65) - np.diff(y) / 70 + random.normal(0, 0.12, count),
        inked=inked,
        overlap=random.uniform(1.25, 1.55),
    )


def _vary(plan: _Plan, random: np.random.Generator, looseness: float) -> _Plan:
    """Nobody signs twice alike: aim, rhythm, tempo, size and angle all wander."""
    count = len(plan.steps_ms)
    miss = random.normal(0, 0.7 * looseness, (count + 1, 2)) @ np.array([1, 1j])
    targets = plan.targets_mm + miss + 0.3 * miss.real.cumsum()
    targets = targets.real * random.lognormal(0, 0.05) + 1j * targets.imag
    pose = random.lognormal(0, 0.06) * np.exp(1j * random.normal(0, 0.03))
    return replace(
        plan,
        targets_mm=targets * pose + complex(*random.normal((10, 12), 1.5)),
        bends=plan.bends + random.normal(0, 0.3 * looseness, count),
        steps_ms=plan.steps_ms * random.lognormal(random.normal(0, 0.04), 0.13, count),
        forces=plan.forces * random.lognormal(random.normal(0, 0.06), 0.13, count),
    )


def _write(plan: _Plan, random: np.random.Generator, rate_hz: float, tremor_mm: float) -> Samples:
    edges_ms = np.append(0, plan.steps_ms.cumsum())
    middles_ms = edges_ms[:-1] + plan.steps_ms / 2
    t_ms = np.arange(0, edges_ms[-1], 1000 / rate_hz)
    # How far along each movement is: lognormal in time, with the logistic curve for the normal.
    age = 1 + (t_ms[:, None] - middles_ms) / (plan.steps_ms * plan.overlap)
    done = 1 / (1 + np.maximum(age, 1e-3) ** -7.0)
    turn = 1j * np.where(np.abs(plan.bends) < 1e-3, 1e-3, plan.bends)
    arcs = np.diff(plan.targets_mm) * np.expm1(turn * done) / np.expm1(turn)
    pen = plan.targets_mm[0] + arcs.sum(axis=1)
    pen += random.normal(0, tremor_mm, (len(t_ms), 2)) @ np.array([1, 1j])

    down = plan.inked[np.searchsorted(edges_ms, t_ms, side="right") - 1]
    ends_ms = np.concatenate([edges_ms[[0, -1]], t_ms[~down]])
    landing = 1 - 0.7 * np.exp(-np.abs(t_ms[:, None] - ends_ms).min(axis=1) / 35)
    force = np.interp(t_ms, middles_ms, plan.forces) * landing + random.normal(0, 0.004, len(t_ms))
    return Samples(t_ms, pen.real.copy(), pen.imag.copy(), force.clip(0.03, 1) * down, down)
