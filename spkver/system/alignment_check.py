"""How well an alignment carries over to speakers that it was not learned from: the paper's section 3.5."""

import logging
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spkver.arrays import Rows, is_filled
from spkver.evaluation.metrics import Curve
from spkver.io.lists import read_utt2spk
from spkver.io.vectors import VectorArchive
from spkver.kernels.alignment import Labelled
from spkver.system.vector_maps import Solution

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ITEMS_REPORTED = 1000

log = logging.getLogger("spkver")


def check_alignment(
    solution: Solution,
    vectors: VectorArchive,
    others: Sequence[str],
    background: tuple[Rows, list[str]],
    utt2spk: Path,
    balanced: bool,
) -> Callable[[], "Figure"]:
    """Log the alignment on a spread of the `others`, and return a function that draws Figures 1 and 2.

    Those show the others, or the background if no two of the others are known to share a speaker.
    """
    speaker_of = read_utt2spk(utt2spk)
    keys = _spread([key for key in others if key in speaker_of])
    rows = vectors.rows(keys)
    rows, speakers = rows[is_filled(rows)], [speaker_of[key] for key in compress(keys, is_filled(rows))]
    if is_held_out := 1 < len(set(speakers)) < len(speakers):
        held_out = Labelled.of(solution.reduced(rows), speakers, balanced)
        before, after = held_out.alignment(), held_out.alignment(solution.mapping)
        log.info("alignment on %d other items: %.4f before, %.4f after", len(speakers), before, after)
    else:
        rows, speakers = map(_spread, background)

    def figure() -> "Figure":
        from spkver.evaluation.figures import distributions_figure

        below, linear, panels = np.tril_indices(len(speakers), -1), solution.reduced(rows), {}
        same = np.equal.outer(speakers, speakers)[below]
        kernels = {"Figure 1. Linear kernel": linear, "Figure 2. Aligned kernel": linear @ solution.mapping}
        for title, features in kernels.items():
            values = (features @ features.T)[below]
            eer = f", EER {Curve.from_scores(values, same).eer():.1f}%" if same.any() and not same.all() else ""
            panels[title + eer] = values, same
        whose = "outside" if is_held_out else "in"
        return distributions_figure(
            panels, ("same speaker", "different speakers"), f"kernel value, {whose} the background"
        )

    return figure


def _spread(rows: Rows) -> Rows:
    return rows[:: (len(rows) if isinstance(rows, list) else rows.shape[0]) // ITEMS_REPORTED + 1]
