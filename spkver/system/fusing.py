"""Fusing the scores of a task or of one trial list, so that no trial's label touches its own score."""

import logging
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.io.models import Model, write_model
from spkver.io.task import Task
from spkver.io.trial_sets import list_trials
from spkver.io.trials import Trials
from spkver.scoring.fusion import FEWEST_TRIALS, Fusion, Objective, can_train, folds_by_speaker, folds_by_split

KIND = "fusion"

log = logging.getLogger("spkver")


class Labels(NamedTuple):
    """For each trial, whether it is a target, whether that is known, and its split."""

    is_target: Bools
    known: Bools
    splits: Ints
    speakers: Callable[[], tuple[Ints, Ints]]  # of its model and of its test

    @classmethod
    def of_task(cls, task: Task) -> "Labels":
        return cls(task.labels, task.labelled, task.split_index, lambda: (task.model_speakers, task.test_speakers))

    @classmethod
    def of_list(cls, trials: Trials) -> "Labels":
        """Its speakers are known only from which models and items its target trials join."""

        @cache
        def speakers() -> tuple[Ints, Ints]:
            linked = list_trials(trials, None)
            return linked.models.speakers, linked.tests.speakers

        known = np.full(len(trials), trials.labels is not None)
        return cls(known if trials.labels is None else trials.labels, known, np.zeros(len(trials), int), speakers)

    def train(self, scores: Floats, chosen: Bools, optional: Bools, prior: float) -> Fusion:
        speakers = len(np.unique(self.speakers()[0][chosen & self.is_target]))
        return Fusion.train(scores[chosen], self.is_target[chosen], optional, Objective(prior, speakers))

    def folds(self) -> Iterator[tuple[Bools, Bools]]:
        """(trials to train on, trials to score)"""
        if len(np.unique(self.splits[self.known])) > 1:
            yield from ((training & self.known, scored) for training, scored in folds_by_split(self.splits))
            return
        yield self.known, ~self.known
        if self.known.any():
            yield from ((own & self.known, scored & self.known) for own, scored in folds_by_speaker(*self.speakers()))


def fuse_held_out(scores: Floats, labels: Labels, optional: Bools, prior: float) -> Floats:
    """`scores` is (trials, members), with NaN for no evidence."""
    usable = ~np.isnan(scores[:, ~optional]).any(axis=1)
    folds = [(training & usable, scored) for training, scored in labels.folds() if scored.any()]
    if not all(can_train(labels.is_target[training]) for training, _ in folds):
        log.warning(
            "other speakers have under %d labelled trials of a kind to train on, so the members get equal weights, "
            "each in units of its own spread, and the result is not calibrated",
            FEWEST_TRIALS,
        )
        return Fusion.train(scores, None, optional, Objective())(scores)
    fused = np.empty(len(scores))
    for training, scored in folds:
        fusion = labels.train(scores, training, optional, prior)
        log.info("weights and offset: %s", " ".join(f"{weight:.3g}" for weight in fusion.weights))
        fused[scored] = fusion(scores[scored])
    return fused


def train_on_all(scores: Floats, labels: Labels, optional: Bools, prior: float) -> tuple[Fusion, bool]:
    """The fusion for new trials, and whether there were enough labels to calibrate it."""
    usable = labels.known & ~np.isnan(scores[:, ~optional]).any(axis=1)
    if can_train(labels.is_target[usable]):
        return labels.train(scores, usable, optional, prior), True
    return Fusion.train(scores, None, optional, Objective()), False


def write_fusion(path: Path, fusion: Fusion, settings: dict[str, object]) -> None:
    write_model(path, KIND, fusion._asdict(), settings=settings, input={})


def read_fusion(stored: Model) -> Fusion:
    return Fusion(*(stored[name] for name in Fusion._fields))
