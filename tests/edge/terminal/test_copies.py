import re
import zipfile
from collections import defaultdict

import numpy as np
import pytest

from edge.formats import parse_signature, read_signature
from edge.matcher import Reference
from edge.signature import Signature
from edge.terminal import copies
from tests.edge.rig import genuine


def remade(s, *, matrix=((1, 0), (0, 1)), jitter=0.0, jitter_ms=0.0, pace=1.0, rows=slice(None)):
    rng, s = np.random.default_rng(len(s)), s[rows]
    size = max(np.ptp(s.x[s.down]), np.ptp(s.y[s.down]))
    x, y = np.array(matrix) @ (np.array([s.x, s.y]) + rng.normal(0, jitter * size, (2, len(s))))
    t_ms = s.t_ms * pace + rng.uniform(-jitter_ms, jitter_ms, len(s))
    return Signature.from_columns(t_ms, x + 500, y - 70, s.pressure, s.down)


def caught(copy, original):
    return copies.is_copy(Reference.of(copy), [copies.outline(Reference.of(original))])


DISGUISES = {
    "shifted": {},
    "scaled": {"matrix": ((3, 0), (0, 3))},
    "stretched and turned": {"matrix": ((1.1, 0.2), (-0.1, 0.8))},
    "jittered by 0.5 % of its size": {"jitter": 0.005},
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_caught(disguise):
    for n in range(10):
        assert caught(remade(genuine(n), **DISGUISES[disguise]), genuine(n))


def test_fresh_signatures_are_not_copies():
    references = [Reference.of(genuine(n)) for n in range(30)]
    outlines = [copies.outline(reference) for reference in references]
    assert not any(copies.is_copy(r, outlines[:n]) for n, r in enumerate(references))


def test_a_straight_line_is_compared_without_error():
    line = Signature.from_columns(np.arange(9) * 10, np.arange(9), np.zeros(9))
    assert caught(line, line) and not caught(line, genuine(0))


@pytest.fixture(scope="module")
def writers(corpora):
    found = defaultdict(list)
    with zipfile.ZipFile(corpora / "svc2004-task2.zip") as archive:
        for name in archive.namelist():
            if (match := re.search(r"U(\d+)S(\d+)", name)) and int(match[2]) <= 20:
                found["svc", match[1]].append(parse_signature(archive.read(name), name))
    for path in corpora.glob("svc2004-sample/**/USER*.txt"):
        if int(path.stem.split("_")[1]) <= 20:
            found["sample", path.stem.split("_")[0]].append(read_signature(path))
    for path in corpora.glob("sigcomp2011-dutch/genuine/*"):
        found["dutch", path.name.split("_")[0]].append(read_signature(path))
    for path in corpora.glob("sigwicomp2013-japanese/Genuine/*/*"):
        found["japanese", path.parent.name].append(read_signature(path))
    return found


def test_no_real_signature_is_taken_for_a_copy(writers):
    nearest = []
    for signatures in writers.values():
        references = [Reference.of(signature) for signature in signatures]
        outlines = [copies.outline(reference) for reference in references]
        for n, reference in enumerate(references):
            others = outlines[:n] + outlines[n + 1 :]
            assert not copies.is_copy(reference, others)
            nearest.append(np.min(copies.unexplained(reference, others), axis=1))
    print(f"\n{len(nearest)} genuine; nearest, straight and slipped: {np.min(nearest, axis=0)}")
    assert len(nearest) > 1500


def test_copies_of_real_signatures_are_caught(writers):
    signatures = [signature for own in writers.values() for signature in own[::2]]
    harder = {
        "jittered by 1 %": {"jitter": 0.01},
        "times jittered by 2 ms": {"jitter_ms": 2},
        "10 % slower": {"pace": 1.1},
    }
    for name, disguise in (DISGUISES | harder).items():
        share = np.mean([caught(remade(s, **disguise), s) for s in signatures])
        print(f"{name}: {share:.1%} of {len(signatures)} caught")
        assert share >= (1 if name in DISGUISES else 0.9)
