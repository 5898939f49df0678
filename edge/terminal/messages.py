"""What is asked of a terminal and what it answers, the same through every door."""

import re
import unicodedata
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, field

from edge.errors import BadInput
from edge.signature import Signature

MAX_NAME, MAX_NOTE = 128, 500
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
Label = Annotated[str, Meta(max_length=MAX_NAME)]
Note = Annotated[str, Meta(min_length=1, max_length=MAX_NOTE)]

Kind = Literal["verify", "enroll", "capture", "override"]
ReceiptFormat = Literal["svg", "png", "points", "none"]
Right = Literal["display", "verify", "manage"]

# Control characters, lone surrogates, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def tidy(text: str, what: str, *, required: bool = True, longest: int = MAX_NAME) -> str:
    """One spelling for text that looks the same, and nothing that could drive a console."""
    text = unicodedata.normalize("NFC", text).strip()
    if required and not text:
        raise BadInput(f"the {what} is empty")
    if len(text) > longest:
        raise BadInput(f"the {what} is longer than {longest} characters")
    if _UNPRINTABLE.search(text):
        raise BadInput(f"the {what} has a control character, or is not valid Unicode")
    return text


class Input(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Pen(Input, kw_only=True):
    """One signature as equally long columns: milliseconds, y upward, pressure from 0 to 1."""

    t_ms: list[float]
    x: list[float]
    y: list[float]
    pressure: list[float] | None = None
    down: list[bool] | None = None

    def signature(self) -> Signature:
        timed = not isinstance(self, Recorded) or self.timed
        return Signature.from_columns(
            self.t_ms, self.x, self.y, self.pressure, self.down, timed=timed
        )


class Recorded(Pen, kw_only=True):
    """A signature from a file, which may have had no clock."""

    timed: bool

    @classmethod
    def of(cls, signature: Signature) -> Self:
        columns = {name: getattr(signature, name) for name in Pen.__struct_fields__}
        lists = {name: column.tolist() for name, column in columns.items() if column is not None}
        return cls(**lists, timed=signature.timed)


class Approval(Input, kw_only=True):
    """Who took responsibility, and why. The audit trail keeps both."""

    supervisor: Name
    reason: Note

    def __post_init__(self) -> None:
        self.supervisor = tidy(self.supervisor, "supervisor")
        self.reason = tidy(self.reason, "reason", longest=MAX_NOTE)


class _Request(Input, kw_only=True):
    reference: Annotated[Label, Meta(description="The till's own name for the sale.")] = ""
    clerk: Label = ""

    def __post_init__(self) -> None:
        self.reference = tidy(self.reference, "reference", required=False)
        self.clerk = tidy(self.clerk, "clerk", required=False)

    def pens(self) -> list[Pen]:
        """The signatures that came with the request."""
        pen = getattr(self, "signature", None)
        return [pen] if pen else getattr(self, "signatures", [])


class _AboutSubject(_Request, kw_only=True):
    subject: Name

    def __post_init__(self) -> None:
        super().__post_init__()
        self.subject = tidy(self.subject, "subject")


class Verify(_AboutSubject, kw_only=True):
    """Without `signature`, the customer signs on the pad."""

    receipt: ReceiptFormat = "svg"
    signature: Pen | None = None


class Enroll(_AboutSubject, kw_only=True):
    """Without `signatures`, the customer signs on the pad: `count` times, or until enrolled."""

    clerk: Name
    consent: Annotated[Name, Meta(description="The version of the wording that was agreed to.")]
    count: Annotated[int, Meta(ge=1, le=10)] | None = None
    replace: Annotated[Approval | None, Meta(description="Needed to enrol again.")] = None
    signatures: Annotated[list[Pen], Meta(max_length=10)] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.clerk = tidy(self.clerk, "clerk")
        self.consent = tidy(self.consent, "consent version")


class Capture(_Request, kw_only=True):
    """Take a signature for the receipt, and check nothing."""

    receipt: ReceiptFormat = "svg"
    signature: Pen | None = None


class Override(_AboutSubject, kw_only=True):
    """Let a customer through on a supervisor's word."""

    approval: Approval


Request = Verify | Enroll | Capture | Override


class Receipt(Struct, frozen=True):
    format: ReceiptFormat
    data: bytes
    sha256: str


class Outcome(Struct, kw_only=True):
    """A session as the till sees it. It changes until `done`, and never after."""

    id: str
    kind: Kind
    subject: str
    reference: str
    status: str = "waiting"
    done: bool = False
    proceed: Annotated[bool, Meta(description="Whether the sale may go ahead.")] = False
    advice: Annotated[str, Meta(description="What the clerk should do.")] = ""
    message: Annotated[str, Meta(description="The cause, where the status leaves it open.")] = ""
    retry: Annotated[str | None, Meta(description="Why the customer is signing again.")] = None
    collected: int = 0
    needed: int = 1
    wait_s: Annotated[int, Meta(description="Seconds of lockout left.")] = 0
    score: Annotated[float | None, Meta(description="Never show it to the signer.")] = None
    threshold: float | None = None
    reasons: tuple[str, ...] = ()
    receipt: Receipt | None = None
    record: Annotated[int | None, Meta(description="Its number in the audit trail.")] = None


class Progress(Struct, frozen=True, kw_only=True):
    """A session as the signer may see it: no score, and no reasons."""

    id: str
    kind: Kind
    subject: str
    status: str
    done: bool
    proceed: bool
    retry: str | None
    collected: int
    needed: int
    wait_s: int

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        return cls(**{name: getattr(outcome, name) for name in cls.__struct_fields__})


class PadState(Struct, frozen=True):
    state: Literal["connected", "disconnected", "none"]  # none: no pad is named, or was ever found
    message: str = ""
    size_mm: tuple[float, float] | None = None


class Screen(Struct, frozen=True):
    """All that a display needs, but for the ink."""

    pad: PadState
    posted_samples: bool
    session: Progress | None


class Ink(Struct, frozen=True):
    """Points to draw, y upward. Time and pressure are left out."""

    x: list[float]
    y: list[float]
    down: list[bool]


class Clear(Struct, frozen=True):
    """Wipe the ink."""


Event = Screen | Ink | Clear


class Sharing(Struct, frozen=True, kw_only=True):
    """How far a terminal is behind its fleet."""

    name: str
    key_number: int
    connected: bool
    behind_s: Annotated[
        int | None, Meta(description="Since it last had all the fleet's changes; null if never.")
    ]
    unfetched: Annotated[int, Meta(description="Changes to fetch, when the server last said.")]
    unsent_changes: int
    unsent_records: int
    problem: str

    def summary(self) -> str:
        lag = "never yet in step" if self.behind_s is None else f"{self.behind_s:,} s behind"
        parts = ["in step" if self.connected and not self.unfetched else lag]
        parts += [f"changes to fetch: {self.unfetched:,}"] * bool(self.unfetched)
        parts += [f"changes to send: {self.unsent_changes:,}"] * bool(self.unsent_changes)
        parts += [f"audit records to send: {self.unsent_records:,}"] * bool(self.unsent_records)
        return ", ".join(parts) + f" ({self.problem})" * bool(self.problem)


class Health(Struct, frozen=True, kw_only=True):
    status: Literal["ok", "degraded"]
    problems: list[str]
    pad: PadState
    device: str
    model: str
    model_name: str
    config_serial: int
    observe_only: bool
    subjects: int
    clock_set: bool
    busy: bool
    urls: list[str]  # where the daemon listens; none if it is not running
    fleet: Sharing | None = None


class Caller(Struct, frozen=True):
    """A paired till, or the command line, which has the owner's rights and no token."""

    name: str
    rights: frozenset[Right]
    origin: str | None = None
    is_owner: bool = False


OWNER = Caller("command line", frozenset({"display", "verify", "manage"}), is_owner=True)
