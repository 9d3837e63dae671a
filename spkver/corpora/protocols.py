"""Making splits, models and trials for a corpus that comes with none."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spkver.corpora.task_writer import Split
from spkver.errors import InputError

MODELS_PER_SPEAKER = 4
IMPOSTORS_PER_MODEL = 1000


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


def deal(speakers: Iterable[str], sexes: Mapping[str, str], hands: int, rng: random.Random) -> list[set[str]]:
    """Random shares of the speakers, balanced by sex."""
    order = sorted(speakers)
    rng.shuffle(order)
    order.sort(key=lambda speaker: sexes.get(speaker, ""))
    return [set(order[hand::hands]) for hand in range(hands)]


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
    return deal(chosen, sexes, 2 if len(chosen) >= 8 else 1, rng)


def models_of_sides(items: Sequence[Item], sides: int) -> Iterator[list[Item]]:
    """Models of one speaker: each leaves one session out, and takes its items from the others in turn."""
    sessions, made = by_session(items), []
    for left_out in range(len(sessions)):
        first = left_out * sides % max(1, len(sessions) - 1)
        others = sessions[:left_out] + sessions[left_out + 1 :]
        others = others[first:] + others[:first]
        turns = [session[turn] for turn in range(sides) for session in others if turn < len(session)]
        if len(turns) >= sides and (model := sorted(turns[:sides])) not in made:
            made.append(model)
            yield model
        if len(made) >= min(MODELS_PER_SPEAKER, max(2, len(items) // sides)):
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


def split_of_sides(items: Sequence[Item], sides: int, sexes: Mapping[str, str], rng: random.Random) -> Split:
    models = [model for own in by_speaker(items).values() for model in models_of_sides(own, sides)]
    return make_split(models, sorted(items), sexes, rng)


def held_out_protocol(
    items: Sequence[Item], sides: int, sexes: Mapping[str, str], rng: random.Random, candidates: set[str] | None = None
) -> tuple[list[str], dict[str, Split]]:
    """One background for all, and splits of other speakers, with `sides` items in each model."""
    speakers = by_speaker(items)
    able = {
        name for name, own in speakers.items() if any(models_of_sides(own, sides)) and name in (candidates or speakers)
    }
    hands = choose_evaluation(able, set(speakers), sexes, rng)
    splits = {
        f"split{number}": split_of_sides([item for item in items if item.speaker in hand], sides, sexes, rng)
        for number, hand in enumerate(hands, 1)
    }
    return [item.key for item in items if not any(item.speaker in hand for hand in hands)], splits
