import shutil
from pathlib import Path

import numpy as np
import pytest

from spkver.io.data_folder import read_audio_items
from spkver.io.lists import read_ids
from spkver.io.task import Task
from tests.corpora import trees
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
    spkver("prepare", "switchboard", "--sides=2", *transcripts, "ldc", "out")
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
