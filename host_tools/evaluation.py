"""Several models on the same trials of one corpus."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from edge.matcher import Model
from edge.signature import Signature
from host_tools.cards import cautions, describe, fitted_on
from host_tools.corpus import Corpus
from host_tools.figures import Estimate, Figures, difference, measure
from host_tools.fitting import MIN_WRITERS
from host_tools.matching import Matching, Refusal
from host_tools.protocols import RANDOM_PROBES, Kind, plan, writer_folds
from host_tools.scores import Scores
from host_tools.trainer import Trainer


class Result(msgspec.Struct, frozen=True):
    """The differences are this model's global EER less the first model's, in points."""

    model: str
    id: str
    figures: Figures
    failures_to_enrol: list[Refusal]
    skilled_difference: Estimate | None
    random_difference: Estimate | None


class Summary(msgspec.Struct, frozen=True):
    corpus: str
    protocol: str
    references: int
    folds: int | None
    seed: int
    templates: int
    trials_with_pressure: int
    results: list[Result]
    cautions: list[str]  # why the figures may not be taken at face value
    notes: list[str]


@dataclass(frozen=True)
class Evaluation:
    summary: Summary
    scores: dict[str, Scores]
    matching: Matching


def evaluate(
    corpus: Corpus[Signature],
    models: Mapping[str, Model],
    *,
    protocol: str = "first5",
    references: int = 5,
    random_probes: int = RANDOM_PROBES,
    folds: int | None = None,
    seed: int = 0,
) -> Evaluation:
    """With `folds`, each model lends only its views; weights and thresholds are fitted afresh."""
    fold_of = writer_folds(corpus.writers, folds, seed=seed) if folds else None
    trials = plan(
        corpus,
        protocol,
        references=references,
        random_probes=random_probes,
        folds=fold_of,
        seed=seed,
    )
    matching = Matching(corpus, trials.enrolments)
    scores = {
        name: Trainer(model, corpus, seed=seed).cross_validate(matching, fold_of)
        if fold_of
        else matching.scores(model)
        for name, model in models.items()
    }
    results = results_of(models, scores, matching, seed)
    doubts = cautions(corpus) + [
        f"“{name}” was fitted on these same writers, which flatters it; --folds is fairer."
        for name, model in models.items()
        if not folds and fitted_on(model, corpus)
    ]
    notes = [*corpus.notes, *trials.notes, *_provenance(corpus, models, folds)]
    sizes = len(matching.templates), int(matching.pressure.sum())
    summary = Summary(
        describe(corpus), protocol, references, folds, seed, *sizes, results, doubts, notes
    )
    return Evaluation(summary, scores, matching)


def results_of(
    models: Mapping[str, Model], scores: Mapping[str, Scores], matching: Matching, seed: int
) -> list[Result]:
    first = next(iter(scores.values()))
    results = []
    for name, own in scores.items():
        skilled, random = (
            None if own is first else difference(first, own, kind, seed=seed)
            for kind in (Kind.SKILLED, Kind.RANDOM)
        )
        model, figures = models[name], measure(own, seed=seed)
        results.append(Result(name, model.id, figures, matching.refusals(model), skilled, random))
    return results


def _provenance(
    corpus: Corpus[Signature], models: Mapping[str, Model], folds: int | None
) -> list[str]:
    """What the figures have seen of these writers."""
    if not folds:
        return [
            f"{name} was fitted on {model.card.data}. On those writers its figures flatter it;"
            " --folds refits it on others."
            for name, model in models.items()
            if model.card.data and not fitted_on(model, corpus)
        ]
    forged = sum(bool(writer.forged) for writer in corpus.writers.values())
    few = f" With under {MIN_WRITERS} writers to fit on, expect worse than the shipped model."
    return [
        "Each fold's evidence, nu, weights and thresholds were fitted on the other folds' writers;"
        " the views are the model's own." + (few if forged * (1 - 1 / folds) < MIN_WRITERS else "")
    ]
