"""What each kind of session does with a signature, and what it leaves in the store."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from msgspec.structs import replace

from edge.errors import BadInput, EdgeError, Retry
from edge.fleet.donations import with_sample
from edge.matcher import MAX_REFERENCES, Attempt, Decision, Reference, Template, Verifier
from edge.matcher.enrolment import too_simple
from edge.signature import Signature
from edge.store import Consent, Entry, Sample, Store, Subject
from edge.store.keys import Damaged
from edge.terminal import copies
from edge.terminal.clock import Clock, iso
from edge.terminal.messages import (
    Caller,
    Capture,
    Enroll,
    Kind,
    Outcome,
    Override,
    Receipt,
    Request,
    Verify,
)
from edge.terminal.policy import Policy
from edge.terminal.receipts import receipt_of
from edge.terminal.statuses import PROCEED, advice


@dataclass(frozen=True)
class Rules:
    """A model and a policy. A session keeps those that it began with."""

    verifier: Verifier
    policy: Policy
    serial: int = 0


class Session:
    """`open`, then `take` until the outcome is done. Any `EdgeError` from them goes to `fail`."""

    kind: ClassVar[Kind]

    def __init__(
        self, request: Request, caller: Caller, rules: Rules, store: Store, clock: Clock
    ) -> None:
        self.request, self.caller = request, caller
        self.policy, self.verifier = rules.policy, rules.verifier
        self.store, self.clock = store, clock
        self.name = "" if isinstance(request, Capture) else request.subject
        self.outcome = Outcome(
            id=os.urandom(12).hex(), kind=self.kind, subject=self.name, reference=request.reference
        )
        self.source = ""  # pad, posted or file
        self.template: Template | None = None  # what the ink is matched with as it arrives
        self.retries = 0
        self.show("waiting")

    def open(self) -> None:
        """End the session now if there is no point in signing."""

    def take(self, signature: Signature, attempt: Attempt | None = None) -> None:
        raise NotImplementedError

    def take_all(self, signatures: Sequence[Signature]) -> None:
        """Signatures that came with the request, so that no more can be asked for."""
        self.take(signatures[0])

    def references(self) -> Sequence[Reference]:
        """What is known of this signer, by which to judge when a signature has ended."""
        return self.template.references if self.template else ()

    def show(self, status: str, retry: str | None = None) -> None:
        self.outcome.status, self.outcome.advice, self.outcome.retry = status, advice(status), retry

    def fail(self, error: EdgeError) -> None:
        self.end(error.code, str(error))

    def end(
        self,
        status: str,
        message: str = "",
        *,
        save: Subject | None = None,
        receipt: Receipt | None = None,
        **facts: Any,
    ) -> None:
        """Commit the subject and the audit record together. Only then is there an answer."""
        outcome, entry = self.outcome, self._entry(status, receipt, facts)
        try:
            with self.store.transaction() as change:
                if save is not None:
                    change.put(save)
                record = change.record(entry)
        except EdgeError as error:
            status, message = error.code, str(error)
        else:
            outcome.record, outcome.receipt = record, receipt
            outcome.score, outcome.threshold = entry.score, entry.threshold
            outcome.reasons = entry.reasons
        if entry.observe_only and status in ("accepted", "rejected"):
            status, message = "observed", ""
        self.show(status)
        outcome.proceed = status in PROCEED or (entry.observe_only and status != "cancelled")
        outcome.message, outcome.done = message, True

    def _entry(self, status: str, receipt: Receipt | None, facts: dict[str, Any]) -> Entry:
        now = self.clock.now()
        return Entry(
            event=self.kind,
            status=status,
            time=iso(now),
            clock_set=now.clock_set,
            caller=self.caller.name,
            clerk=self.request.clerk,
            reference=self.request.reference,
            subject_key=self.store.key(self.name).hex() if self.name else "",
            session=self.outcome.id,
            source=self.source,
            retries=self.retries,
            model=self.verifier.model.id,
            observe_only=self.policy.observe_only and self.kind == "verify",
            receipt_sha256=receipt.sha256 if receipt else "",
            **facts,
        )

    def _insist_on_pressure(self, signature: Signature) -> None:
        """A pad cannot help lacking pressure, but a caller could leave it out on purpose."""
        if self.source == "posted" and signature.pressure is None:
            raise Retry(
                "the references have pen pressure, and this has none", code="pressure-required"
            )


class Verification(Session):
    kind = "verify"
    request: Verify
    _stored: bytes | None = None

    def open(self) -> None:
        self._load()

    def _load(self) -> tuple[Subject, Template]:
        """Read again before deciding: another till may have changed the subject meanwhile."""
        subject = self.store.subject(self.name)
        if subject is None or subject.template is None:
            raise EdgeError(_not_enrolled(subject, self.policy), code="not-enrolled")
        if wait_s := self.policy.wait_s(subject, self.clock.now()):
            self.outcome.wait_s = wait_s
            raise EdgeError(
                f"{subject.failures} failures in a row; try again in {wait_s} s", code="locked"
            )
        if self.template is None or subject.template != self._stored:
            self._stored, self.template = subject.template, Template.from_bytes(subject.template)
            self._outlines = tuple(map(copies.outline, self.template.references))
        return subject, self.template

    def take(self, signature: Signature, attempt: Attempt | None = None) -> None:
        streamed_against = self.template
        subject, template = self._load()
        if template.has_pressure:
            self._insist_on_pressure(signature)
        if attempt is not None and template is streamed_against:
            decision = attempt.finish()
        else:
            decision = self.verifier.verify(template, signature)
        probe = Reference.of(signature)
        facts: dict[str, Any] = {
            "receipt": receipt_of(signature, self.request.receipt),
            "score": float(decision.score),
            "threshold": float(decision.threshold),
        }
        if copies.is_copy(probe, self._outlines + subject.recent):
            self._reject(
                subject, "it is a copy of an earlier signature", reasons=("copy",), **facts
            )
        elif not decision.accepted:
            self._reject(
                self._donated(subject, probe, decision), "", reasons=decision.reasons, **facts
            )
        else:
            updated = self._updated(template, signature, decision)
            subject = replace(
                self._donated(subject, probe, decision),
                template=updated or subject.template,
                recent=(*subject.recent, copies.outline(probe))[-self.policy.remembered_accepts :],
                failures=0,
                last_failure=None,
                last_seen=self.clock.now(),
            )
            self.end("accepted", save=subject, template_updated=bool(updated), **facts)

    def _reject(self, subject: Subject, message: str, **facts: Any) -> None:
        if not self.policy.observe_only:
            now = self.clock.now()
            facts["save"] = replace(subject, failures=subject.failures + 1, last_failure=now)
        elif subject.donation:
            facts["save"] = subject
        self.end("rejected", message, **facts)
        if self.outcome.status == "rejected":
            self.outcome.wait_s = self.policy.wait_s(facts["save"], now)

    def _donated(self, subject: Subject, probe: Reference, decision: Decision) -> Subject:
        if subject.donation is None:
            return subject
        sample = Sample(
            signature=probe.to_bytes(),
            time=iso(self.clock.now()),
            accepted=bool(decision.accepted),
            score=float(decision.score),
            threshold=float(decision.threshold),
            model=self.verifier.model.id,
            operating_point=self.policy.operating_point,
        )
        return with_sample(subject, sample)

    def _updated(
        self, template: Template, signature: Signature, decision: Decision
    ) -> bytes | None:
        if not self.policy.template_update:
            return None
        updated = self.verifier.update(template, signature, decision)
        return None if updated is None else updated.to_bytes()


class Enrolment(Session):
    """A template in force stays so until its replacement is complete."""

    kind = "enroll"
    request: Enroll

    def open(self) -> None:
        subject = self._load()
        self._earlier = subject.gathered if subject else ()
        self._signatures = [Reference.from_bytes(kept).signature() for kept in self._earlier]
        self._from_earlier = len(self._earlier)
        self._goal = max(self.policy.references, len(self._earlier) + 1)
        self._stop_at = min(len(self._earlier) + (self.request.count or MAX_REFERENCES), self._goal)
        self.outcome.collected, self.outcome.needed = len(self._signatures), self._goal

    def references(self) -> Sequence[Reference]:
        return [Reference.of(signature) for signature in self._signatures]

    def _load(self) -> Subject | None:
        try:
            subject = self.store.subject(self.name)
        except Damaged:
            if self.request.replace is None:
                raise
            return None
        if subject and subject.template and self.request.replace is None:
            raise EdgeError(
                "the subject is enrolled; to enrol again, give a supervisor and a reason",
                code="already-enrolled",
            )
        return subject

    def take(self, signature: Signature, attempt: Attempt | None = None) -> None:
        self._add(signature)
        if len(self._signatures) < self._stop_at:
            self.show("waiting")
            return
        try:
            self._conclude()
        except Retry as retry:
            self._drop(len(self._signatures) - 1 if retry.index is None else retry.index)
            raise

    def take_all(self, signatures: Sequence[Signature]) -> None:
        for number, signature in enumerate(signatures, 1):
            try:
                self._add(signature)
            except Retry as retry:
                raise Retry(f"signature {number}: {retry}", code=retry.code) from None
        try:
            self._conclude()
        except Retry as retry:
            if retry.index is None:
                raise
            if retry.index >= self._from_earlier:
                number = retry.index - self._from_earlier + 1
                why = f"signature {number} is not like the others; replace it"
                raise Retry(why, code=retry.code) from None
            self._drop(retry.index)  # the odd one is from an earlier visit: keep today's
            self.take_all([])

    def fail(self, error: EdgeError) -> None:
        if error.code in ("too-simple", "inconsistent", "copy"):
            self.end("cannot-enroll", str(error), reasons=(error.code,))
        else:
            super().fail(error)

    def _add(self, signature: Signature) -> None:
        if len(self._signatures) == MAX_REFERENCES:
            raise BadInput(f"with those gathered earlier, that is over {MAX_REFERENCES} signatures")
        if self._signatures and all(s.pressure is not None for s in self._signatures):
            self._insist_on_pressure(signature)
        if too_simple(reference := Reference.of(signature)):
            raise Retry("it is too simple to protect anyone; sign the full name", code="too-simple")
        outlines = [copies.outline(other) for other in self.references()]
        if copies.is_copy(reference, outlines):
            raise Retry("it is a copy of another; each must be signed afresh", code="copy")
        self._signatures.append(signature)
        self.outcome.collected = len(self._signatures)

    def _drop(self, index: int) -> None:
        del self._signatures[index]
        self._from_earlier -= index < self._from_earlier
        self.outcome.collected = len(self._signatures)

    def _conclude(self) -> None:
        known, now, request = self._load(), self.clock.now(), self.request
        if (known.gathered if known else ()) != self._earlier:
            raise EdgeError("another enrolment of this subject came first", code="cancelled")
        consent = Consent(request.consent, request.clerk, iso(now), now.clock_set)
        subject = known or Subject(name=self.name, consent=consent, last_seen=now)
        subject = replace(subject, consent=consent, last_seen=now)
        facts = {"consent_version": consent.version}
        if request.replace:
            facts |= {"supervisor": request.replace.supervisor, "note": request.replace.reason}
        if len(self._signatures) < self._goal:
            status, message = (
                "partly-enrolled",
                f"{len(self._signatures)} of {self._goal} signatures",
            )
            gathered = tuple(Reference.of(s).to_bytes() for s in self._signatures)
            subject = replace(subject, gathered=gathered)
        else:
            status, message = "enrolled", ""
            subject = replace(
                subject,
                template=self.verifier.enroll(self._signatures).to_bytes(),
                enrolled_at=iso(now),
                gathered=(),
                donation=None,  # it may be another hand now, and must be asked again
                failures=0,
                last_failure=None,
            )
        self.end(status, message, save=subject, receipt=None, **facts)


class Capturing(Session):
    kind = "capture"
    request: Capture

    def take(self, signature: Signature, attempt: Attempt | None = None) -> None:
        self.end("captured", receipt=receipt_of(signature, self.request.receipt))


class Overriding(Session):
    """It takes no signature and leaves the subject as it is, so it can never feed a template."""

    kind = "override"
    request: Override

    def open(self) -> None:
        approval = self.request.approval
        self.end("overridden", supervisor=approval.supervisor, note=approval.reason)


SESSIONS: dict[type, type[Session]] = {
    Verify: Verification,
    Enroll: Enrolment,
    Capture: Capturing,
    Override: Overriding,
}


def _not_enrolled(subject: Subject | None, policy: Policy) -> str:
    if subject is None:
        return "nobody is enrolled under this name"
    return f"the enrolment has {len(subject.gathered)} of {policy.references} signatures"
