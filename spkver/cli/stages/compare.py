"""Test whether two systems really differ, by resampling the task's speakers for both at once.

\b
Example:
  spkver compare task exp/scores/gmm.txt exp/scores/upsk.txt
"""

import json
from pathlib import Path

import click

from spkver.cli.measuring import cost_options
from spkver.cli.params import TASK_FOLDER, InFile, seed_option
from spkver.cli.stage import stage
from spkver.cli.task_results import TaskResults, draws_option
from spkver.errors import InputError
from spkver.evaluation.diagnosis import comparison_table, paired_difference
from spkver.evaluation.metrics import Costs
from spkver.io.task import Task


@stage
@click.option("--json/--no-json", "as_json", help="Print JSON.")
@draws_option
@seed_option
@cost_options
@click.argument("task_dir", type=TASK_FOLDER)
@click.argument("first", type=InFile())
@click.argument("second", type=InFile())
def command(
    as_json: bool, draws: int, seed: int, task_dir: Path, first: Path, second: Path, **cost_fields: float
) -> str:
    task = Task(task_dir)
    if first == second or not task.labelled.any():
        raise InputError(f"{first}: is named twice" if first == second else f"{task_dir}: its trials have no labels")
    results = TaskResults(task, [first, second], Costs(**cost_fields), draws, seed).by_system
    click.echo(
        json.dumps(paired_difference(*results.values()))
        if as_json
        else comparison_table(results, [*results][1]).as_text()
    )
    return f"{task.labelled.sum()} trials, {draws} draws"
