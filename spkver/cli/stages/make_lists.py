"""Write the lists for splits that share a background, so that their work is done once, and a cohort's lists.

OUT_DIR gets background, enroll, trials and all their items. For T-norm it gets cohort_enroll, with models of background
speakers that have about as much speech as the real ones, and t_trials. For Z-norm it gets z_trials.

\b
Example:
  spkver make-lists --split split1 task lists
"""

from pathlib import Path

import click

from spkver.cli.params import COUNT, TASK_FOLDER, InFolder, OutFolder
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.data_folder import read_audio_items
from spkver.io.lists import read_ids
from spkver.io.outputs import write_lines
from spkver.io.task import Task, background_path
from spkver.scoring.cohort import choose_cohort

NAMES = ("items", "background", "enroll", "trials", "cohort_enroll", "t_trials", "z_trials")


@stage
@click.option("--split", multiple=True, show_default="all", help="A split to include.")
@click.option("--cohort-models", type=COUNT, default=100, help="At most so many, for T-norm.")
@click.option("--cohort-items", type=COUNT, default=200, help="At most so many, for Z-norm.")
@click.argument("task_dir", type=InFolder(*TASK_FOLDER.patterns, "data/wav.scp", "data/segments"))
@click.argument("out_dir", type=OutFolder(*NAMES))
def command(split: tuple[str, ...], cohort_models: int, cohort_items: int, task_dir: Path, out_dir: Path) -> str:
    task = Task(task_dir, split)
    if len(paths := {background_path(task_dir / one.name) for one in task.splits}) > 1:
        raise InputError(f"{task_dir}: these splits have different backgrounds; name with --split those that share one")
    background = read_ids(paths.pop())
    models = {model: items for one in task.splits for model, items in one.enroll.items()}
    lists = [one.trials for one in task.splits]
    trials = sorted(f"{m} {i}" for own in lists for m, i in zip(own.models.values(), own.items.values(), strict=True))
    tried, tests = (
        sorted({name for own in lists for name in getattr(own, side).names}) for side in ("models", "items")
    )
    speakers = task.speakers_of(background)
    audio = read_audio_items(task_dir / "data") if (task_dir / "data" / "wav.scp").exists() else {}
    seconds = {key: item.rough_seconds for key, item in audio.items()}
    cohort, impostors = choose_cohort(
        dict(zip(background, speakers, strict=True)), seconds, list(models.values()), cohort_models, cohort_items
    )
    contents = (
        sorted({*background, *tests, *(item for model in tried for item in models[model])}),
        background,
        (" ".join([model, *models[model]]) for model in tried),
        trials,
        (" ".join([model, *items]) for model, items in cohort.items()),
        (f"{model} {item}" for model in cohort for item in tests),
        (f"{model} {item}" for model in tried for item in impostors),
    )
    for name, lines in zip(NAMES, contents, strict=True):
        write_lines(out_dir / name, lines)
    return f"{len(background)} background items, {len(tried)} models, {len(trials)} trials, {len(cohort)} cohort models"
