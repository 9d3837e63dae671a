import os

import numpy as np
import pytest

from spkver.cli.stages.extract_mfcc import command as extract_mfcc
from spkver.io.specifiers import ReadSpec
from spkver.jobs.audio_commands import decoded_files
from spkver.jobs.fingerprints import Fingerprints
from tests.jobs.plans import plan_words, program
from tests.support import ENVIRONMENT, read_all, run, write


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FOLDER", "in")


@pytest.mark.parametrize(
    "specifier", ["ark:cat in/x.*.ark |", "ark:cat $FOLDER/x.1.ark |", "scp:list", "scp:cat list |"]
)
def test_changed_vectors_are_copied_again(specifier, tmp_path):
    write("list", "key in/x.1.ark:4\n")
    words = plan_words(tmp_path, [["copy", specifier, "ark,t:exp/copied"]])
    for value, ran in (("1", 1), (None, 0), ("25", 1)):
        if value:
            write("in/x.1.ark", f"key [ {value} ]\n")
        assert f"{ran} steps ran" in run(*words, env={**os.environ, **ENVIRONMENT}).stderr
    assert (tmp_path / "exp/copied").read_text().split()[2] == "25"


@pytest.mark.parametrize(
    "source",
    [
        "in/a.wav",
        '"in/a.wav"',
        "in/a.wav:0",
        "cat in/a.wav |",
        "cat 'in/a.wav' | cat - |",
        "cat $FOLDER/a.wav |",
        "cat in/*.wav |",
        "cd in && cat a.wav |",
        "cat <in/a.wav |",
        "./fetch a |",
        "xargs cat <names |",
    ],
)
def test_a_script_files_fingerprint_follows_the_audio(source, tmp_path):
    program(tmp_path / "fetch", 'cat "in/$1.wav"')
    write("names", "in/a.wav\n")
    spec = ReadSpec(str(write("wav.scp", f"key {source}\n")), is_scp=True)
    write("in/a.wav", "old")
    first, again = Fingerprints().of_content(spec), Fingerprints().of_content(spec)
    write("in/a.wav", "newer")
    assert first == again != Fingerprints().of_content(spec)


@pytest.mark.parametrize(
    ("command", "audio"),
    [
        ("bin/sph2pipe -f wav -p -c 1 /d/sw1.sph |", ["/d/sw1.sph"]),
        ("bin/sox 'a b.flac' -r 8k -t wav - speed 0.9 | bin/sox - -t wav - |", ["a b.flac"]),
        ("bin/ffmpeg -v 8 -i a.m4a -c:a pcm_s16le -f wav - |", ["a.m4a"]),
        ("bin/ffmpeg -f concat -i names -i a.wav -f wav - |", None),
        ("bin/ffmpeg -i concat:a.wav -f wav - |", None),
        ("bin/sox list.m3u a.wav -t wav - |", None),
        ("bin/sox '|fetch a.wav' -t wav - |", None),
        ("bin/sox -n -t wav - synth 1 noise |", None),
        ("bin/other a.wav |", None),
    ],
)
def test_only_plain_calls_of_decoders_are_spared_a_run(command, audio, tmp_path):
    write("names", "file a.wav\n")
    for name in ("sph2pipe", "sox", "ffmpeg", "other"):
        program(tmp_path / "bin" / name, "")
    files = decoded_files(command)
    assert (files and [name for name in files if not name.startswith("bin/")]) == audio


def test_a_named_pipe_is_never_up_to_date(tmp_path):
    os.mkfifo("pipe")
    assert Fingerprints().of_file(tmp_path / "pipe") != Fingerprints().of_file(tmp_path / "pipe")


def test_a_negated_switch_hides_neither_files_nor_config_from_the_plan():
    write("options", "--num-ceps=5\n")
    typed = extract_mfcc.as_typed(extract_mfcc.expanded(["--skip-failed=false", "--config=options", "data", "ark:out"]))
    assert (typed["num_ceps"], typed["wspec"]) == ("5", "ark:out")


@pytest.mark.parametrize("specifier", ["in/", "in/key.npy,keys"])
def test_changed_numpy_vectors_are_copied_again(specifier, tmp_path):
    write("keys", "key\n")
    (tmp_path / "in").mkdir()
    for value in (1.0, 2.0):
        np.save("in/key.npy", [[value]])
        run(*plan_words(tmp_path, [["copy", specifier, "ark:exp/copied"]]))
        assert read_all("ark:exp/copied")["key"].item() == value
