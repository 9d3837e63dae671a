"""Score trials by the mean log-likelihood ratio of an adapted model against the UBM, over the top components.

\b
Example:
  spkver score-gmm --selection ark:top.ark ubm.mdl ark:feats.ark adapted.mdl task/split1/trials gmm.txt
"""

from pathlib import Path

import click

from spkver.cli.params import InFile
from spkver.cli.selected_items import SelectedItems, selected_arguments
from spkver.cli.stage import stage
from spkver.cli.trial_scoring import Group, TrialShare, trial_arguments
from spkver.gmm.selection import Selected
from spkver.gmm.targets import Targets
from spkver.io.specifiers import ReadSpec
from spkver.parts import Part


@stage
@selected_arguments
@click.argument("adapted", type=InFile())
@trial_arguments
def command(
    selection: ReadSpec | None, ubm: Path, feats: ReadSpec, adapted: Path, part: Part, trials: Path, scores: Path
) -> str:
    source = SelectedItems(ubm, feats, selection)
    models = source.open_model(adapted, "adapted-gmms")
    share = TrialShare(trials, part, models.names, adapted, source.features)
    for group in share.groups(4 * source.gmm.means.size):
        _score(source, source.targets(models, group.models.names), share, group)
    return share.write(scores)


def _score(source: SelectedItems, targets: Targets, share: TrialShare, group: Group) -> None:
    rows_of = group.items.rows_of

    def score_item(key: str, item: Selected) -> None:
        share.scores[group.rows[rows_of[key]]] = targets.log_likelihood_ratios(item, group.models.index[rows_of[key]])

    list(source.map(score_item, group.items.names))
