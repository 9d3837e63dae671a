"""Systems' figures on a set of trials, with intervals."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from spkver.arrays import Floats
from spkver.evaluation.measurement import Figures, OperatingPoints, measure
from spkver.evaluation.metrics import Curve
from spkver.evaluation.resampling import SpeakerBootstrap, interval, p_value
from spkver.evaluation.trial_set import SEX, SPLIT, TrialSet

LEADING_COLUMNS = (
    *("eer", "min_dcf", "eer_low", "eer_high", "min_dcf_low", "min_dcf_high"),
    *("act_dcf", "cllr", "min_cllr"),
)


class Result(NamedTuple):
    scores: Floats
    figures: Figures
    curve: Curve
    draws: Floats  # (draws, 1 + operating points): EER and each minDCF with the speakers resampled

    @property
    def subsets(self) -> list[Figures]:
        """The figures of each split and each sex."""
        return [level for level in self.figures["conditions"] if level["condition"] in (SPLIT, SEX)]


def evaluate(
    systems: Iterable[tuple[str, Floats]], trials: TrialSet, points: OperatingPoints, draws: int, seed: int
) -> dict[str, Result]:
    bootstrap = SpeakerBootstrap(trials.models.speakers, trials.tests.speakers, trials.labels, draws, seed)
    results = {}
    for name, scores in systems:
        figures, curve = measure(scores, trials.labels, points, trials.conditions)
        drawn = bootstrap.metrics(scores, *points.costs)
        figures["eer_low"], figures["eer_high"] = interval(drawn[:, 0])
        for point, values in zip(figures["operating_points"], drawn.T[1:], strict=True):
            point["min_dcf_low"], point["min_dcf_high"] = interval(values)
        results[name] = Result(scores, figures | figures["operating_points"][0], curve, drawn)
    return results


def paired_difference(first: Result, second: Result, points: OperatingPoints) -> Figures:
    """For EER and minDCF: the first system's less the second's, its 95% interval, and the p-value of no difference."""

    def summary(difference: float, drawn: Floats, unit: float = 1) -> dict[str, float]:
        low, high = interval(drawn)
        return {"difference": difference / unit, "low": low / unit, "high": high / unit, "p": p_value(drawn)}

    eers, *minima = (first.draws - second.draws).T
    at_costs = []
    for costs, drawn in zip(points.costs, minima, strict=True):
        gap = first.curve.min_dcf(costs) - second.curve.min_dcf(costs)
        both = {"min_dcf": summary(gap, drawn), "min_dcf_normalized": summary(gap, drawn, costs.default_dcf)}
        at_costs.append(both | vars(costs))
    eer = summary(first.figures["eer"] - second.figures["eer"], eers)
    return {"eer": eer, **at_costs[0], "operating_points": at_costs}


def flat_figures(result: Result, counts: Mapping[str, int]) -> dict[str, Any]:
    """The columns of results.tsv. Those of a second operating point end in _2, and so on."""
    figures = result.figures
    row = {name: figures[name] for name in LEADING_COLUMNS}
    row |= {f"{name}_{level['level']}": level[name] for level in result.subsets for name in ("eer", "min_dcf")}
    row |= counts
    row |= {name: value for name, value in figures.items() if name not in row and not isinstance(value, list)}
    return row | dict(_numbered(figures))


def _numbered(figures: Figures) -> Iterator[tuple[str, float]]:
    for kind in ("operating_points", "false_alarm_rates"):
        for number, point in enumerate(figures[kind], 1):
            yield from ((f"{name}_{number}" if number > 1 else name, value) for name, value in point.items())
