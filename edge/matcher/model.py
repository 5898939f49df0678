"""A model is data: what to compare, how to weigh the results, and where that came from."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.errors import BadInput
from edge.native import Costs, Measure

FORMAT_VERSION = 1
MAX_BYTES = 1 << 20

OperatingPoint = Literal["convenient", "balanced", "strict"]
OPERATING_POINTS: tuple[OperatingPoint, ...] = get_args(OperatingPoint)

CHANNELS = (
    "x",
    "y",
    "pressure",
    "dx",
    "dy",
    "speed",
    "speed_change",
    "ddx",
    "ddy",
    "turning",
    "cos",
    "sin",
)


class _Data(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class View(_Data, frozen=True, kw_only=True):
    """One way to turn a signature into symbols and to compare them."""

    name: str
    channels: tuple[str, ...]
    costs: Costs
    measure: Measure = "NED2"
    levels_per_sd: Annotated[float, msgspec.Meta(gt=0, le=64)] = 20
    streamed: bool = False


class Variant(_Data, frozen=True, kw_only=True):
    """The matcher for pads with pressure, or for those without."""

    views: tuple[View, ...]
    weights: dict[str, float]  # by the name of the evidence; what is left out weighs nothing
    bias: float = 0
    thresholds: dict[OperatingPoint, float]

    @property
    def evidence(self) -> tuple[str, ...]:
        """The names of all the evidence that these views give, in the order of its columns."""
        kinds = ("similarity", "mean", "least", "spread")
        return (
            *(f"{view.name}.{kind}" for view in self.views for kind in kinds),
            "longer",
            "shorter",
        )

    def scores(self, evidence: NDArray[np.float64]) -> NDArray[np.float64]:
        return (
            evidence @ np.array([self.weights.get(name, 0) for name in self.evidence]) + self.bias
        )


class Card(_Data, frozen=True, kw_only=True):
    """Where a model came from. Error rates in `figures` are percentages, measured on other writers."""

    data: str = ""
    protocol: str = ""
    figures: dict[str, float] = {}
    limits: tuple[str, ...] = ()


class Model(_Data, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    name: str
    with_pressure: Variant
    without_pressure: Variant
    card: Card = Card()

    @staticmethod
    @cache
    def shipped() -> "Model":
        return Model.load(Path(__file__).with_name("shipped_model.json"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        try:
            with Path(path).open("rb") as file:
                return cls.from_bytes(file.read(MAX_BYTES + 1))
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        if len(data) > MAX_BYTES:
            raise BadInput(f"not a model: it is over {MAX_BYTES >> 20} MiB")
        try:
            return msgspec.json.decode(data.decode("utf-8-sig"), type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadInput(f"not a usable model: {error}") from None

    def to_bytes(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"

    @property
    def id(self) -> str:
        """A short hash of everything in the model."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:12]

    def variant(self, *, pressure: bool) -> Variant:
        return self.with_pressure if pressure else self.without_pressure
