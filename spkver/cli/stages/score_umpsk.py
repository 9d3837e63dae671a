"""Score trials with UMPSK: map, train an SVM and score, anew for each target.

With --correlation=ubm it gives the scores of map-psk --target, train-svm and score, without storing a background for
every target.

\b
Example:
  spkver score-umpsk --background task/background --enroll task/split1/enroll \\
    ubm.mdl ark:feats.ark upsk.mdl adapted.mdl task/split1/trials umpsk.txt
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.frame_options import background_options, joined_option, pieces_option, selected_arguments
from spkver.cli.params import InFile, background_option, c_option, optional_utt2spk_option
from spkver.cli.scoring_options import scoring_options, trial_arguments, write_trial_scores
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.system.selected_items import SelectedItems
from spkver.system.trial_scoring import Tests
from spkver.system.umpsk_training import UmpskTraining


@stage
@c_option
@joined_option
@click.option(
    "--correlation",
    type=click.Choice(["target", "ubm"]),
    default="ubm",
    help="Whose posteriors over the background give L: the target's, as the paper has it, or the UBM's.",
)
@click.option("--enroll", type=InFile(), required=True, help="The list that ADAPTED was made from.")
@click.option("--cohort-enroll", type=InFile(), help="The list that the models of --t-norm were made from.")
@pieces_option
@background_option
@background_options
@optional_utt2spk_option
@scoring_options("these adapted models of other speakers")
@selected_arguments
@click.argument("psk", type=InFile())
@click.argument("adapted", type=InFile())
@trial_arguments
def command(enroll: Path, t_norm: Path | None, cohort_enroll: Path | None, **options: Any) -> str:
    if bool(t_norm) != bool(cohort_enroll):
        raise InputError("--t-norm and --cohort-enroll go together")
    source = SelectedItems(options["ubm"], options["feats"], options["selection"])
    training = UmpskTraining(source, options)
    models, cohort = training.models(options["adapted"], enroll), None
    if t_norm and cohort_enroll:
        cohort = training.models(t_norm, cohort_enroll)
    return write_trial_scores(training.back_end, models, cohort, Tests.of_frames(source), options)
