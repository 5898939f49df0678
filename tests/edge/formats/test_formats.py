import json
import random
import re
import struct
from contextlib import suppress

import numpy as np
import pytest

from edge import BadInput, Retry, Signature, read_signature
from edge.formats import iso, parse_signature, to_csv, to_iso, to_points, to_svg
from edge.formats.table import parse_table
from firmware_bridge.synthetic import Signer

SIGNATURE = Signature.from_samples(Signer(4).genuine(0))
INK = np.flatnonzero(SIGNATURE.down)
STROKES = np.split(INK, np.flatnonzero(np.diff(INK) > 1) + 1)
T, X, Y, P = SIGNATURE.t_ms, SIGNATURE.x * 100, SIGNATURE.y * 100, SIGNATURE.pressure
CSV = to_csv(SIGNATURE).decode()


def svc(task):
    rows = [
        f"{X[i]:.0f} {Y[i]:.0f} {T[i] + 9000:.0f} {int(i != stroke[0])}"
        + f" 1500 700 {P[i] * 1023:.0f}" * (task == 2)
        for stroke in STROKES
        for i in stroke
    ]
    return "\r\n".join([str(len(rows)), *rows, ""])


def hwr(rest=""):
    return "".join(f"{x:.0f} {y:.0f} {p * 1023:.0f}{rest}\n" for x, y, p in np.c_[X, Y, P])


def iso_2014():
    rows = [(round(x) + 32768, round(y) + 32768, round(t), d) for x, y, t, d in np.c_[X, Y, T, P]]
    body = b"\xff" * 9 + b"\1" + bytes(5) + bytes.fromhex("c120 80b480 80b480 80cfa0 00")
    body += len(rows).to_bytes(3) + b"".join(struct.pack(">3H?", *row) for row in rows) + bytes(2)
    return b"SDI\x00020\0" + struct.pack(">IHBI", len(body) + 19, 1, 0, len(body) + 4) + body


BROWSER = [
    {"points": [{"time": 1.7e12 + T[i], "x": X[i], "y": -Y[i], "pressure": P[i]} for i in stroke]}
    for stroke in STROKES
]
MOBISIG = "x,y,timestamp,pressure,fingerarea\n" + "".join(
    f"{X[i]},{-Y[i]},{T[i]},{P[i]},0.1\n" for i in INK
)
FILES = {
    "own.csv": CSV.encode(),
    "excel.csv": ("\ufeffAnn;;\r\n\r\n" + CSV.replace(",", ";").replace(".", ",") + ";;").encode(),
    "typed.csv": CSV.replace(",", " , ").upper().replace("\n", "\n\n").encode(),
    "task1.txt": svc(1).encode(),
    "task2.txt": svc(2).encode(),
    "2011.HWR": hwr().encode(),
    "2009.hwr": (f"NLDCC-001 {len(X)}\n" + hwr(" 1070 520")).encode(),
    "2007.iso": to_iso(SIGNATURE, units_per_mm=1),
    "2014.iso": iso_2014(),
    "browser.json": json.dumps(BROWSER).encode(),
    "mobisig.csv": MOBISIG.encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_signature(name):
    got = parse_signature(FILES[name], name, rate_hz=100)
    ink = got[got.down]
    assert np.count_nonzero(np.diff(np.flatnonzero(got.down)) > 1) == len(STROKES) - 1
    assert ink.t_ms - ink.t_ms[0] == pytest.approx(T[INK])
    for axis, written in ((ink.x, X[INK]), (ink.y, Y[INK])):
        expected = (written - written[0]) / np.ptp(X[INK])
        assert (axis - axis[0]) / np.ptp(ink.x) == pytest.approx(expected, abs=1e-3)
    if name in ("task1.txt", "2014.iso"):
        assert got.pressure is None
    else:
        assert ink.pressure == pytest.approx(P[INK], abs=2e-3)
    assert got.timed != name.lower().endswith(".hwr")
    if name.endswith(".iso"):
        assert np.ptp(ink.x) == pytest.approx(np.ptp(X[INK]) / 100, rel=1e-3)


def test_real_iso_capture():
    """The first 47 bytes of a record from iankits/ISO19794-Signature-Parsing."""
    start = bytes.fromhex(
        "53444900 20313000 C0C0 80EB89 80EB89 84BC80 6000000200 0000 000089"
        "82BB81390000 82BB81390001 82B98136000B"
    )
    with pytest.raises(BadInput, match="cut off"):
        parse_signature(start, "start")
    record = iso.read_record(start.ljust(851, b"\0"))
    scales = {name: channel.scale for name, channel in record.channels.items()}
    assert scales == {"X": 11812, "Y": 11812, "DT": 200, "F": None}
    rows = np.column_stack(list(record.columns.values())).tolist()
    assert (len(rows), rows[:3]) == (137, [[699, 313, 0], [699, 313, 1], [697, 310, 11]])


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ("", "empty"),
        ("t_ms,x,y\n", "no ink"),
        ("t_ms,x,y\n0,1,2\n", "too little ink"),
        ("t_ms,x,y\n0,1,2\n10,nan,2\n", "line 3: x 'nan' is not a number"),
        ("t_ms;x;y\n0;1.234;2\n", "could be 1.234 or 1234"),
        ("t_ms,x,y\n0,1,5,2,5\n", "line 2: 5 values"),
        ("x,y\n1,2\n", "declare the sample rate"),
        (CSV[:-8], "needs a number"),
        (CSV + CSV, "time runs backwards"),
        (svc(2)[:2000], "cut off"),
        ('[{"points": [{"x": 1}]}]', "signature_pad"),
        ("<svg", "picture"),
        ("Dear Sir", "expected the header"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files_are_named_with_their_fault(data, complaint):
    with pytest.raises((BadInput, Retry), match=f"^bad.*{re.escape(complaint)}"):
        parse_signature(data.encode(), "bad")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_mangled_files_are_read_soundly_or_refused(name):
    rng = random.Random(name)
    for _ in range(150):
        with suppress(BadInput, Retry):
            got = parse_signature(mangle(FILES[name], rng), name)
            assert np.isfinite([got.t_ms, got.x, got.y]).all()
            assert (np.diff(got.t_ms) >= 0).all()


def mangle(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(min(rng.choice([60, len(data)]), len(data)) + 1)
        insert = rng.choice([b"", b"\n", b"\r", b'"', b",", b"1e999", b"-", rng.randbytes(1)])
        data[at : at + rng.choice([0, 1, 1, 1, 9, 10**6])] = insert
    return bytes(data)


def test_counts_may_group_thousands():
    table = parse_table(b'Results\n\n,good,bad\nXY,"1,234",5\n', "counts")
    assert (table.header, table.rows[0].line) == (["", "good", "bad"], 4)
    assert table.numbers([1, 2], whole=True).tolist() == [[1234, 5]]


def test_pictures_have_every_stroke():
    points = np.frombuffer(to_points(SIGNATURE), "<u2").reshape(-1, 2)
    assert to_svg(SIGNATURE).count(b"M") == (points[:, 0] == 0xFFFF).sum() == len(STROKES)


def test_every_real_file_reads(corpora):
    files = [p for p in corpora.rglob("*") if re.search(r"\d\.(hwr|txt)$", p.name.lower())]
    assert len(files) > 1000
    assert all(read_signature(path).pressure.max() <= 1 for path in files)
