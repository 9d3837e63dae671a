"""Both tasks from sessions of consecutive utterances, such as the chapters of a book."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from spkver.corpora.protocols import (
    MODELS_PER_SPEAKER,
    Item,
    by_speaker,
    choose_evaluation,
    held_out_protocol,
    make_split,
)
from spkver.corpora.task_writer import TaskDraft


class Utterance(NamedTuple):
    seconds: float
    text: str


class Session(NamedTuple):
    key: str
    speaker: str
    audio: Path  # its utterances, one after the other
    utterances: Sequence[Utterance]


class Lengths(NamedTuple):
    """In seconds."""

    enrolment: float
    test: float
    side: float


def _draft(sessions: Sequence[Session], sexes: Mapping[str, str]) -> TaskDraft:
    draft = TaskDraft()
    for session in sessions:
        draft.add_audio(session.key, session.audio)
    draft.data["spk2gender"] = {
        session.speaker: sexes[session.speaker] for session in sessions if session.speaker in sexes
    }
    return draft


def _cut(draft: TaskDraft, session: Session, tag: str, seconds: float, most: int | None = None) -> list[Item]:
    """Add segments of whole utterances. A last one under half the length joins the one before."""
    runs: list[list[Utterance]] = [[]]
    for utterance in session.utterances:
        if sum(part.seconds for part in runs[-1]) + utterance.seconds / 2 > seconds and runs[-1]:
            runs.append([])
        runs[-1].append(utterance)
    if len(runs) > 1 and sum(part.seconds for part in runs[-1]) < seconds / 2:
        runs[-2:] = [runs[-2] + runs[-1]]
    items, start = [], 0.0
    for number, run in enumerate(runs[:most]):
        key, end = f"{session.key}-{tag}{number:02d}", start + sum(part.seconds for part in run)
        draft.data["segments"][key] = f"{session.key} {start:.2f} {end:.2f}"
        draft.data["utt2spk"][key] = session.speaker
        if text := " ".join(part.text for part in run).strip():
            draft.data["text"][key] = text
        items.append(Item(key, session.speaker, session.key))
        start = end
    return items


def one_conversation(
    sessions: Sequence[Session], sexes: Mapping[str, str], candidates: set[str], lengths: Lengths, seed: int
) -> TaskDraft:
    """A model is the start of one session, and its tests come from the speaker's other sessions."""
    draft, rng = _draft(sessions, sexes), random.Random(seed)
    speakers = by_speaker(Item(session.key, session.speaker, session.key) for session in sessions)
    groups = choose_evaluation({name for name in candidates if len(speakers[name]) > 1}, set(speakers), sexes, rng)
    for number, group in enumerate(groups, 1):
        own = [session for session in sessions if session.speaker in group]
        longest_first = sorted(own, key=lambda session: -sum(part.seconds for part in session.utterances))
        enrolled = [
            s for name in sorted(group) for s in [s for s in longest_first if s.speaker == name][:MODELS_PER_SPEAKER]
        ]
        models = [_cut(draft, session, "e", lengths.enrolment, most=1) for session in enrolled]
        tests = [item for session in own for item in _cut(draft, session, "t", lengths.test)]
        draft.splits[f"split{number}"] = make_split(models, tests, sexes, rng)
    rest = [session for session in sessions if not any(session.speaker in group for group in groups)]
    draft.background = [item.key for session in rest for item in _cut(draft, session, "b", lengths.enrolment)]
    return draft


def extended_data(
    sessions: Sequence[Session], sexes: Mapping[str, str], candidates: set[str], lengths: Lengths, sides: int, seed: int
) -> TaskDraft:
    draft = _draft(sessions, sexes)
    items = [item for session in sessions for item in _cut(draft, session, "s", lengths.side)]
    draft.background, draft.splits = held_out_protocol(items, sides, sexes, random.Random(seed), candidates)
    return draft
