"""Scoring a corpus with a writer-independent model, and fitting one to a corpus."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from edge.errors import BadInput
from host_tools import lsvm
from host_tools.corpus import Corpus
from host_tools.image.matching import EVIDENCE, Template
from host_tools.image.model import ImageModel, Packed, Plane
from host_tools.image.scans import Scan
from host_tools.image.vocabulary import Vocabulary
from host_tools.metrics import Floats, threshold_at
from host_tools.parallel import each
from host_tools.protocols import Enrolment, Kind, plan
from host_tools.scores import Scores, Trials

POINT = "balanced"  # the one operating point of an image model
REFERENCES = 5
MIN_WRITERS = 8
NU = 0.1


def score(model: ImageModel, corpus: Corpus[Scan], enrolments: Sequence[Enrolment]) -> Scores:
    def against(enrolment: Enrolment) -> list[float]:
        template = _enrol(model, corpus, enrolment)
        return [model.verify(template, corpus.items[i].strokes).score for i in enrolment.probes]

    values = np.concatenate(each(against, enrolments, "Scoring"))
    return Scores.at(Trials.of(corpus, enrolments), values, {POINT: model.threshold})


def inconsistent(
    model: ImageModel, corpus: Corpus[Scan], enrolments: Sequence[Enrolment]
) -> list[str]:
    """What `score` lets pass and `verify` would not."""
    agree = each(lambda it: _enrol(model, corpus, it).consistent, enrolments)
    names = dict.fromkeys(it.writer for it, ok in zip(enrolments, agree, strict=True) if not ok)
    note = "Scored with the rest, though `verify` would refuse their references as inconsistent"
    return [f"{note}: {', '.join(names)}"] if names else []


def fit(corpus: Corpus[Scan], writers: set[str], *, seed: int = 0) -> ImageModel:
    """A model of these writers alone, with its threshold where the LSVM puts it."""
    enrolments = [it for it in plan(corpus, random_probes=0).enrolments if it.writer in writers]
    if (forged := sum(Kind.SKILLED in it.kinds for it in enrolments)) < MIN_WRITERS:
        raise BadInput(
            f"fitting needs {MIN_WRITERS} writers besides those held out, each with skilled"
            f" forgeries and over {REFERENCES} genuine signatures; {corpus.name} leaves {forged}."
            " Keep the shipped model"
        )

    def learn(some: list[Enrolment]) -> Vocabulary:
        known = [corpus.items[i].strokes for it in some for i in corpus.writers[it.writer].genuine]
        return Vocabulary.learn(known, seed=seed)

    def evidence(index: int) -> Floats:
        return _evidence(corpus, enrolments[index], halves[1 - index % 2])

    # A writer's strokes would look common to a vocabulary that had learned from them.
    halves = learn(enrolments[0::2]), learn(enrolments[1::2])
    rows = np.hstack(each(evidence, range(len(enrolments)), "Fitting"))
    planes = _planes(rows, Trials.of(corpus, enrolments).kind == Kind.GENUINE)
    vocabulary = Packed.of(learn(enrolments))
    return ImageModel(name=corpus.name, threshold=0.0, planes=planes, vocabulary=vocabulary)


def cross_validate(
    corpus: Corpus[Scan], enrolments: Sequence[Enrolment], folds: dict[str, int], *, seed: int = 0
) -> Scores:
    """Each writer scored by a model that was fitted on the other folds."""
    tested: list[Enrolment] = []
    values = []
    for fold in sorted({folds[it.writer] for it in enrolments}):
        model = fit(corpus, {name for name in folds if folds[name] != fold}, seed=seed)
        held_out = [it for it in enrolments if folds[it.writer] == fold]
        tested += held_out
        values.append(score(model, corpus, held_out).score)
    # Back in the order of `enrolments`, so that these trials pair with another model's.
    position = {id(it): index for index, it in enumerate(enrolments)}
    owner = np.repeat([position[id(it)] for it in tested], [len(it.probes) for it in tested])
    ordered = np.concatenate(values)[np.argsort(owner, kind="stable")]
    return Scores.at(Trials.of(corpus, enrolments), ordered, {POINT: 0.0})


def _enrol(model: ImageModel, corpus: Corpus[Scan], enrolment: Enrolment) -> Template:
    return model.enroll([corpus.items[i].strokes for i in enrolment.references], check=False)


def _evidence(corpus: Corpus[Scan], enrolment: Enrolment, known: Vocabulary) -> Floats:
    """By number of references, probe, and name in `EVIDENCE`."""
    references = [corpus.items[i].strokes for i in enrolment.references]
    templates = (Template(references[:count], known) for count in range(1, REFERENCES + 1))
    probes = [corpus.items[i].strokes for i in enrolment.probes]
    return np.array([[template.evidence(probe) for probe in probes] for template in templates])


def _planes(evidence: Floats, genuine: np.ndarray) -> tuple[Plane, ...]:
    """One LSVM for each number of references.

    All accept the same share of these forgeries: too few references should cost the signer a
    retry, not help the forger.
    """
    say = lsvm.balanced_weights(genuine)
    planes = []
    for rows in evidence:
        fitted = lsvm.fit_linear(rows, genuine, nu=NU, weights=say, standardise=True)
        planes.append(Plane(dict(zip(EVIDENCE, fitted.weights.tolist(), strict=True)), fitted.bias))
    far = np.mean(planes[-1].score(evidence[-1, ~genuine]) >= 0)
    for index, (plane, rows) in enumerate(zip(planes[:-1], evidence, strict=False)):
        shift = max(threshold_at(impostor=plane.score(rows[~genuine]), far=float(far)), 0)
        planes[index] = replace(plane, bias=plane.bias - shift)
    return tuple(planes)
