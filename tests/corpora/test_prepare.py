import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkver.io.audio_items import AudioItems
from spkver.io.data_folder import read_audio_items
from spkver.io.lists import read_ids
from spkver.io.task import Task
from spkver.parts import Part
from tests.corpora import trees
from tests.io.recordings import encoded, sweep
from tests.support import write


@pytest.fixture
def talks(corpus):
    return trees.talks_of(corpus / "extended_data")


def valid_task(spkver, folder):
    assert "no problems, 0 warnings" in spkver("validate", folder).stderr
    return Task(Path(folder))


def test_librispeech_never_tests_on_an_enrolment_chapter(spkver, talks):
    trees.librispeech(talks, Path("LibriSpeech"))
    write("LibriSpeech/dev-clean/1000/0/._1000-0-0000.flac", "not audio")
    spkver("prepare", "librispeech", "--sides=2", "LibriSpeech", "out")
    assert list(left_out("out/extended_data").values()) == ["hidden"]
    for name, sides in (("one_conversation", 1), ("extended_data", 2)):
        task = valid_task(spkver, f"out/{name}")
        assert task.sexes.keys() == {"f", "m"}
        for split in task.splits:
            assert {len(items) for items in split.enroll.values()} == {sides}
            for model, item in zip(split.trials.models.values(), split.trials.items.values(), strict=True):
                assert item.rpartition("-")[0] not in {own.rpartition("-")[0] for own in split.enroll[model]}


def test_plain_folders_and_edited_lists(spkver, talks):
    trees.folders(talks, Path("my $audio"))
    for _ in range(2):
        spkver("prepare", "folders", "my $audio", "out")
    assert len(valid_task(spkver, "out").speakers) == 16
    write("out/background", "edited\n")
    spkver("prepare", "folders", "my $audio", "out", fails="--overwrite")
    assert read_ids(Path("out/background")) == ["edited"]


def test_kaldi_folders_with_a_voxceleb_list(spkver, talks):
    for name, own in (("train", talks[8:]), ("test", talks[:8])):
        write(f"{name}/wav.scp", "".join(f"id{t.speaker}-v{t.session}-00001 {t.audio}\n" for t in own))
        write(f"{name}/utt2spk", "".join(f"id{t.speaker}-v{t.session}-00001 id{t.speaker}\n" for t in own))
    write("veri.txt", "1 id1000/v0/00001.wav id1000/v1/00001.wav\n0 id1000/v0/00001.wav id1001/v0/00001.wav\n")
    spkver("prepare", "kaldi", "--trials=veri.txt", "train", "test", "vox")
    assert valid_task(spkver, "vox").splits[0].enroll == {"id1000/v0/00001.wav": ["id1000-v0-00001"]}
    assert len(read_ids(Path("vox/background"))) == len(talks) - 8
    write("by-speaker", "id1000 id1000-v3-00001 target\nid1000 id1001-v3-00001 nontarget\n")
    spkver("prepare", "kaldi", "--trials=by-speaker", "train", "test", "sre")
    assert len(valid_task(spkver, "sre").splits[0].enroll["id1000"]) == 3


@pytest.mark.parametrize("transcripts", [["--transcripts=isip"], []])
def test_switchboard_uses_each_sides_own_turns(transcripts, spkver, talks):
    trees.switchboard(talks, Path("ldc"), Path("isip"))
    for name in ("sw04999.sph", "sample.sph", "sw02001.sph"):
        shutil.copy("ldc/swb1_d2/data/sw02001.sph", f"ldc/tables/{name}")
    spkver("prepare", "switchboard", "--sides=2", *transcripts, "ldc", "out")
    assert len(left_out("out")) == 4  # with two sides of 4999
    assert len(valid_task(spkver, "out").splits) == 6
    items = read_audio_items(Path("out/data"))
    first, second, turn = items["sw2001A"], items["sw2001B"], len(talks[0].samples()) / 8000
    assert (first.channel, second.channel) == (0, 1)
    assert max(first.turns) < turn + 0.3
    assert min(second.turns) > turn - 0.3
    assert np.diff(first.turns)[::2].sum() > 0.8 * turn


def test_switchboard_with_a_control_file(spkver, talks):
    trees.switchboard(talks, Path("ldc"), Path("isip"))
    control = "BM: excluded-speakers = 1000, 1001,\n 1005\nTM: one target-sides = 2001A\ntest-sides = 2009A\n"
    control += "TM: two target-sides = 2001A, 2009A test-sides = 2017A,\n 2017B, 4999A\n"
    options = ["prepare", "switchboard", "--sides=2", "--transcripts=isip", "--control=control", "ldc", "out"]
    write("control", control)
    assert "first sw4999A" in spkver(*options).stderr
    task = valid_task(spkver, "out")
    assert Path("out/split1/trials").read_text() == "two sw2017A target\ntwo sw2017B nontarget\n"
    assert {task.utt2spk[item] for item in read_ids(Path("out/split1/background"))} == set(task.speakers) - {
        "1000",
        "1001",
        "1005",
    }
    write("control", control + "XX: what\n")
    spkver(*options, fails="'XX:' is not a side")


def test_nist2001(spkver, talks):
    trees.nist2001(talks, Path("ldc"), Path("key"))
    spkver("prepare", "nist2001", "--key=key", "ldc", "out")
    task = valid_task(spkver, "out")
    assert (len(task.splits[0].enroll), task.labels.sum(), len(read_ids(Path("out/background")))) == (9, 27, 28)
    spkver("prepare", "nist2001", "ldc", "blind")
    assert not valid_task(spkver, "blind").labelled.any()
    spkver(
        "prepare", "nist2001", "--key", write("short", "seg0001 1000\n"), "ldc", "bad", fails="short: has no answer for"
    )
    shutil.rmtree("ldc/train/male")
    spkver("prepare", "nist2001", "ldc", "bad", fails="detect1.ndx:1: there are 0 files")


def left_out(folder):
    return dict(line.split(": ", 1) for line in Path(folder, "left_out.txt").read_text().splitlines())


def noise_folders(rng, speakers=6, takes=3):
    for speaker, take in itertools.product(range(speakers), range(takes)):
        trees.save(Path(f"in/s {speaker}/t{take}.wav"), rng.normal(0, 0.1, 800))


def test_every_file_of_plain_folders_is_taken_or_accounted_for(spkver, rng):
    noise_folders(rng)
    taken = {"s 0/memo.m4a": ("ipod", "aac"), "s 1/call": ("webm", "libopus"), "s 2/clip.MOV": ("mov", "aac")}
    for name, form in taken.items():
        write(f"in/{name}", encoded(*form, sweep(0.3)))
    reasons = {
        "s 0/t0.m4a": (encoded("ipod", "aac", sweep(0.2)), "the .wav file of the same name"),
        "s 0/cut.wav": (Path("in/s 0/t0.wav").read_bytes()[:500], "is cut short"),
        "s 0/photo.jpg": (b"\xff\xd8\xff\xe0" + bytes(99), "is not readable audio"),
        "s 0/.old.wav": (b"", "hidden"),
        "s 0/notes.txt": (b"words", "no recording has its name"),
        "s 1/t0.json": (b'{"gain": 3}', "is not Whisper's JSON"),
    }
    for name, (data, _) in reasons.items():
        write(f"in/{name}", data)
    Path("in/s 0/gone.wav").symlink_to("nowhere")
    Path("in/twin").symlink_to("s 3")
    assert "left out 1 (hidden): in/s 0/.old.wav" in spkver("prepare", "folders", "in", "out").stderr
    sources = {
        Path(item.source).relative_to(Path("in").absolute()) for item in read_audio_items(Path("out/data")).values()
    }
    assert len(sources) == 18 + len(taken)
    assert sources >= set(map(Path, taken))
    found = left_out("out")
    assert found.keys() == {f"in/{name}" for name in (*reasons, "s 0/gone.wav", "twin")}
    for name, (_, reason) in reasons.items():
        assert reason in found[f"in/{name}"]


def test_transcripts_beside_recordings(spkver, rng):
    noise_folders(rng)
    write("in/s 0/t0.TXT", "one\ntwo\n")
    write("in/s 0/t1.srt", "1\n00:00:00,000 --> 00:00:01,000\nthree\n")
    write("in/s 0/t2.wav.vtt", "WEBVTT\n\n00:00.000 --> 00:01.000\nfour\n")
    write("in/s 1/t0.json", '{"segments": [{"start": 0, "end": 1, "text": " five"}]}')
    assert "14 item(s) have no transcript" in spkver("prepare", "folders", "in", "out").stderr
    assert Path("out/data/text").read_text() == "s_0-t0 one two\ns_0-t1 three\ns_0-t2 four\ns_1-t0 five\n"


def test_sexes_and_a_background_list(spkver, rng):
    noise_folders(rng)
    trees.save(Path("in/once/t0.wav"), rng.normal(0, 0.1, 800))
    write("sexes", "speaker,sex\n" + "".join(f"s {n},{('Female', 'M')[n % 2]}\n" for n in range(6)) + "once f\n")
    write("background", "s 4\nin/s 5/t0.wav\ns_5-t1\n")
    options = ["prepare", "folders", "--sexes=sexes", "--background=background", "in", "out"]
    spkver(*options)
    task = valid_task(spkver, "out")
    assert read_ids(Path("out/background")) == ["s_4-t0", "s_4-t1", "s_4-t2", "s_5-t0", "s_5-t1"]
    assert list(left_out("out")) == ["s_5-t2"]
    pairs = {(task.speakers[a], task.speakers[b]) for a, b in zip(task.model_speakers, task.test_speakers, strict=True)}
    females, males = ("s_0", "s_2"), ("s_1", "s_3")
    assert pairs == {*itertools.product(females, (*females, "once")), *itertools.product(males, males)}
    expected = Path("out/data/spk2gender").read_text()
    rows = [f"{n};{'fm'[n % 2]};30;s {n}" for n in range(6)]
    write("sexes", "\n".join([";Gender;age;Speaker ID", *rows, "6;f;30;once", "7;m;30;nobody"]))
    spkver(*options)
    assert Path("out/data/spk2gender").read_text() == expected
    write("background", "s 4\ns 9\n")
    spkver(*options, fails="background:2: 's_9' is neither")
    write("sexes", "f,s 0\n")
    spkver(*options, fails="gives no speaker a sex")


def test_the_seed_chooses_the_enrolment(spkver, rng):
    noise_folders(rng, speakers=3, takes=10)
    write("background", "s 2\n")
    enrolled = []
    for seed in (0, 0, 1, 2, 3, 4):
        spkver("prepare", "folders", f"--seed={seed}", "--background=background", "--overwrite", "in", "out")
        enrolled.append(frozenset(Path("out/split1/enroll").read_text().split()[1::2]))
    assert enrolled[0] == enrolled[1]
    assert len(set(enrolled)) == 5
    assert len(frozenset().union(*enrolled)) > 14


def test_kaldi_folders_keep_sides_and_conditions(spkver, rng):
    for name in ("a", "b", "spare", "unlisted"):
        trees.save(Path(f"{name}.wav"), rng.normal(0, 0.1, 800))
    trees.save(Path("call.wav"), rng.normal(0, 0.1, (800, 2)))
    write("data/wav.scp", "".join(f"{name} {name}.wav\n" for name in ("a", "b", "call", "spare", "unlisted")))
    write("data/utt2spk", "a x\nb y\ncall call\nspare x\n")
    write("data/utt2room", "call:a hall\ncall:b car\n")
    write("key", "modelid segmentid side targettype phone\na call a target mobile\na call b nontarget fixed\n")
    spkver("prepare", "kaldi", "--trials=key", "data", "out")
    assert left_out("out").keys() == {"spare", "unlisted"}
    assert "no problems" in spkver("validate", "out").stderr
    task = Task(Path("out"))
    assert task.splits[0].trials.items.values() == ["call:a", "call:b"]
    assert {name: column.values() for name, column in task.conditions.items()} == {
        "phone": ["mobile", "fixed"],
        "room": ["hall", "car"],
    }
    audio = AudioItems.of_folder(Path("out/data"), write("items", "call:a\ncall:b\n"), Part(1, 1), None, False)
    found = [samples for _, samples in audio.map(8000, lambda _, samples: samples)]
    np.testing.assert_array_equal(np.column_stack(found), soundfile.read("call.wav")[0])


def test_nist_folders_in_the_plural_and_keys_with_further_columns(spkver, talks):
    trees.nist2001(talks, Path("ldc"), Path("key"))
    spkver("prepare", "nist2001", "--key=key", "ldc", "plain")
    for folder in list(Path("ldc").glob("*/*male")):
        folder.rename(f"{folder}s")
    shutil.copy(next(Path("ldc/test").rglob("*.sph")), "ldc/test/stray.sph")
    answers = [line.split() for line in Path("key").read_text().splitlines()]
    trials = [line.split() for line in Path("plain/split1/trials").read_text().splitlines()]
    keys = [
        [f"{test} {speaker} m {number % 2} 30.5" for number, (test, speaker) in enumerate(answers)],
        ["speaker,sex,segment", *(f"{speaker},f,{test.upper()}.sph" for test, speaker in answers)],
        [f"{model} m {test} {label} {number % 2} elec" for number, (model, test, label) in enumerate(trials)],
        [f"{int(label == 'target')} {model} {test}" for model, test, label in trials],
    ]
    for lines in keys:
        spkver("prepare", "nist2001", "--key", write("wide", "\n".join(lines)), "ldc", "out")
        for name in ("split1/trials", "data/spk2gender"):
            assert Path("out", name).read_text() == Path("plain", name).read_text()
    assert left_out("out") == {"ldc/test/stray.sph": "no index names it"}
    write("wide", "".join(f"{test} {speaker} {answers[-n][1]}\n" for n, (test, speaker) in enumerate(answers)))
    spkver("prepare", "nist2001", "--key=wide", "ldc", "bad", fails="columns 2 and 3 both hold target speakers")
