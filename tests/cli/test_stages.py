import ast
import resource
import sys
from functools import partial

import numpy as np
import pytest

from spkver.parts import Part
from spkver.threads import ALLOCATION_VARIABLES, thread_count
from tests.support import ROOT, read_all, run, write


def test_config_files_lose_to_the_command_line_and_name_their_errors(spkver, task):
    write("one", (task / "background").read_text().split()[0])
    write("mfcc.conf", "--num_ceps=10 # fewer\n--use-c0=true\n--delta-order=2\n--items=one\n")
    spkver("extract-mfcc", "--delta-order=0", "--config=mfcc.conf", task / "data", "ark:f.ark")
    assert [matrix.shape[1] for matrix in read_all("ark:f.ark").values()] == [11]
    assert "num_ceps=10" in spkver("show", "f.ark").stdout
    for line, message in (
        ("--dither=1", "has no option --dither"),
        ("--low-freq=nan", "not a finite"),
        ("num-ceps 3", "expected --name=value"),
    ):
        result = spkver(
            "extract-mfcc", "--config", write("bad.conf", f"\n{line}\n"), task / "data", "ark:f.ark", fails=message
        )
        assert "bad.conf:2" in result.stderr


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["extract-mfcc", "--vad=ark:vad.ark", "../task/data", "ark:feats.ark"], "feats.ark"),
        (["extract-mfcc", "--vad=ark:vad.ark", "../task/data", "ark:| cat >feats.ark"], "(TMPDIR moves it)"),
        (["copy", "ark:head -c 2000000 /dev/zero |", "ark:copy.ark"], "(TMPDIR moves it)"),
    ],
)
def test_a_full_disk_names_the_file_that_met_it(words, named, task, tmp_path):
    (out := tmp_path / "out").mkdir()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
    run("spkver", *words, cwd=out, fails=f"{named}: File too large", preexec_fn=limit)
    assert not list(out.iterdir())


def test_parts_are_consecutive_whole_and_balanced(rng):
    for total in (1, 2, 7, 300):
        sizes = rng.integers(0, 100, 200)
        shares = [Part(number, total).of(range(200), sizes) for number in range(1, total + 1)]
        assert [item for share in shares for item in share] == list(range(200))
        assert np.abs([sizes[share].sum() - sizes.sum() / total for share in shares]).max() <= 100


@pytest.mark.parametrize("variable", ALLOCATION_VARIABLES)
def test_threads_follow_the_allocation(variable, monkeypatch):
    monkeypatch.setenv(variable, "1")
    assert thread_count() == 1


def test_help_and_eer_import_nothing_heavy(tmp_path):
    write(tmp_path / "scores", "m a 1\nm b 0\n")
    for words in (["--help"], ["eer", "scores", "scores"]):
        imports = run(sys.executable, "-X", "importtime", "-m", "spkver", *words, cwd=tmp_path).stderr
        assert not any(name in imports for name in ("scipy", "numba", "matplotlib", "soundfile"))


def test_imports_point_one_way():
    layers = ["cli", "planning", "system", "jobs", "corpora", "io"]
    barred = {name: layers[:place] for place, name in enumerate(layers)}
    barred |= dict.fromkeys(("features", "gmm", "kernels", "scoring", "evaluation"), layers)
    for package, others in barred.items():
        for path in (ROOT / "spkver" / package).rglob("*.py"):
            modules = [
                node.module for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)
            ]
            assert not [name for name in modules if name.startswith(tuple(f"spkver.{other}" for other in others))], path


@pytest.mark.parametrize("stage", [["train-plda"], ["train-projection", "--method=centered"], ["align-kernel"]])
def test_a_background_of_empty_items_is_refused(stage, spkver):
    write("v.ark", "a [ 0 0 ]\nb [ 0 0 ]\n")
    lists = ["--background", write("background", "a\nb\n"), "--utt2spk", write("utt2spk", "a s\nb t\n")]
    spkver(*stage, *lists, "ark:v.ark", "ark:out", fails="background: all its items are empty")
