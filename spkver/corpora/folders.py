"""Plain folders: SPEAKER/SESSION/*.wav or SPEAKER/*.wav, in any audio format."""

import random
import re
from pathlib import Path

from spkver.corpora.finding import AUDIO_SUFFIXES, find_files
from spkver.corpora.protocols import Item, held_out_protocol
from spkver.corpora.task_writer import TaskDraft
from spkver.errors import InputError, naming
from spkver.io.lists import read_lines


def prepare_folders(source: Path, sides: int, seed: int) -> TaskDraft:
    """A file directly in a speaker's folder is a session of its own. NAME.txt beside NAME.wav is its transcript."""
    draft, items = TaskDraft(), []
    speaker_folders: dict[str, str] = {}
    for path in find_files(source, AUDIO_SUFFIXES):
        parts = [re.sub(r"[\s#]", "_", part) for part in path.relative_to(source).with_suffix("").parts]
        if len(parts) < 2:
            raise InputError(f"{path}: is in no speaker's folder; the layout is SPEAKER/SESSION/FILE or SPEAKER/FILE")
        folder = path.relative_to(source).parts[0]
        if speaker_folders.setdefault(parts[0], folder) != folder:
            raise InputError(f"{source}: '{folder}' and '{speaker_folders[parts[0]]}' would be one speaker; rename one")
        items.append(item := Item("-".join(parts), parts[0], "/".join(parts[:2])))
        draft.add_audio(item.key, path)
        draft.data["utt2spk"][item.key] = item.speaker
        if (transcript := path.with_suffix(".txt")).is_file():
            draft.data["text"][item.key] = " ".join(word for _, line in read_lines(transcript) for word in line.split())
    if not items:
        raise InputError(f"{source}: holds no audio ({', '.join(AUDIO_SUFFIXES)})")
    with naming(source):
        draft.background, draft.splits = held_out_protocol(items, sides, {}, random.Random(seed))
    return draft
