"""Score trials with UMPSK: map, train an SVM and score, anew for each target.

It gives the scores of map-psk --target, train-svm and score, without storing a background for every target.

\b
Example:
  spkver score-umpsk --background task/background --enroll task/split1/enroll \\
    ubm.mdl ark:feats.ark upsk.mdl adapted.mdl task/split1/trials umpsk.txt
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats, Ints
from spkver.cli.cutting import background_options, background_pieces, enrolment_pieces, pieces_option
from spkver.cli.params import InFile, background_option, c_option, optional_utt2spk_option
from spkver.cli.selected_items import SelectedItems, selected_arguments
from spkver.cli.sequence_kernels import joined_option, umpsk_scaling
from spkver.cli.stage import stage
from spkver.cli.svm_examples import Opponents
from spkver.cli.trial_scoring import Group, TrialShare, trial_arguments
from spkver.gmm.selection import Selected
from spkver.gmm.targets import Targets
from spkver.io.lists import read_enroll
from spkver.kernels.sequence import Scaling
from spkver.scoring.svm import Background
from spkver.threads import ordered_map


@stage
@c_option
@joined_option
@click.option("--enroll", type=InFile(), required=True, help="The list that ADAPTED was made from.")
@pieces_option
@background_option
@background_options
@optional_utt2spk_option
@selected_arguments
@click.argument("psk", type=InFile())
@click.argument("adapted", type=InFile())
@trial_arguments
def command(
    psk: Path, adapted: Path, enroll: Path, background: Path, scores: Path, joined: bool, **options: Any
) -> str:
    source = SelectedItems(options["ubm"], options["feats"], options["selection"])
    models, enrolment = source.open_model(adapted, "adapted-gmms"), read_enroll(enroll)
    scaling = umpsk_scaling(source.open_model(psk, "psk"), joined)
    known = set(models.names) & set(enrolment)
    share = TrialShare(options["trials"], options["part"], known, f"{adapted} or {enroll}", source.features)
    pieces = background_pieces(source.features, background, options["piece_frames"], options["max_pieces"])
    own_pieces = enrolment_pieces(source.features, enroll, options["pieces"])
    owners = [key for key, cuts in pieces.items() for _ in cuts]
    opponents = Opponents(owners, options["utt2spk"])
    umpsk = _Umpsk(source, scaling, joined, enrolment, own_pieces, pieces, opponents, options["c"])
    for group in share.groups(4 * len(owners) * len(scaling.correlation)):
        share.scores[group.rows] = umpsk.score(source.targets(models, group.models.names), group)
    return share.write(scores)


@dataclass
class _Umpsk:
    source: SelectedItems
    scaling: Scaling
    joined: bool
    enrolment: dict[str, list[str]]
    own_pieces: dict[str, list[slice]]
    background: dict[str, list[slice]]
    opponents: Opponents
    c: float

    def _vectors(self, targets: Targets, item: Selected, which: Ints | None = None) -> Floats:
        return self.scaling(targets.mean_posteriors(item, which, self.joined))

    def _map_background(self, targets: Targets, count: int) -> Floats:
        """(targets, pieces, dim), in one pass over the frames."""
        sizes = [len(cuts) for cuts in self.background.values()]
        first_row = dict(zip(self.background, np.cumsum([0, *sizes]), strict=False))
        vectors = np.empty((count, sum(sizes), len(self.scaling.correlation)), np.float32)

        def fill(key: str, item: Selected) -> None:
            for row, cut in enumerate(self.background[key], first_row[key]):
                vectors[:, row] = self._vectors(targets, item.cut(cut))

        list(self.source.map(fill, list(self.background)))
        return vectors

    def score(self, targets: Targets, group: Group) -> Floats:
        names = group.models.names
        backgrounds = self._map_background(targets, len(names))

        def train(index: int) -> Floats:
            items = self.enrolment[names[index]]
            selected = {key: self.source[key] for key in items}
            pieces = [item.cut(cut) for key, item in selected.items() for cut in self.own_pieces[key]]
            pieces = [piece for piece in pieces if len(piece.frames)] or pieces
            examples = np.vstack([self._vectors(targets, piece, np.array([index])) for piece in pieces])
            usable = self.opponents.of(names[index], items)
            return Background(backgrounds[index], many_models=False).train([examples], self.c, [usable])

        models = np.vstack(list(ordered_map(train, range(len(names)))))
        rows_of = group.items.rows_of
        scores = np.empty(len(group.rows))

        def score_item(key: str, item: Selected) -> None:
            which = group.models.index[rows_of[key]]
            scores[rows_of[key]] = (
                np.vecdot(self._vectors(targets, item, which), models[which, :-1]) + models[which, -1]
            )

        list(self.source.map(score_item, group.items.names))
        return scores
