"""Models and signed configs for tests."""

from msgspec.structs import replace
from nacl.signing import SigningKey

from edge.config import signed
from edge.matcher import Model
from edge.matcher.model import OPERATING_POINTS, Card

KEY, OTHER_KEY = SigningKey(bytes(32)), SigningKey(bytes([1] * 32))
PUBLIC = signed.public(KEY)


def model(name="site", eer=0.5, **thresholds):
    """The shipped matcher under a made-up card. `with_pressure=9` sets its thresholds."""
    figures = {} if eer is None else {"skilled_eer": eer, "skilled_eer_without_pressure": eer}
    variants = {
        variant: replace(
            getattr(Model.shipped(), variant), thresholds=dict.fromkeys(OPERATING_POINTS, threshold)
        )
        for variant, threshold in thresholds.items()
    }
    return replace(
        Model.shipped(), name=name, card=Card(data="a test", figures=figures), **variants
    )


def config(serial, key=KEY, **fields):
    return signed.sign(signed.Config(serial=serial, **fields), key)
