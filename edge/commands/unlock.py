"""`edge-verify unlock SUBJECT --supervisor NAME --reason TEXT`"""

import argparse

from edge.commands import _shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="SUBJECT")
    _shared.add_approval(parser, required=True)
    _shared.add_common(parser)


def run(args: argparse.Namespace) -> int:
    from edge.terminal import people
    from edge.terminal.control import connect

    with connect(args.state) as door:
        standing = door.call(people.unlock, args.subject, _shared.approval(args))
    return _shared.say(args, standing, f"{standing.subject}: unlocked")
