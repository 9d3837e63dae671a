import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkver.io.data_folder import AudioItem
from spkver.io.leaks import Channel, SharedAudio
from tests.io.recordings import encoded
from tests.support import write

IN_BACKGROUND = "trials:1: 'test' shares audio with the background's 'back' at task/background:1"
IN_ENROLMENT = "1 trial(s) test audio of the model's own enrolment"


@pytest.fixture
def validate(spkver, rng):
    """Validates a task whose items are each a source, or (source, the rest of its line in segments)."""
    for name in "abcd":
        soundfile.write(f"{name}.wav", rng.integers(-999, 999, 32000, np.int16), 8000)

    def run(*options, back="a.wav", enrol="b.wav", test="c.wav", turns="other 0 4\n", fails=None):
        items = {"back": back, "enrol": enrol, "test": test, "other": "d.wav"}
        items = {key: (item, "0 -1") if isinstance(item, str) else item for key, item in items.items()}
        write("task/data/wav.scp", "".join(f"{key} {source}\n" for key, (source, _) in items.items()))
        write("task/data/segments", "".join(f"{key} {key} {span}\n" for key, (_, span) in items.items()))
        write("task/data/turns", turns)
        write("task/data/utt2spk", "back x\nenrol y\ntest y\nother z\n")
        write("task/background", "back\n")
        write("task/split/enroll", "m1 enrol\n")
        write("task/split/trials", "m1 test target\nm1 other nontarget\n")
        return spkver("validate", *options, "task", fails=fails)

    return run


@pytest.mark.parametrize(("side", "message"), [("back", IN_BACKGROUND), ("enrol", IN_ENROLMENT)])
def test_one_recording_under_another_name(side, message, validate):
    samples = soundfile.read("c.wav", dtype="int16")[0]
    Path("soft.wav").symlink_to("c.wav")
    Path("hard.wav").hardlink_to("c.wav")
    shutil.copy("c.wav", "copy.wav")
    soundfile.write("c.flac", samples, 8000)
    soundfile.write("two.wav", np.column_stack([samples[::-1], samples]), 8000)
    write("wav.ark", b"key " + Path("c.wav").read_bytes())
    for twin in ("c.wav", "task/../c.wav", "soft.wav", "hard.wav", "copy.wav", "c.flac", "wav.ark:4"):
        validate(**{side: twin}, fails=message)
    validate(**{side: ("two.wav", "0 -1 B")}, fails=message)
    validate(**{side: ("two.wav", "0 -1 A")})
    validate("--check-audio=false", **{side: "copy.wav"}, fails=message)
    validate(**{side: "cat c.wav |"}, test="cat  c.wav|", fails=message)
    validate(**{side: "cat a.wav |"}, test="cat c.wav |")
    shutil.copy(write("c.m4a", encoded("ipod", "aac", samples, 8000)), "copy.m4a")
    validate(**{side: "copy.m4a"}, test="c.m4a", fails=message)


@pytest.mark.parametrize(("side", "message"), [("back", IN_BACKGROUND), ("enrol", IN_ENROLMENT)])
def test_parts_of_one_recording(side, message, validate):
    validate(**{side: ("c.wav", "0 2")}, test=("c.wav", "2 4"))
    validate(**{side: ("c.wav", "0 2.1")}, test=("c.wav", "1.9 -1"))
    validate(**{side: ("c.wav", "0 2.5")}, test=("c.wav", "2 4"), fails=message)
    validate(**{side: "c.wav"}, test=("c.wav", "2 2.2"), fails=message)
    validate(**{side: "c.wav"}, turns=f"{side} 0 1 2 3\ntest 1 2 3 4\n")
    validate(**{side: "c.wav"}, turns=f"{side} 0 1 2 3.5\ntest 1 2 3 4\n", fails=message)
    validate(**{side: ("c.wav", "0 -1 A")}, test=("c.wav", "0 -1 B"), fails=message)  # the file has one channel


def test_files_that_are_only_alike_are_no_leak(validate):
    samples = soundfile.read("c.wav", dtype="int16")[0]
    samples[:100] = 0
    soundfile.write("a.wav", samples, 8000)
    validate()
    for name in "abc":
        soundfile.write(f"{name}.wav", np.zeros(8000), 8000)
    validate()


def test_bisection_finds_what_comparing_all_pairs_does(rng):
    for _ in range(50):
        spans = {str(key): (start, start + rng.integers(1, 9)) for key, start in enumerate(rng.integers(0, 60, 12))}
        items = {key: AudioItem(key, "r", "r.wav", "", *span) for key, span in spans.items()}
        tests, background = list(items)[:6], list(items)[6:]
        pairs = {
            (a, b)
            for a, b in itertools.product(tests, background)
            if min(spans[a][1], spans[b][1]) > max(spans[a][0], spans[b][0])
        }
        found = dict(SharedAudio(items, dict.fromkeys(items, Channel("r.wav", 0))).with_background(tests, background))
        assert set(found.items()) <= pairs
        assert found.keys() == {test for test, _ in pairs}


def test_segments_are_checked_against_the_true_length(validate, rng):
    write("joined.flac", encoded("flac", "flac", rng.integers(-999, 999, 16000, np.int16), 8000) * 2)
    validate(test=("joined.flac", "1 4"))
    validate(test=("joined.flac", "1 5"), fails="is 4.00 s long")


def test_turns_that_miss_their_item(validate):
    assert "turns outside it" in validate(test=("c.wav", "2 4"), turns="test 0 1\n").stderr
    validate(turns="tset 0 1\n", fails="turns:1: 'tset' is not an item")
    validate(turns="", fails="turns: the list is empty")
