"""Test whether two systems really differ, by resampling the speakers for both at once.

TRIALS is a task folder or a trial list. In a list, the models and items that target trials join are one speaker.

\b
Example:
  spkver compare task exp/scores/gmm.txt exp/scores/upsk.txt
  spkver compare task/split1/trials exp/scores/gmm.txt exp/scores/upsk.txt
"""

from pathlib import Path

import click

from spkver.cli import measuring
from spkver.cli.params import InFile, seed_option
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.evaluation.measurement import OperatingPoints
from spkver.evaluation.results import evaluate, paired_difference
from spkver.evaluation.tables import comparison_tables
from spkver.io.task import Task
from spkver.io.trial_sets import list_trials, task_trials
from spkver.io.trials import Scores, Trials


@stage
@click.option("--json/--no-json", "as_json", help="Print JSON.")
@click.option(
    "--utt2spk", type=InFile(), help="With a list: the speakers of its items, where target trials leave gaps."
)
@measuring.draws_option
@seed_option
@measuring.operating_point_options
@click.argument("source", metavar="TRIALS", type=InFile())
@click.argument("files", metavar="FIRST SECOND", type=InFile(), nargs=2)
def command(
    as_json: bool,
    utt2spk: Path | None,
    draws: int,
    seed: int,
    points: OperatingPoints,
    source: Path,
    files: tuple[Path, Path],
) -> str:
    names = measuring.system_names(files)
    if source.is_dir():
        if utt2spk:
            raise InputError(f"--utt2spk: is for a trial list; the task {source} has its own")
        task = Task(source)
        trials, scores = task_trials(task, task.labelled), [task.read_scores(path)[task.labelled] for path in files]
    else:
        listed = Trials(source)
        trials, scores = list_trials(listed, utt2spk), [Scores(path).of(listed) for path in files]
    if (speakers := trials.target_speakers) < 2:
        raise InputError(f"{source}: all its target trials are of one speaker, so there are no speakers to resample")
    results = evaluate(zip(names, scores, strict=True), trials, points, draws, seed)
    click.echo(
        measuring.json_line(paired_difference(results[names[0]], results[names[1]], points))
        if as_json
        else "\n\n".join(table.as_text() for table in comparison_tables(results, names[1], points))
    )
    return f"{len(trials.labels)} trials, {speakers} target speakers, {draws} draws"
