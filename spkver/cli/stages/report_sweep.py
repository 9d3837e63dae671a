"""Report a sweep: each system's errors over the values of one setting, or a grid of them, as a table and a plot.

A score file is named SYSTEM,setting=value,setting=value.txt, with its values percent-encoded. A recipe's sweep makes
such files and runs this stage.

\b
Example:
  cp exp/scores/gmm.txt any,system=gmm.txt; cp exp/scores/upsk.txt any,system=upsk.txt
  spkver report-sweep --choose-on split1 task any,system=gmm.txt any,system=upsk.txt sweep
"""

from pathlib import Path
from typing import Any

import click

from spkver.arrays import Bools
from spkver.cli import measuring
from spkver.cli.params import TASK_FOLDER, InFile, OutFolder, seed_option
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.evaluation.results import evaluate
from spkver.evaluation.sweep import FILES, Sweep, parse_points
from spkver.io.outputs import write_lines
from spkver.io.task import Task
from spkver.io.trial_sets import task_trials

FIGURES = ("figures/sweep.png", "figures/sweep.pdf")


@stage
@click.option(
    "--choose-on", metavar="SPLIT", help="Pick each system's best point on this split; report the rest apart."
)
@click.option("--choose-by", type=click.Choice(["eer", "min-dcf"]), default="eer", help="What to pick by, and to plot.")
@measuring.draws_option
@seed_option
@measuring.operating_point_options
@click.argument("task_dir", type=TASK_FOLDER)
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("out_dir", type=OutFolder(*FILES, *FIGURES))
def command(task_dir: Path, scores: tuple[Path, ...], out_dir: Path, choose_on: str | None, **options: Any) -> str:
    task, names, costs = Task(task_dir), [path.name.removesuffix(".txt") for path in scores], options["points"]
    (settings, points), results = parse_points(names), {}
    subsets = _subsets(task, choose_on) if choose_on else {"all trials": task.labelled}
    values = {name: task.read_scores(path) for name, path in zip(names, scores, strict=True)}
    for subset, chosen in subsets.items():
        systems = ((name, own[chosen]) for name, own in values.items())
        results[subset] = evaluate(systems, task_trials(task, chosen), costs, options["draws"], options["seed"])
    sweep = Sweep(settings, points, results, costs, options["choose_by"].replace("-", "_"))
    for name, lines in sweep.files().items():
        write_lines(out_dir / name, lines)
    figure = sweep.figure()
    for name in FIGURES:
        measuring.write_figure(out_dir / name, figure)
    return f"{len(points)} points of {len(sweep.best)} systems"


def _subsets(task: Task, choosing: str) -> dict[str, Bools]:
    """The split that chooses, then all the others together, then each of them."""
    splits = {
        one.name: task.split_index == number for number, one in enumerate(task.splits) if one.trials.labels is not None
    }
    if choosing not in splits:
        raise InputError(
            f"--choose-on: '{choosing}' is not among the splits with labels: {', '.join(splits) or 'none'}"
        )
    if len(splits) == 1:
        raise InputError(f"--choose-on: {task.folder} has no other split with labels to report")
    first = {choosing: splits.pop(choosing)}
    return first | ({"the other splits": task.labelled & ~first[choosing]} if len(splits) > 1 else {}) | splits
