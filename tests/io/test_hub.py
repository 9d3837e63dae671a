import os
import sys
from pathlib import Path

import pytest

from spkver.errors import InputError
from spkver.io.hub import fetch_network
from tests.support import ENVIRONMENT, run, write

OLD, NEW = "1" * 40, "2" * 40
FETCH = "import sys; from spkver.io.hub import fetch_network; print(*map(fetch_network, sys.argv[1:]), sep='\\n')"


def test_a_path_is_itself():
    assert fetch_network("models/a@b.onnx") == Path("models/a@b.onnx")


@pytest.mark.parametrize("address", ["", "owner/repo", "owner/repo/", "o/r/file@", "o/r@v1/file", "o/r/../file"])
def test_a_malformed_address_is_explained(address):
    with pytest.raises(InputError, match="hf:OWNER/REPOSITORY/FILE"):
        fetch_network(f"hf:{address}")


def test_revisions_come_from_the_cache_without_a_connection(tmp_path):
    repository = tmp_path / "cache/models--owner--voices"
    files = [str(write(repository / "snapshots" / commit / "onnx/net.onnx", commit)) for commit in (OLD, NEW)]
    write(repository / "refs/main", NEW)
    offline = {**ENVIRONMENT, "HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    model = "hf:owner/voices/onnx/net.onnx"
    assert run(sys.executable, "-c", FETCH, f"{model}@{OLD}", model, env=offline).stdout.splitlines() == files
    write(tmp_path / "data/wav.scp", "a a.wav\n")
    stage = ("spkver", "extract-embedding", "--network", f"{model}@v2", "data", "ark:out.ark")
    run(*stage, cwd=tmp_path, env=offline, fails=f"{model}@v2: could not be fetched")


@pytest.mark.skipif(not os.environ.get("SPKVER_TEST_DOWNLOADS"), reason="set SPKVER_TEST_DOWNLOADS=1 to use the hub")
def test_a_text_network_is_downloaded_and_refused(spkver):
    write("data/wav.scp", "a a.wav\n")
    model = "hf:Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx"
    spkver("extract-embedding", "--network", model, "data", "ark:out.ark", fails="it takes 'input_ids'")
