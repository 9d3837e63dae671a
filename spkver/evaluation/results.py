"""Every figure that is reported for a system."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spkver.arrays import Bools, Floats
from spkver.evaluation.metrics import Costs, Curve, calibration_figures
from spkver.evaluation.resampling import SpeakerBootstrap, interval


@dataclass
class Result:
    scores: Floats
    curve: Curve
    draws: Floats  # (draws, 2): EER and minDCF with the speakers resampled
    figures: dict[str, float]  # the columns of results.tsv


def evaluate(
    scores: Floats, labels: Bools, subsets: Mapping[str, Bools], bootstrap: SpeakerBootstrap, costs: Costs
) -> Result:
    curve, draws = Curve.from_scores(scores, labels), bootstrap.metrics(scores, costs)
    figures = {"eer": curve.eer(), "min_dcf": curve.min_dcf(costs)}
    for name, values in zip(("eer", "min_dcf"), draws.T, strict=True):
        figures[f"{name}_low"], figures[f"{name}_high"] = interval(values)
    figures |= calibration_figures(scores, labels, curve, costs)
    for name, chosen in subsets.items():
        part = Curve.from_scores(scores[chosen], labels[chosen]) if len(np.unique(labels[chosen])) == 2 else None
        figures[f"eer_{name}"], figures[f"min_dcf_{name}"] = (
            (part.eer(), part.min_dcf(costs)) if part else (np.nan, np.nan)
        )
    return Result(scores, curve, draws, figures)
