import shutil
import signal

import numpy as np
import pytest
from click.testing import CliRunner

from spkver.cli.main import spkver as spkver_group
from tests.support import run

# A shell's background job ignores Ctrl-C, and so would every process that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def spkver(tmp_path, monkeypatch):
    """Runs a stage in a fresh folder. With `fails`, it must end in a clean error that holds that text."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=None, stdin=None):
        result = CliRunner().invoke(spkver_group, [str(word) for word in words], input=stdin, catch_exceptions=False)
        if fails is None:
            assert result.exit_code == 0, result.stderr
        else:
            assert result.exit_code != 0
            assert fails in result.stderr
            assert not list(tmp_path.rglob("*.partial"))
        return result

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    run("spkver", "prepare", "synthetic", "--speakers", 16, folder)
    return folder


@pytest.fixture
def task(corpus, tmp_path):
    """A one-conversation task of the test's own, to edit."""
    return shutil.copytree(corpus / "one_conversation", tmp_path / "task")


@pytest.fixture(scope="session")
def acoustic(corpus, tmp_path_factory):
    """A folder with feats.ark, vad.ark, ubm.mdl and top.ark for the one-conversation task."""
    folder, task = tmp_path_factory.mktemp("acoustic"), corpus / "one_conversation"
    run("spkver", "extract-mfcc", "--vad", "ark:vad.ark", task / "data", "ark:feats.ark", cwd=folder)
    run(
        "spkver", "train-ubm", "--components=32", "--items", task / "background", "ark:feats.ark", "ubm.mdl", cwd=folder
    )
    run("spkver", "select-components", "ubm.mdl", "ark:feats.ark", "ark:top.ark", cwd=folder)
    return folder
