import numpy as np
import pytest

from edge import Signature, Verifier
from firmware_bridge.synthetic import Signer


@pytest.mark.parametrize("seed", range(8))
def test_signers_are_repeatable_and_told_from_their_forgers(seed):
    signer, verifier, of = Signer(seed), Verifier(), Signature.from_samples
    assert np.array_equal(signer.genuine(3).x, Signer(seed).genuine(3).x)
    assert 2000 < signer.genuine(0).t_ms[-1] < 4000
    template = verifier.enroll([of(signer.genuine(n)) for n in range(5)])
    probes = signer.genuine(5), signer.forgery(0), Signer(seed + 100).genuine(0)
    assert [verifier.verify(template, of(p)).accepted for p in probes] == [True, False, False]
