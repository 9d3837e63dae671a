import pytest
from click.testing import CliRunner

from spkver.cli.main import spkver as spkver_group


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
