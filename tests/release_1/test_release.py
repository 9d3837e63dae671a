"""What release 1.0.0 stored, or let users copy, must keep working."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, SMALL, assert_same_scores, run, score_table

FILES = Path(__file__).with_name("files")
FRAMES = "--selection ark:top.ark ubm.mdl ark:feats.ark"
LEARN = "--background background --utt2spk utt2spk"
CHAINS = {
    "gmm": [f"score-gmm {FRAMES} adapted.mdl trials new"],
    "umpsk": [f"score-umpsk --enroll enroll --background background {FRAMES} upsk.mdl adapted.mdl trials new"],
    "tupsk": [f"map-psk --vad ark:vad.ark {FRAMES} tupsk.mdl ark:v", "score tupsk-svm.mdl ark:v trials new"],
    "plda": [
        f"map-ivector {FRAMES} extractor.mdl ark:v",
        "project wccn.mdl ark:v ark:w",
        "score-pairs --plda plda.mdl ark:w enroll trials new",
    ],
    "words": ["score words-svm.mdl ark:aligned.ark trials new"],
}


@pytest.fixture
def stored(spkver, tmp_path):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    return spkver


@pytest.mark.parametrize("name", CHAINS)
def test_stored_models_and_archives_score_as_they_did(name, stored):
    for command in CHAINS[name]:
        stored(*command.split())
    assert_same_scores("new", f"{name}.txt", 5e-3)


def test_every_stored_file_opens_whole(stored):
    for path in [*FILES.glob("*.mdl"), *FILES.glob("*.ark")]:
        shown = stored("show", "--first=100", path).stdout
        assert shown.startswith("archive: 24") or "format 1," in shown


def test_a_stored_ubm_takes_features_that_are_extracted_anew(stored, task):
    stored("extract-mfcc", "--num-ceps=6", "--items", task / "background", task / "data", "ark:new.ark")
    assert "frames of 32 items" in stored("select-components", "ubm.mdl", "ark:new.ark", "ark:top.ark").stderr


def test_a_copy_of_its_recipes_runs(task, tmp_path):
    archive = subprocess.run(["git", "archive", "6c149e7", "recipes", "conf"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the repository's history is not here")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path, check=True)
    systems = ["gmm+upsk", "word1-pca9-align0.3-snorm", "prosody"]
    run("bash", "recipes/one_conversation/run.sh", *SMALL, "--systems", ",".join(systems), task, "exp", cwd=tmp_path)
    assert {len(score_table(tmp_path / f"exp/scores/{name}.txt")) for name in systems} == {1483}
