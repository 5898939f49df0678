"""From files to features."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from edge.errors import Retry
from host_tools.corpus import Corpus, read_corpus
from host_tools.image import features
from host_tools.image.files import Grey, parse_picture, read_picture
from host_tools.image.prepare import prepare
from host_tools.image.strokes import Strokes, describe

PEN_FILES = (".csv", ".txt", ".hwr", ".json", ".iso", ".sdi")


@dataclass(frozen=True, eq=False)
class Scan:
    """All that the classifiers know of one picture."""

    strokes: Strokes
    features: features.Features

    @classmethod
    def of(cls, grey: Grey) -> "Scan":
        prepared = prepare(grey)
        return cls(describe(prepared), features.measure(prepared))


def read_scan(path: str | Path) -> Scan:
    try:
        return Scan.of(read_picture(path))
    except Retry as error:
        raise Retry(f"{path}: {error}", code=error.code) from None


def read_scans(path: str | Path, *, skip_unreadable: bool = False) -> Corpus[Scan]:
    """A corpus of pictures. Pen data in it is drawn as ink."""
    return read_corpus(path, _parse, skip_unreadable=skip_unreadable)


def _parse(data: bytes, name: str) -> Scan:
    if not name.lower().endswith(PEN_FILES):
        return Scan.of(parse_picture(data, name))
    from edge.formats import parse_signature
    from host_tools.image.ink import draw

    return Scan.of(draw(parse_signature(data, name), seed=zlib.crc32(data)))
