"""Systems' results on the labelled trials of a task."""

from collections.abc import Sequence
from pathlib import Path

import click

from spkver.cli.measuring import system_names
from spkver.evaluation.metrics import Costs
from spkver.evaluation.resampling import SpeakerBootstrap
from spkver.evaluation.results import evaluate
from spkver.io.task import Task

draws_option = click.option(
    "--draws", type=click.IntRange(20, 100_000), default=1000, help="Resamplings of the speakers."
)


class TaskResults:
    def __init__(self, task: Task, score_files: Sequence[Path], costs: Costs, draws: int, seed: int) -> None:
        known = task.labelled
        labelled_splits = {split.name: n for n, split in enumerate(task.splits) if split.trials.labels is not None}
        for number in labelled_splits.values():
            task.splits[number].trials.two_classes()
        self.labels, self.model_speakers = task.labels[known], task.model_speakers[known]
        self.subsets = {name: task.split_index[known] == number for name, number in labelled_splits.items()}
        self.subsets |= {{"f": "female", "m": "male"}[sex]: trials[known] for sex, trials in task.sexes.items()}
        bootstrap = SpeakerBootstrap(self.model_speakers, task.test_speakers[known], self.labels, draws, seed)
        self.by_system = {
            name: evaluate(task.read_scores(path)[known], self.labels, self.subsets, bootstrap, costs)
            for name, path in zip(system_names(score_files), score_files, strict=True)
        }
