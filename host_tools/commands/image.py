"""`host-train image`: signatures that are scans or photos."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from edge.commands import add_json, print_json
from edge.errors import BadInput
from host_tools.commands import options

if TYPE_CHECKING:
    from host_tools.image.model import ImageModel

SHIPPED = "shipped"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for action, add, summary in (
        (_verify, _add_verify, "compare a picture with genuine ones; exit 0 accept, 1 reject"),
        (_stages, _add_stages, "show each stage of the preparation of a picture"),
        (_evaluate, _add_evaluate, "measure how often an image model is wrong on a corpus"),
        (_train, _add_train, "fit an image model to a corpus"),
    ):
        command = actions.add_parser(action.__name__[1:], help=summary, description=summary)
        command.set_defaults(action=action)
        add(command)


def run(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("probe", metavar="PROBE", help="the signature in question")
    parser.add_argument(
        "references", nargs="+", metavar="REFERENCE", help="genuine signatures; five is good"
    )
    _add_model(parser)
    options.add_report(parser)


def _add_stages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pictures", nargs="+", metavar="PICTURE")
    parser.add_argument("--report", required=True, metavar="FILE", help="the HTML file to write")
    add_json(parser)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    _add_corpus(parser)
    _add_model(parser)
    parser.add_argument(
        "--protocol",
        choices=["first5", "svc2004", "paper"],
        default="first5",
        help="enrol each writer's first signatures (default), or ten draws from the first ten,"
        " or train one LSVM a writer on forgeries too, as Chen's paper does",
    )
    for flag, least, most, default, what in (
        ("--references", 1, 30, 5, "signatures enrolled (5)"),
        ("--random", 0, 10**6, 100, "the most random forgeries tried against a writer (100)"),
        ("--folds", 2, 1000, None, "refit N times, on other writers than those scored"),
        ("--splits", 1, 1000, 10, "random splits in the paper's protocol (10)"),
    ):
        number = options.whole(least, most)
        parser.add_argument(flag, type=number, default=default, metavar="N", help=what)
    parser.add_argument("--scores", metavar="FILE", help="write every trial as CSV")
    options.add_report(parser)


def _add_train(parser: argparse.ArgumentParser) -> None:
    _add_corpus(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model to write")
    parser.add_argument("--name", help="the model's name (the corpus's)")
    parser.add_argument(
        "--threshold-from", metavar="CORPUS", help="set the threshold on these other writers"
    )
    options.add_limit(parser)
    options.add_report(parser)


def _add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="CORPUS", help="a folder, a zip or a CSV manifest; pen data is drawn"
    )
    parser.add_argument(
        "--skip-unreadable", action="store_true", help="name unreadable files and go on"
    )
    options.add_seed(parser)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default=SHIPPED, metavar="FILE", help="an image model (the shipped one)"
    )


def _model(args: argparse.Namespace) -> "ImageModel":
    from host_tools.image.model import ImageModel

    return ImageModel.shipped() if args.model == SHIPPED else ImageModel.load(args.model)


def _verify(args: argparse.Namespace) -> int:
    from host_tools.image.scans import read_scan

    paths = [args.probe, *args.references]
    options.check_outputs([args.report], [*paths, args.model])
    model = _model(args)
    probe, *references = (read_scan(path).strokes for path in paths)
    decision = model.verify(model.enroll(references), probe)
    if args.report:
        from host_tools.image.reports import stages_report

        stages_report(f"Verification of {args.probe}", str(decision), paths).write(args.report)
    if args.json:
        print_json({"status": decision.status, **vars(decision), "model": model.id})
    else:
        print(decision)
    return 0 if decision.accepted else 1


def _stages(args: argparse.Namespace) -> int:
    from host_tools.image.reports import stages_report

    options.check_outputs([args.report], args.pictures)
    conclusion = "The last stage of each picture should show the whole signature and nothing else."
    report = stages_report("Stages of the preparation", conclusion, args.pictures)
    return options.deliver(args, report, {"report": args.report})


def _evaluate(args: argparse.Namespace) -> int:
    from host_tools.cards import cautions, describe
    from host_tools.image import fitting, per_writer, reports
    from host_tools.image.scans import read_scans
    from host_tools.protocols import plan, writer_folds

    if args.protocol == "paper" and (args.scores or args.folds):
        raise BadInput("--protocol paper has no common score, so it takes no --scores or --folds")
    options.check_outputs([args.report, args.scores], [args.corpus, args.model])
    model = _model(args)
    corpus = read_scans(args.corpus, skip_unreadable=args.skip_unreadable)
    title = f"Image evaluation on {corpus.name}"
    if args.protocol == "paper":
        study = per_writer.study(corpus, model, splits=args.splits, seed=args.seed)
        return options.deliver(args, reports.study_report(title, study), study)
    folds = writer_folds(corpus.writers, args.folds, seed=args.seed) if args.folds else None
    sizes = {"references": args.references, "random_probes": args.random}
    trials = plan(corpus, args.protocol, **sizes, folds=folds, seed=args.seed)
    name = f"refitted in {args.folds} folds" if folds else args.model
    if folds:
        scores = fitting.cross_validate(corpus, trials.enrolments, folds, seed=args.seed)
    else:
        scores = fitting.score(model, corpus, trials.enrolments)
    if args.scores:
        scores.write_csv(args.scores)
    notes = [*cautions(corpus), *corpus.notes, *trials.notes]
    notes += fitting.inconsistent(model, corpus, trials.enrolments)
    seen = f"The model was fitted on {model.card.data}; its card's figures are from"
    seen += f" {model.card.protocol}. Figures on any of those writers flatter it."
    notes.append("Each fold decides at the LSVM's own boundary, a score of 0." if folds else seen)
    method = f"{describe(corpus)}. Protocol {args.protocol}, {args.references} references."
    report, results = reports.errors_report(title, {name: scores}, [method, *notes], args.seed)
    summary = {"corpus": describe(corpus), "protocol": args.protocol, "references": args.references}
    return options.deliver(args, report, {**summary, "results": results, "notes": notes})


def _train(args: argparse.Namespace) -> int:
    from edge.files import write_atomically
    from host_tools.image import reports
    from host_tools.image.scans import read_scans
    from host_tools.image.training import train

    paths = [path for path in (args.corpus, args.threshold_from) if path]
    options.check_outputs([args.output, args.report], paths)
    corpus, *other = (read_scans(path, skip_unreadable=args.skip_unreadable) for path in paths)
    training = train(
        corpus,
        name=args.name or Path(corpus.name).stem,
        threshold_from=other[0] if other else None,
        limits=tuple(args.limit),
        seed=args.seed,
    )
    model, card = training.model, training.model.card
    write_atomically(args.output, model.to_bytes())
    scores = {"new": training.scores, SHIPPED: training.shipped}
    notes = [*card.limits, *(note for it in (corpus, *other) for note in it.notes)]
    method = f"Wrote {args.output}. Data: {card.data}. Protocol: {card.protocol}."
    title = f"Image model {model.name}"
    report, results = reports.errors_report(title, scores, [method, *notes], args.seed)
    result = {"model": args.output, "card": card, "results": results, "notes": notes}
    return options.deliver(args, report, result)
