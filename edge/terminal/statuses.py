"""Every status that a session or a refusal can have. Tills switch on these: never rename one."""

_SIGN_AGAIN = "Ask the customer to sign again. It does not count against them."
_OTHER_WAY = "Check identity another way."
_CALL_SUPPORT = f"The terminal needs attention. {_OTHER_WAY}"

# What the clerk should do about each.
ADVICE = {
    # The session is open.
    "waiting": "Ask the customer to sign.",
    "signing": "Wait for the customer to finish.",
    # Go ahead.
    "accepted": "The signature matches. Go ahead.",
    "overridden": "A supervisor has vouched for the customer. Go ahead.",
    "observed": "The terminal is only observing. Go ahead as you would without it.",
    "enrolled": "The customer is enrolled.",
    "partly-enrolled": "The signatures are saved. Take the rest at another visit.",
    "captured": "The signature is taken. It was not checked.",
    # The one rejection.
    "rejected": "The signature does not match. Let the customer try again, or call a supervisor.",
    # No decision was made.
    "not-enrolled": f"{_OTHER_WAY} Then offer to enrol the customer.",
    "locked": "Too many failures. Wait, or call a supervisor.",
    "already-enrolled": "Verify instead. A supervisor can enrol the customer again.",
    "cannot-enroll": f"These signatures are too simple or too unlike each other. {_OTHER_WAY}",
    "no-ink": _SIGN_AGAIN,
    "too-short": _SIGN_AGAIN,
    "too-long": _SIGN_AGAIN,
    "pressure-required": "Ask the customer to sign with the pen that they enrolled with.",
    "cancelled": "Nothing was decided.",
    "expired": "Nobody signed in time. Start again.",
    "busy": "The pad is in use. Wait, or cancel the other session.",
    # Faults.
    "pad-disconnected": "Check the pad's cable, then start again.",
    "pad-noisy": "The pad lost too much of the signature. Check its cable, then start again.",
    "damaged-record": f"{_OTHER_WAY} A supervisor can enrol the customer again.",
    "disk-full": _CALL_SUPPORT,
    "store-fault": _CALL_SUPPORT,
    "fault": _CALL_SUPPORT,
}

PROCEED = frozenset({"accepted", "overridden", "observed"})


def advice(status: str) -> str:
    return ADVICE.get(status, _CALL_SUPPORT)
