"""Speech laid out as each corpus documents it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from tests.support import write

ECHO = 0.1


class Talk(NamedTuple):
    speaker: int
    female: bool
    session: int
    audio: Path
    text: str

    def samples(self):
        return soundfile.read(self.audio)[0]


def talks_of(task):
    """The recordings of a task folder with segments, whose speakers and sessions are numbered anew."""
    tables = {
        name: dict(line.split(maxsplit=1) for line in (task / "data" / name).read_text().splitlines())
        for name in ("wav.scp", "segments", "utt2spk", "spk2gender", "text")
    }
    speakers, items = sorted(tables["spk2gender"]), {}
    for item, segment in tables["segments"].items():
        items.setdefault(segment.split()[0], []).append(item)
    talks = []
    for recording, own in items.items():
        speaker = tables["utt2spk"][own[0]]
        number, text = 1000 + speakers.index(speaker), " ".join(tables["text"].get(item, "") for item in own)
        session = sum(talk.speaker == number for talk in talks)
        talks.append(
            Talk(number, tables["spk2gender"][speaker] == "f", session, Path(tables["wav.scp"][recording]), text)
        )
    return talks


def save(path, samples, rate=8000, **coding):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.clip(-1, 1), rate, **coding)


def sphere(path, samples):
    save(path, samples, subtype="ULAW", format="NIST")


def librispeech(talks, root):
    for talk in talks:
        key, folder = f"{talk.speaker}-{talk.session}", root / "dev-clean" / str(talk.speaker) / str(talk.session)
        for number, samples in enumerate(np.array_split(soxr.resample(talk.samples(), 8000, 16000), 3)):
            save(folder / f"{key}-{number:04d}.flac", samples, 16000)
        words = np.array_split(talk.text.upper().split(), 3)
        write(folder / f"{key}.trans.txt", "".join(f"{key}-{n:04d} {' '.join(own)}\n" for n, own in enumerate(words)))
    lines = sorted({f"{talk.speaker} | {'MF'[talk.female]} | dev-clean | 8.0 | A | reader\n" for talk in talks})
    write(root / "SPEAKERS.TXT", ";ID |SEX| SUBSET |MINUTES| NAME\n" + "".join(lines))


def folders(talks, root):
    for talk in talks:
        save(root / f"speaker {talk.speaker}" / f"take {talk.session}.wav", talk.samples())


def switchboard(talks, root, transcripts, seconds=150):
    """A speaks and then B, each with an echo on the other's channel."""
    order, calls = sorted(talks, key=lambda talk: (talk.session, talk.speaker)), []
    for number, pair in enumerate(zip(order[::2], order[1::2], strict=False), 2001):
        first, second = (talk.samples()[: seconds * 8000] for talk in pair)
        own = np.column_stack([np.append(first, 0 * second), np.append(0 * first, second)])
        sphere(
            root / f"swb1_d{number % 2 + 1}" / "data" / f"sw0{number}.sph",
            own + ECHO * np.roll(own[:, ::-1], 100, axis=0),
        )
        turn, end = len(first) / 8000, len(own) / 8000
        for side, talk in zip("AB", pair, strict=True):
            calls.append(f'{number}, "{side}", {talk.speaker}, "0", 4, 303, "", "Y"\n')
            said = [talk.text, "[silence]"][:: 1 if side == "A" else -1]
            lines = f"sw{number}{side}-ms98-a-0001 0.000000 {turn:f} {said[0]}\n"
            lines += f"sw{number}{side}-ms98-a-0002 {turn:f} {end:f} {said[1]}\n"
            write(transcripts / str(number)[:2] / str(number) / f"sw{number}{side}-ms98-a-trans.text", lines)
    write(root / "tables" / "call_con_tab.csv", "".join(calls))
    callers = {f'{talk.speaker}, 32, "N", "{"FEMALE" if talk.female else "MALE"}", 1954\n' for talk in talks}
    write(root / "tables" / "caller_tab.csv", "".join(sorted(callers)))


def nist2001(talks, root, key):
    """A speaker's first session enrols, and the others are tests. Half of the speakers are development data."""
    speakers = sorted({talk.speaker for talk in talks if talk.session})
    targets = {talk.speaker: talk.female for talk in talks if talk.speaker in speakers[: len(speakers) // 2 + 1]}
    index, answers = {True: "", False: ""}, ""
    for number, talk in enumerate(talks):
        sex, name = "female" if talk.female else "male", f"seg{number:04d}"
        if talk.speaker not in targets:
            sphere(root / "devtest" / sex / f"{name}.sph", talk.samples()[: 120 * 8000])
        elif not talk.session:
            sphere(root / "train" / sex / f"{talk.speaker}.sph", talk.samples()[: 120 * 8000])
        else:
            sphere(root / "test" / sex / f"{name}.sph", talk.samples()[: 30 * 8000])
            rivals = [
                speaker for speaker, female in targets.items() if female == talk.female and speaker != talk.speaker
            ]
            index[talk.female] += " ".join(map(str, [name, talk.speaker, *rivals[:10]])) + "\n"
            answers += f"{name} {talk.speaker}\n"
    for female, text in index.items():
        write(root / "test" / ("female" if female else "male") / "detect1.ndx", text)
    write(key, answers)
