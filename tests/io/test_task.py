from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkver.errors import InputError
from spkver.io.task import Task, item_condition
from tests.support import buzz, read_all, write

pytestmark = pytest.mark.usefixtures("spkver")


def write_task(**files):
    for name, text in files.items():
        write(f"task/{name.replace('__', '/')}", text)
    return Path("task")


def test_paths_in_a_task_become_its_ids(spkver):
    folder = write_task(
        data__utt2spk="e s\nutt7 s\nutt8 t\nb u\n",
        data__utt2room="utt7 big hall\n",
        background="b\n",
        one__enroll="spk1-enroll enroll/e.wav\n",
        one__trials="spk1-enroll test/utt7.wav 1\nspk1-enroll test/utt8.wav 0\n",
        two__enroll="m e\n",
        two__trials="model,item,label,language\nm,utt8,0,th\nm,utt7,1,en\n",
    )
    assert "no problems, 0 warnings" in spkver("validate", folder).stderr
    task = Task(folder)
    assert (task.splits[0].enroll, task.trial(1)) == ({"spk1-enroll": ["e"]}, ("spk1-enroll", "utt8"))
    assert {name: column.values() for name, column in task.conditions.items()} == {
        "language": ["?", "?", "th", "en"],
        "room": ["big_hall", "?", "?", "big_hall"],
    }
    write("scores", "m test/utt7.wav 4\nm test/utt8.wav 3\nspk1-enroll test/utt8.wav 2\nspk1-enroll test/utt7.wav 1\n")
    spkver("join-scores", folder, "scores", "joined")
    assert Path("joined").read_text() == "spk1-enroll utt7 1\nspk1-enroll utt8 2\nm utt8 3\nm utt7 4\n"
    write("task/data/utt2room", "utt7,big hall\n")
    assert "utt2room: has no line 'item value' for any test item" in spkver("validate", folder).stderr
    write("task/one/trials", "spk1-enroll test/e.wav 1\nspk1-enroll test/utt8.wav 0\n")
    spkver("validate", folder, fails="the model's own enrolment, first 'spk1-enroll test/e.wav' at task/one/trials:1")


def sided_task(channels):
    pitches = {"e": [100], "b": [130], "call": [160, 220][:channels]}
    for name, own in pitches.items():
        soundfile.write(f"{name}.wav", np.stack([buzz(3, pitch=pitch) for pitch in own], 1), 8000)
    return write_task(
        data__utt2spk="e s\nb u\ncall t\n",
        background="b\n",
        one__enroll="modelid\tsegmentid\tside\nm\te\ta\n",
        one__trials="modelid\tsegmentid\tside\ttargettype\nm\tcall\ta\ttarget\nm\tcall\tb\tnontarget\n",
        **{"data__wav.scp": "".join(f"{name} {name}.wav\n" for name in pitches)},
    )


def test_the_sides_of_a_recording_are_its_channels(spkver):
    folder = sided_task(channels=2)
    spkver("validate", folder)
    split = Task(folder).splits[0]
    assert (split.enroll, split.trials.items.names) == ({"m": ["e"]}, ["call:a", "call:b"])
    assert item_condition(write("utt2room", "call hall\n"), split.trials.items).values() == ["hall", "hall"]
    spkver("extract-mfcc", "--items", write("sides", "call:a\ncall:b\n"), "task/data", "ark:sides.ark")
    for channel, side in enumerate(read_all("ark:sides.ark").values()):
        spkver("extract-mfcc", f"--channel={channel}", "--items", write("one", "call\n"), "task/data", "ark:one.ark")
        assert len(side)
        np.testing.assert_array_equal(side, read_all("ark:one.ark")["call"])


@pytest.mark.parametrize("source", ["call.wav", "cat call.wav |"])
def test_one_channel_is_not_scored_as_both_sides(source, spkver):
    folder = sided_task(channels=1)
    write("task/data/wav.scp", f"e e.wav\nb b.wav\ncall {source}\n")
    spkver("validate", folder, fails="names both sides of 'call', which has no two channels")


def test_a_side_that_the_data_folder_contradicts_is_refused():
    folder = sided_task(channels=2)
    write("task/data/reco2file_and_channel", "call call A\n")
    with pytest.raises(InputError, match="names 'call:b', but task/data gives 'call' another channel"):
        Task(folder)
