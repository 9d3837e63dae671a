"""Write the lists for splits that share a background, so that their work is done once, and a cohort's lists.

OUT_DIR gets background, enroll, trials and all their items. For T-norm it gets cohort_enroll, with models of background
speakers that have about as much speech as the real ones. For Z-norm it gets cohort_items.

\b
Example:
  spkver make-lists --split split1 task lists
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.params import COUNT, TASK_FOLDER, InFolder, OutFolder
from spkver.cli.stage import stage, switch
from spkver.io.outputs import write_lines
from spkver.io.task import Task
from spkver.system.task_lists import GroupLists, listed_items

NAMES = (
    "items",
    "background",
    "enroll",
    "trials",
    "cohort_enroll",
    "cohort_items",
    "t_trials",
    "z_trials",
    "task_items",
)


@stage
@click.option("--split", multiple=True, show_default="all", help="A split to include.")
@click.option("--cohort-models", type=COUNT, default=100, help="At most so many, for T-norm.")
@click.option("--cohort-items", type=COUNT, default=200, help="At most so many, for Z-norm.")
@switch("cohort-trials", True, "Also write t_trials and z_trials, which only normalize-scores needs.")
@switch("task-items", False, "Also write task_items, the items of all splits.")
@click.argument("task_dir", type=InFolder(*TASK_FOLDER.patterns, "data/wav.scp", "data/segments"))
@click.argument("out_dir", type=OutFolder(*NAMES))
def command(split: tuple[str, ...], task_dir: Path, out_dir: Path, **options: Any) -> str:
    group = GroupLists(Task(task_dir, split), options["cohort_models"], options["cohort_items"])
    lists = group.lines() | (group.cohort_trials() if options["cohort_trials"] else {})
    if options["task_items"]:
        lists["task_items"] = listed_items(Task(task_dir))
    for name, lines in lists.items():
        write_lines(out_dir / name, lines)
    counts = f"{len(group.background)} background items, {len(group.models)} models, {len(group.trials)} trials"
    return f"{counts}, {len(group.cohort_models)} cohort models"
