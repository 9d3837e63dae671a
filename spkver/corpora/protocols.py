"""Making splits, models and trials for a corpus that comes with none."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spkver.corpora.task_writer import Split
from spkver.errors import InputError

MODELS_PER_SPEAKER = 4
IMPOSTORS_PER_MODEL = 1000
MIN_SPEAKERS_FOR_TWO_SPLITS = 8


class Item(NamedTuple):
    key: str
    speaker: str
    session: str  # items of one session never meet in a trial


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in sorted(items):
        groups.setdefault(key(item), []).append(item)
    return groups


def by_speaker(items: Iterable[Item]) -> dict[str, list[Item]]:
    return grouped(items, lambda item: item.speaker)


def by_session(items: Iterable[Item]) -> list[list[Item]]:
    return list(grouped(items, lambda item: item.session).values())


def partition(speakers: Iterable[str], sexes: Mapping[str, str], count: int, rng: random.Random) -> list[set[str]]:
    """Random groups of the speakers, balanced by sex."""
    order = sorted(speakers)
    rng.shuffle(order)
    order.sort(key=lambda speaker: sexes.get(speaker, ""))
    return [set(order[first::count]) for first in range(count)]


def _split_speakers(speakers: Collection[str], sexes: Mapping[str, str], rng: random.Random) -> list[set[str]]:
    return partition(speakers, sexes, 2 if len(speakers) >= MIN_SPEAKERS_FOR_TWO_SPLITS else 1, rng)


def choose_evaluation(
    candidates: set[str], everyone: set[str], sexes: Mapping[str, str], rng: random.Random
) -> list[set[str]]:
    """The speakers of each split, taken from `candidates` such that at least half of everyone is left as background."""
    order = sorted(candidates)
    rng.shuffle(order)
    chosen = order[: len(everyone) // 2]
    if len(chosen) < 2:
        raise InputError(
            f"{len(candidates)} of {len(everyone)} speakers have the sessions for a model and a test; "
            "a task needs 2 such speakers, and 2 more for the background"
        )
    return _split_speakers(chosen, sexes, rng)


def models_of_sides(sessions: list[list[Item]], sides: int) -> Iterator[list[Item]]:
    """Models of one speaker: each leaves one session out, and takes its items from the others in turn."""
    made: list[list[Item]] = []
    for left_out in range(len(sessions)):
        first = left_out * sides % max(1, len(sessions) - 1)
        others = sessions[:left_out] + sessions[left_out + 1 :]
        others = others[first:] + others[:first]
        interleaved = [session[place] for place in range(sides) for session in others if place < len(session)]
        if len(interleaved) >= sides and (model := sorted(interleaved[:sides])) not in made:
            made.append(model)
            yield model
        if len(made) >= min(MODELS_PER_SPEAKER, max(2, sum(map(len, sessions)) // sides)):
            return


def make_split(
    models: Iterable[Sequence[Item]], tests: Sequence[Item], sexes: Mapping[str, str], rng: random.Random
) -> Split:
    """Each model meets its speaker's tests from other sessions, and others' of the same sex, or else of any."""
    enroll: dict[str, list[str]] = {}
    trials: list[tuple[str, str, bool | None]] = []
    numbers: dict[str, int] = {}
    for items in models:
        speaker, sessions = items[0].speaker, {item.session for item in items}
        numbers[speaker] = numbers.get(speaker, 0) + 1
        name, usable = f"{speaker}-m{numbers[speaker]}", [test for test in tests if test.session not in sessions]
        others = [test for test in usable if test.speaker != speaker]
        impostors = [test for test in others if sexes.get(test.speaker) == sexes.get(speaker)] or others
        enroll[name] = [item.key for item in items]
        trials += [(name, test.key, True) for test in usable if test.speaker == speaker]
        trials += [(name, test.key, False) for test in rng.sample(impostors, min(len(impostors), IMPOSTORS_PER_MODEL))]
    return Split(enroll, trials)


def split_of_sides(
    items: Sequence[Item], sides: int, sexes: Mapping[str, str], rng: random.Random, random_enrolment: bool = False
) -> Split:
    models: list[list[Item]] = []
    for own in by_speaker(items).values():
        sessions = by_session(own)
        if random_enrolment:
            sessions = [rng.sample(session, len(session)) for session in rng.sample(sessions, len(sessions))]
        models += models_of_sides(sessions, sides)
    return make_split(models, sorted(items), sexes, rng)


def held_out_protocol(
    items: Sequence[Item],
    sides: int,
    sexes: Mapping[str, str],
    rng: random.Random,
    candidates: set[str] | None = None,
    background: Sequence[Item] | None = None,
    random_enrolment: bool = False,
) -> tuple[list[str], dict[str, Split]]:
    """One background for all, and splits of other speakers, with `sides` items in each model.

    With a `background`, all other speakers are evaluated, and those with too few sessions for a model are impostors.
    """
    speakers = by_speaker(items)
    enrollable = {name for name, own in speakers.items() if any(models_of_sides(by_session(own), sides))}
    if background is None:
        groups = choose_evaluation(enrollable & (candidates or enrollable), set(speakers), sexes, rng)
        background = [item for item in items if not any(item.speaker in group for group in groups)]
    else:
        others = speakers.keys() - {item.speaker for item in background}
        if (count := len(others & enrollable)) < 2:
            raise InputError(
                f"{count} speaker(s) outside the background have the sessions for a model and a test; a task needs 2"
            )
        groups = _split_speakers(others & enrollable, sexes, rng)
        for group, impostors in zip(groups, partition(others - enrollable, sexes, len(groups), rng), strict=True):
            group |= impostors
    splits = {
        f"split{number}": split_of_sides(
            [item for item in items if item.speaker in group], sides, sexes, rng, random_enrolment
        )
        for number, group in enumerate(groups, 1)
    }
    return [item.key for item in background], splits
