"""Trials for a saved system's calibration: a task's own, with each side also cut to random shorter lengths."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.errors import InputError
from spkver.io.task import Split
from spkver.scoring.calibration import Calibration
from spkver.scoring.fusion import FEWEST_TRIALS, can_train
from spkver.system.items import Item
from spkver.system.saved.corpus import Corpus

MOST_MODELS, MOST_TESTS = 80, 800
CUTS_OF_A_TEST = 2
SHORTEST_CUT_SECONDS = {"test": 1, "model": 2}


class Scored(NamedTuple):
    scores: Floats
    labels: Bools
    test_seconds: Floats
    model_seconds: Floats


def learn_calibration(
    corpus: Corpus, splits: Sequence[Split], utt2spk: Mapping[str, str], seed: int
) -> tuple[Calibration, int]:
    """Returns the number of trials too."""
    parts = [part for split in splits for part in _score_split(corpus, split, len(splits), seed)]
    scores, labels, tests, models = np.hstack([np.zeros((4, 0)), *parts])
    known = ~np.isnan(scores)
    if not can_train(labels[known] > 0):
        raise InputError(f"{splits[0].trials.path}: calibration needs {FEWEST_TRIALS} trials of each kind with speech")
    speakers = {utt2spk.get(items[0], items[0]) for split in splits for items in split.enroll.values()}
    learned = Calibration.learn(
        scores[known], labels[known] > 0, tests[known], models[known], min(len(speakers), MOST_MODELS)
    )
    return learned, int(known.sum())


def _spread(values: Ints, most: int) -> Ints:
    return values.take(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(np.intp))


def _excerpt(item: Item, share: float, shortest: float, rng: np.random.Generator) -> Item:
    """`share` places the excerpt's length between `shortest` and the whole, on a log scale."""
    length = min(shortest / max(item.seconds, 1e-9), 1) ** (1 - share)
    start = rng.uniform(0, 1 - length)
    return item.excerpt(start, start + length)


def _score_split(corpus: Corpus, split: Split, splits: int, seed: int) -> list[Scored]:
    trials, labels = split.trials, split.trials.two_classes()
    can_be_cut = not corpus.chains.needs.embeddings
    models = _spread(np.unique(trials.models.index[labels]), -(-MOST_MODELS // splits))
    is_chosen = np.isin(trials.models.index, models)
    with_targets = _spread(np.unique(trials.items.index[is_chosen & labels]), MOST_TESTS // splits + 1)
    others = np.setdiff1d(trials.items.index[is_chosen], with_targets)
    tests = np.union1d(
        with_targets, _spread(others, max(MOST_TESTS // splits - len(with_targets), len(with_targets) // 4))
    )
    enrolments = [split.enroll[trials.models.names[number]] for number in models]

    def shorten(number: int, item: Item) -> Item:
        rng = np.random.default_rng([seed, number])
        return _excerpt(item, rng.random(), SHORTEST_CUT_SECONDS["model"] / item.sides, rng)

    enrolled = list(zip(models, corpus.voices(enrolments, trials.path), strict=True))
    enrolled += zip(models, corpus.voices(enrolments, trials.path, shorten), strict=True) if can_be_cut else []
    if not (voices := [voice for _, voice in enrolled if voice]):
        return []
    owners, scorer = np.array([model for model, voice in enrolled if voice]), corpus.chains.scorer(voices)
    model_seconds, rows_of_test = np.array([voice.speech_seconds for voice in voices]), trials.items.rows_by_name()

    def score(number: int, item: Item) -> list[Scored]:
        rows, rng = rows_of_test[tests[number]], np.random.default_rng([seed, number, 1])
        which, tried = np.nonzero(owners[:, None] == trials.models.index[rows])
        cuts = [
            _excerpt(item, rng.random(), SHORTEST_CUT_SECONDS["test"], rng) for _ in range(CUTS_OF_A_TEST * can_be_cut)
        ]
        return [
            Scored(
                scorer(own, which), labels[rows[tried]], np.full(len(which), own.speech_seconds), model_seconds[which]
            )
            for own in [item, *cuts]
        ]

    keys = [trials.items.names[number] for number in tests]
    return [part for parts in corpus.map(score, keys, trials.path) for part in parts]
