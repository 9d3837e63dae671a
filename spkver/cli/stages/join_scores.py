"""Gather score lists into one that has every trial of a task, in the order of its lists.

\b
Example:
  spkver join-scores task exp/scores/gmm.txt joined.txt
"""

from pathlib import Path

import click

from spkver.cli.params import TASK_FOLDER, InFile, OutFile
from spkver.cli.stage import stage
from spkver.io.task import Task


@stage
@click.argument("task_dir", type=TASK_FOLDER)
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("joined", type=OutFile())
def command(task_dir: Path, scores: tuple[Path, ...], joined: Path) -> str:
    task = Task(task_dir)
    task.write_scores(joined, task.read_scores(*scores))
    return f"{len(task.split_index)} trials of {len(task.splits)} splits"
