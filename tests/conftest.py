import os
from pathlib import Path

import pytest
from hypothesis import settings

# The tests already fill every core, and BLAS threads that wait for one slow them severalfold.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real signatures, which are not part of the project."""
    if not (folder := os.environ.get("SIGNATURE_CORPORA")):
        pytest.skip("set SIGNATURE_CORPORA to test on real signatures")
    return Path(folder)
