"""The stored types. A field added later needs a default, so that today's rows still open."""

from msgspec import Struct


class Moment(Struct, frozen=True):
    """A time by two clocks, because a Pi's wall clock is wrong until the network sets it."""

    unix_s: float
    clock_set: bool
    boot: str
    uptime_s: float


class Consent(Struct, frozen=True):
    version: str  # of the wording that the person agreed to
    clerk: str
    time: str
    clock_set: bool


class Sample(Struct, frozen=True):
    """A signature that was verified, and what was decided."""

    signature: bytes
    time: str
    accepted: bool
    score: float
    threshold: float
    model: str
    operating_point: str


class Donation(Struct, frozen=True):
    """Signatures given for retraining, under a consent of their own."""

    consent: Consent
    template: bytes  # as it was when consent was given, so that no sample is among its references
    samples: tuple[Sample, ...] = ()


class Subject(Struct, frozen=True, kw_only=True):
    """Everything kept about one person, sealed as one value."""

    name: str
    consent: Consent
    last_seen: Moment
    template: bytes | None = None
    enrolled_at: str | None = None
    gathered: tuple[bytes, ...] = ()  # references of an enrolment that is not complete
    recent: tuple[bytes, ...] = ()  # outlines of the latest accepts, to recognise a copy
    failures: int = 0  # in a row
    last_failure: Moment | None = None
    donation: Donation | None = None


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What happened. It holds no biometrics, and the subject only as a keyed hash."""

    event: str
    status: str
    time: str
    clock_set: bool
    caller: str = ""
    clerk: str = ""
    reference: str = ""
    subject_key: str = ""
    session: str = ""
    source: str = ""
    score: float | None = None
    threshold: float | None = None
    reasons: tuple[str, ...] = ()
    retries: int = 0  # times that the signer was asked to sign again
    model: str = ""
    observe_only: bool = False
    template_updated: bool = False
    receipt_sha256: str = ""
    consent_version: str = ""
    supervisor: str = ""
    note: str = ""  # a supervisor's reason, or what was changed


class Record(Struct, frozen=True):
    """An entry with its place in a device's chain."""

    version: int
    device: str  # the public key, in hex
    number: int
    previous: str  # SHA-256 of the record before, in hex
    entry: Entry


class Signed(Struct, frozen=True):
    record: str  # a Record as JSON: the very text that is signed and hashed
    signature: bytes


class Span(Struct, frozen=True):
    """The records that should exist. Kept apart from them, it shows when either end is cut off."""

    first: int = 1
    last: int = 0
    last_hash: str = ""
