"""Fusing the scores of a task or of one trial list, so that no trial's label touches its own score."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.io.models import Model, write_model
from spkver.scoring.fusion import FEWEST_TRIALS, Fusion, can_train, folds_by_speaker, folds_by_split

KIND = "fusion"

log = logging.getLogger("spkver")


class Labels(NamedTuple):
    """For each trial, whether it is a target, whether that is known, and its split."""

    is_target: Bools
    known: Bools
    splits: Ints
    speakers: Callable[[], tuple[Ints, Ints]]  # of its model and of its test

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
        return Fusion.train(scores, None, optional, prior)(scores)
    fused = np.empty(len(scores))
    for training, scored in folds:
        fusion = Fusion.train(scores[training], labels.is_target[training], optional, prior)
        log.info("weights and offset: %s", " ".join(f"{weight:.3g}" for weight in fusion.weights))
        fused[scored] = fusion(scores[scored])
    return fused


def train_on_all(scores: Floats, labels: Labels, optional: Bools, prior: float) -> tuple[Fusion, bool]:
    """The fusion for new trials, and whether there were enough labels to calibrate it."""
    usable = labels.known & ~np.isnan(scores[:, ~optional]).any(axis=1)
    if can_train(labels.is_target[usable]):
        return Fusion.train(scores[usable], labels.is_target[usable], optional, prior), True
    return Fusion.train(scores, None, optional, prior), False


def write_fusion(path: Path, fusion: Fusion, settings: dict[str, object]) -> None:
    write_model(path, KIND, fusion._asdict(), settings=settings, input={})


def read_fusion(stored: Model) -> Fusion:
    return Fusion(*(stored[name] for name in Fusion._fields))
