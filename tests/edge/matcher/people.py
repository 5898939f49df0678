"""Synthetic signers, as `Signature`s. They test the plumbing, not accuracy."""

from functools import cache

from edge import Signature, Verifier
from firmware_bridge.synthetic import Signer


@cache
def genuine(attempt, signer=1):
    return Signature.from_samples(Signer(signer).genuine(attempt))


@cache
def forgery(attempt, signer=1):
    return Signature.from_samples(Signer(signer).forgery(attempt))


@cache
def enrolled(signer=1):
    return Verifier().enroll(genuine(attempt, signer) for attempt in range(5))
