import pytest

from firmware_bridge import discovery


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """An empty /sys and /dev, so that no test finds the real machine's devices."""
    root = tmp_path / "machine"
    (root / "dev").mkdir(parents=True)
    monkeypatch.setattr(discovery, "ROOT", root)
    return root
