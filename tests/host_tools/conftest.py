import json

import pytest

from host_tools.cli import main


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """A corpus with enough writers to train on. Do not change it."""
    folder = tmp_path_factory.mktemp("corpora") / "synthetic"
    assert main(["synth", str(folder), "--writers", "25", "--genuine", "12", "--forged", "6"]) == 0
    return folder


@pytest.fixture
def host_train(capsys):
    """Runs a command with --json, checks its exit status and returns what it printed."""

    def run(*words, status=0):
        capsys.readouterr()
        exit_status = main([*map(str, words), "--json"])
        printed = capsys.readouterr()
        assert exit_status == status, printed.err
        return json.loads(printed.out)

    return run


@pytest.fixture
def few_writers(synthetic, tmp_path):
    """Makes a corpus of the first writers of `synthetic`, with or without their forgeries."""

    def make(count, kinds=("genuine", "forged")):
        folder = tmp_path / "few"
        for writer in sorted(synthetic.iterdir())[:count]:
            for file in (file for kind in kinds for file in (writer / kind).iterdir()):
                copy = folder / file.relative_to(synthetic)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(file.read_bytes())
        return folder

    return make
