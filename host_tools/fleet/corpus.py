"""Signatures given for retraining, as a corpus; and what another model would have made of them.

Nobody has checked who signed. `genuine` holds the references and what a terminal accepted. What it
rejected is as likely a bad day as a forgery, so that goes in `rejected`, which training ignores.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from edge.errors import BadInput, Retry
from edge.files import staged
from edge.formats import read_signature, to_csv
from edge.matcher import Model, Reference, Template, Verifier
from edge.matcher.model import OperatingPoint
from edge.store import Donation
from host_tools.reports import Report

if TYPE_CHECKING:
    from host_tools.fleet.archive import Archive

DECISIONS = "decisions.json"
LISTED = 50


class Decided(Struct, frozen=True):
    file: str  # its name only, so that it may be moved to `genuine` or `forged` after a review
    time: str
    accepted: bool
    score: float
    threshold: float
    model: str
    operating_point: OperatingPoint


class Giver(Struct, frozen=True):
    consent: str  # the wording's version
    references: list[tuple[str, int, bool]]  # file, sequence, kept for good
    decisions: list[Decided]


class Decisions(Struct, frozen=True):
    version: Literal[1]
    writers: dict[str, Giver]


class Preview(Struct):
    signatures: int = 0
    still_accepted: int = 0
    still_rejected: int = 0
    now_rejected: list[str] = []
    now_accepted: list[str] = []


async def export(archive: "Archive", target: Path) -> Decisions:
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise BadInput(f"{target} exists; delete the earlier export, or name a new folder")
    writers: dict[str, Giver] = {}
    with staged(target) as folder:
        folder.mkdir(mode=0o700, parents=True)
        async for subject_id, subject in archive.subjects():
            if writers.pop(writer := subject_id[:16], None):
                shutil.rmtree(folder / writer)
            if subject and subject.donation:
                writers[writer] = _write(folder / writer, subject.donation)
        if not writers:
            raise BadInput("nobody has consented to retraining; see `edge-verify fleet consent`")
        decisions = Decisions(1, writers)
        (folder / DECISIONS).write_bytes(msgspec.json.format(msgspec.json.encode(decisions)))
    return decisions


def _write(folder: Path, donation: Donation) -> Giver:
    def save(kind: str, name: str, reference: Reference) -> str:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        (folder / kind / name).write_bytes(to_csv(reference.signature()))
        return name

    giver = Giver(donation.consent.version, [], [])
    for number, reference in enumerate(Template.from_bytes(donation.template).references, 1):
        name = save("genuine", f"reference-{number:02}.csv", reference)
        giver.references.append((name, reference.sequence, reference.kept))
    for number, sample in enumerate(donation.samples, 1):
        facts = msgspec.structs.asdict(sample)
        kind, signature = "genuine" if sample.accepted else "rejected", facts.pop("signature")
        name = save(kind, f"visit-{number:02}.csv", Reference.from_bytes(signature))
        giver.decisions.append(Decided(file=name, **facts))
    return giver


def preview(corpus: Path, models: Mapping[str, Model]) -> dict[str, Preview]:
    """Replay each writer's visits in order, with template update. Empty for another corpus."""
    if not (corpus / DECISIONS).is_file():
        return {}
    try:
        writers = msgspec.json.decode((corpus / DECISIONS).read_bytes(), type=Decisions).writers
    except ValueError as error:
        raise BadInput(f"{corpus / DECISIONS} is not as it was exported: {error}") from None
    previews = {name: Preview() for name in models}
    for writer, giver in writers.items():
        files = {path.name: path for path in (corpus / writer).glob("*/*.csv")}
        references = [
            Reference.of(read_signature(files[name]), sequence=sequence, kept=kept)
            for name, sequence, kept in giver.references
            if name in files
        ]
        visits = [(d, files[d.file]) for d in giver.decisions if references and d.file in files]
        for name, model in models.items() if visits else ():
            _replay(previews[name], model, Template(references), visits)
    return previews


def _replay(
    tally: Preview, model: Model, template: Template, visits: list[tuple[Decided, Path]]
) -> None:
    verifiers = {point: Verifier(model, point) for point in {d.operating_point for d, _ in visits}}
    for then, path in visits:
        verifier, signature = verifiers[then.operating_point], read_signature(path)
        try:
            decision = verifier.verify(template, signature)
        except Retry:
            accepted = False
        else:
            accepted = decision.accepted
            template = verifier.update(template, signature, decision) or template
        tally.signatures += 1
        tally.still_accepted += then.accepted and accepted
        tally.still_rejected += not then.accepted and not accepted
        if accepted != then.accepted:
            (tally.now_accepted if accepted else tally.now_rejected).append(
                "/".join(path.parts[-3:])
            )


def add_preview(report: Report, previews: Mapping[str, Preview]) -> None:
    """Put it first: error rates say little where the labels are a model's own decisions."""
    usual, report.blocks = report.blocks, []
    changes = [
        f"Of {p.signatures:,} signatures from the counters, {name} would reject"
        f" {len(p.now_rejected):,} that were accepted, and accept {len(p.now_accepted):,} that were"
        " rejected."
        for name, p in previews.items()
    ]
    rates, report.conclusion = report.conclusion, " ".join(changes)
    report.heading("Against what the terminals decided")
    report.paragraph(
        "Each model replayed the visits in order, with template update. Nobody checked who signed,"
        " so a change need not be an error."
    )
    report.table(
        "Signatures from the counters",
        ["Model", "Signatures", "Still accepted", "Now rejected", "Now accepted", "Still rejected"],
        [
            [
                name,
                p.signatures,
                p.still_accepted,
                len(p.now_rejected),
                len(p.now_accepted),
                p.still_rejected,
            ]
            for name, p in previews.items()
        ],
    )
    for name, p in previews.items():
        changed = [[file, "accepted"] for file in p.now_accepted]
        changed += [[file, "rejected"] for file in p.now_rejected]
        if changed:
            caption = f"Decided otherwise by {name} (up to {LISTED}; --json has all)"
            report.table(caption, ["File", "Now"], changed[:LISTED], detail=True)
    report.heading("Error rates, taking the folders as true")
    report.paragraph(rates)
    report.blocks += usual
