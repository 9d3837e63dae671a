"""Fuse systems, or calibrate one, to log-likelihood ratios by logistic regression.

TRIALS is a task folder or a trial list. Each split's weights are trained on the other splits. With only one labelled
split, or a list, each trial's are trained on trials of other speakers. With too few labels, the result is the mean of
the standardised scores. A trial for which one member has no evidence gets none.

\b
Example:
  spkver fuse task exp/scores/gmm.txt exp/scores/upsk.txt fused.txt
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.learned import model_options, stored_model
from spkver.cli.params import SHARE, TASK_FOLDER, InFile, OutFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.task import Task
from spkver.io.trials import Scores, Trials, scores_of, write_scores
from spkver.scoring.evidence import as_listed, from_listed
from spkver.system import fusing


@stage
@click.option("--prior", type=SHARE, default=0.5, help="The target prior at which the fit is best.")
@click.option(
    "--optional", type=InFile(), multiple=True, help="One of SCORES that the others can do without, as one on words."
)
@model_options("the weights from all labelled trials")
@click.argument("source", metavar="TRIALS", type=TASK_FOLDER)
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("fused", type=OutFile())
def command(prior: float, source: Path, scores: tuple[Path, ...], fused: Path, **options: Any) -> str:
    optional = np.array([path in options["optional"] for path in scores])
    if optional.all() or not set(options["optional"]) <= set(scores):
        raise InputError("--optional must name some of SCORES, but not all")
    lists, labels = _read_trials(source)
    members = np.column_stack([from_listed(scores_of(lists, [Scores(path)])) for path in scores])
    names = [path.name for path in scores]
    if stored := stored_model(options["model"], fusing.KIND):
        learned = stored.settings["members"]
        if len(learned) != len(names) or (learned != names and set(learned) == set(names)):
            raise InputError(f"{stored.path}: fuses {', '.join(learned)}, in that order; give as many lists")
        result = fusing.read_fusion(stored)(members)
    else:
        result = fusing.fuse_held_out(members, labels, optional, prior)
    if options["write_model"]:
        fusion, is_calibrated = fusing.train_on_all(members, labels, optional, prior)
        fusing.write_fusion(
            options["write_model"], fusion, {"members": names, "prior": prior, "calibrated": is_calibrated}
        )
    listed = as_listed(result)
    write_scores(fused, ((own.models, own.items, listed[labels.splits == number]) for number, own in enumerate(lists)))
    return f"{len(result)} trials of {len(scores)} systems, {np.isnan(result).sum()} without evidence"


def _read_trials(source: Path) -> tuple[list[Trials], fusing.Labels]:
    if source.is_dir():
        task = Task(source)
        return [split.trials for split in task.splits], fusing.Labels.of_task(task)
    trials = Trials(source)
    return [trials], fusing.Labels.of_list(trials)
