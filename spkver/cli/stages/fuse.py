"""Fuse systems, or calibrate one, to log-likelihood ratios by logistic regression.

Each split's weights are trained on the other splits. With only one labelled split, each trial's are trained on trials
of other speakers. With no labels to train on, the result is the mean of the scores.

\b
Example:
  spkver fuse task exp/scores/gmm.txt exp/scores/upsk.txt fused.txt
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from spkver.arrays import Bools
from spkver.cli.params import TASK_FOLDER, InFile, Number, OutFile
from spkver.cli.stage import log, stage
from spkver.io.task import Task
from spkver.scoring.fusion import folds_by_speaker, folds_by_split, train_fusion


@stage
@click.option("--prior", type=Number(0, 1, True, True), default=0.5, help="The target prior at which the fit is best.")
@click.argument("task_dir", type=TASK_FOLDER)
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("fused", type=OutFile())
def command(prior: float, task_dir: Path, scores: tuple[Path, ...], fused: Path) -> str:
    task = Task(task_dir)
    inputs = np.column_stack([task.read_scores(path) for path in scores])
    result = inputs.mean(axis=1)
    folds = [(training & task.labelled, scored) for training, scored in _folds(task) if scored.any()]
    if all(len(np.unique(task.labels[training])) == 2 for training, _ in folds):
        for training, scored in folds:
            weights = train_fusion(inputs[training], task.labels[training], prior)
            result[scored] = inputs[scored] @ weights[:-1] + weights[-1]
            log.info("weights and offset: %s", " ".join(f"{weight:.3g}" for weight in weights))
    else:
        log.warning("there are too few labelled speakers to train on, so the result is the mean and is not calibrated")
    task.write_scores(fused, result)
    return f"{len(result)} trials of {len(scores)} systems"


def _folds(task: Task) -> Iterator[tuple[Bools, Bools]]:
    if sum(split.trials.labels is not None for split in task.splits) > 1:
        yield from folds_by_split(task.split_index)
        return
    yield task.labelled, ~task.labelled
    for training, scored in folds_by_speaker(task.model_speakers, task.test_speakers):
        yield training, scored & task.labelled
