"""Verify one customer, with Python's standard library. Exits 0 if the sale may go ahead.

    EDGE_URL=http://127.0.0.1:8470 EDGE_TOKEN=... python examples/till.py SUBJECT REFERENCE

Over TLS, also set SSL_CERT_FILE to edge-verify-ca.crt.
"""

import base64
import json
import os
import sys
import uuid
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(path: str, body: object = None, key: str = "") -> Any:
    headers = {"Authorization": f"Bearer {os.environ['EDGE_TOKEN']}", "Idempotency-Key": key}
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(os.environ["EDGE_URL"] + path, data, headers), timeout=40) as answer:
            return json.load(answer)
    except HTTPError as refusal:
        return {"done": True, "proceed": False, **json.load(refusal)}


def verify(subject: str, reference: str) -> Any:
    # With the same key, sending this again after a network error is safe.
    request = {"subject": subject, "reference": reference, "receipt": "png"}
    outcome = call("/v1/verify", request, key=str(uuid.uuid4()))
    while not outcome["done"]:
        outcome = call(f"/v1/sessions/{outcome['id']}?wait=30")
    return outcome


if __name__ == "__main__":
    outcome = verify(*sys.argv[1:3])
    print(f"{outcome['status']}: {outcome['advice'] or outcome['message']}")
    if receipt := outcome.get("receipt"):
        Path("receipt.png").write_bytes(base64.b64decode(receipt["data"]))
    sys.exit(0 if outcome["proceed"] else 1)
