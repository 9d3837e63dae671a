"""Score trials by the mean log-likelihood ratio of an adapted model against the UBM, over the top components.

\b
Example:
  spkver score-gmm --selection ark:top.ark ubm.mdl ark:feats.ark adapted.mdl task/split1/trials gmm.txt
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.frame_options import selected_arguments
from spkver.cli.params import InFile
from spkver.cli.scoring_options import scoring_options, trial_arguments, write_trial_scores
from spkver.cli.stage import stage
from spkver.io.models import Model
from spkver.system.frame_back_ends import LikelihoodRatio
from spkver.system.selected_items import SelectedItems
from spkver.system.trial_scoring import Models, Tests


@stage
@scoring_options("these adapted models of other speakers")
@selected_arguments
@click.argument("adapted", type=InFile())
@trial_arguments
def command(adapted: Path, t_norm: Path | None, **options: Any) -> str:
    source = SelectedItems(options["ubm"], options["feats"], options["selection"])
    stored = source.checked(Model(adapted, "adapted-gmms"))
    cohort = Models.stored(source.checked(Model(t_norm, "adapted-gmms"))) if t_norm else None
    back_end = LikelihoodRatio(source.gmm, stored.settings["relevance"])
    return write_trial_scores(back_end, Models.stored(stored), cohort, Tests.of_frames(source), options)
