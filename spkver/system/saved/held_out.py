"""For a task without labels: the same experiment again, with some of the background's speakers as its trials."""

import json
import random
import subprocess
import sys
from itertools import repeat
from pathlib import Path
from statistics import median_low

from spkver.corpora.protocols import Item, by_speaker, split_of_sides
from spkver.corpora.task_writer import Split, TaskDraft
from spkver.errors import InputError
from spkver.io.data_folder import read_audio_items
from spkver.io.lists import read_ids
from spkver.io.task import Task, background_path

FEWEST_SPEAKERS, MOST_SPEAKERS = 4, 60
HELD_OUT, OWN = "held_out", "own"  # the splits; the task's own trials show how the two runs' scores compare


def run_held_out(experiment: Path, name: str, task: Task, folder: Path, seed: int) -> Path:
    """Run the system's recipe in `folder`, and return that experiment's own folder."""
    if not (record := experiment / "log" / "calls" / f"{name}.json").is_file():
        raise InputError(
            f"{task.folder}: has too few labelled trials, and the recipe that made '{name}' cannot be rerun"
        )
    call = json.loads(record.read_bytes())
    _write_task(task, folder / "task", seed)
    options = [option for option in call["options"] if not option.startswith(("--sweep=", "--stage=", "--stop-stage="))]
    words = ["bash", call["script"], *options, f"--systems={name}", str(folder / "task"), str(folder / "exp")]
    done = subprocess.run(words, cwd=call["directory"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.stderr.write(done.stderr)
        raise InputError(f"{task.folder}: has too few labelled trials, and the run on held-out speakers failed")
    return folder / "exp"


def _write_task(task: Task, folder: Path, seed: int) -> None:
    """A third of the speakers who have several recordings are held out. A test never shares its model's recording."""
    data, path = (task.folder / "data").absolute(), background_path(task.folder / task.splits[0].name)
    audio, background = read_audio_items(data) if (data / "wav.scp").exists() else {}, read_ids(path)
    items = [
        Item(key, speaker, audio[key].recording if key in audio else key)
        for key, speaker in zip(background, task.speakers_of(background), strict=True)
    ]
    repeating = [speaker for speaker, own in by_speaker(items).items() if len({item.session for item in own}) > 1]
    if len(repeating) < FEWEST_SPEAKERS or len(by_speaker(items)) < 2 * FEWEST_SPEAKERS:
        raise InputError(
            f"{path}: without labelled trials, calibration needs {2 * FEWEST_SPEAKERS} background speakers, "
            f"and {FEWEST_SPEAKERS} of them with several recordings"
        )
    rng = random.Random(seed)
    held_out = set(rng.sample(sorted(repeating), min(max(len(repeating) // 3, FEWEST_SPEAKERS), MOST_SPEAKERS)))
    own = [item for item in items if item.speaker in held_out]
    usual_sides = median_low(len(items) for split in task.splits for items in split.enroll.values())
    sides = min(usual_sides, max(1, median_low(map(len, by_speaker(own).values())) // 2))
    kept = [item.key for item in items if item.speaker not in held_out]
    first = task.splits[0]
    unlabelled = zip(first.trials.models.values(), first.trials.items.values(), repeat(None))
    splits = {HELD_OUT: split_of_sides(own, sides, task.sex_of, rng), OWN: Split(first.enroll, list(unlabelled))}
    TaskDraft({}, kept, splits).write(folder, overwrite=True)
    (folder / "data").symlink_to(data)
