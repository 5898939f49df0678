"""Print the scores of synthetic signatures, which the first run writes into the folder named."""

import sys
from pathlib import Path

from edge import Verifier, read_signature
from edge.formats import write_signature
from tests.edge.matcher.people import forgery, genuine

folder, verifier = Path(sys.argv[1]), Verifier()
folder.mkdir(exist_ok=True)
for signer in range(10):
    paths = [folder / f"{signer}-{n}.csv" for n in range(15)]
    for n, path in enumerate(paths):
        if not path.exists():
            write_signature(path, (genuine if n < 10 else forgery)(n, signer))
    signatures = list(map(read_signature, paths))
    template = verifier.enroll(signatures[:5], check=False)
    for probe in signatures[5:]:
        for variant in (probe, probe.without_pressure()):
            print(f"{verifier.verify(template, variant).score:.10f}")
