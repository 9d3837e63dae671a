"""Every figure that is measured from one system's scores and the trials' labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, TypeAlias

from spkver.arrays import Bools, Floats
from spkver.errors import InputError
from spkver.evaluation.conditions import Levels, by_condition
from spkver.evaluation.metrics import NAMED_COSTS, Costs, Curve, SortedScores, actual_dcf, cllr, min_cllr

Figures: TypeAlias = dict[str, Any]  # as `eer --json` prints them


class OperatingPoints(NamedTuple):
    """Where to measure. A figure that is given once is that of the first `costs`."""

    costs: tuple[Costs, ...] = (Costs(),)
    false_alarm_rates: tuple[float, ...] = (0.01,)

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        p_targets: Sequence[float],
        c_misses: Sequence[float],
        c_fas: Sequence[float],
        false_alarm_rates: Sequence[float],
    ) -> "OperatingPoints":
        """The named points, then one for each prior. A single prior or cost serves for all."""
        costs = [point for name in names for point in NAMED_COSTS[name]]
        fields = {"p_target": p_targets, "c_miss": c_misses, "c_fa": c_fas}
        count = max(map(len, fields.values()))
        if any(1 < len(values) < count for values in fields.values()):
            found = f"{len(p_targets)}, {len(c_misses)} and {len(c_fas)} values"
            raise InputError(f"--p-target, --c-miss and --c-fa have {found}; give each one value, or the same number")
        for point in range(count):
            costs.append(Costs(**{name: values[point % len(values)] for name, values in fields.items() if values}))
        default = cls()
        rates = tuple(dict.fromkeys(false_alarm_rates))
        return cls(tuple(dict.fromkeys(costs)) or default.costs, rates or default.false_alarm_rates)


def measure(
    scores: Floats, labels: Bools, points: OperatingPoints, conditions: Mapping[str, Levels]
) -> tuple[Figures, Curve]:
    ordered = SortedScores(scores, labels)
    threshold, curve = ordered.threshold_at_eer(), ordered.curve()
    at_costs = [_at_costs(curve.min_dcf(costs), actual_dcf(scores, labels, costs), costs) for costs in points.costs]
    figures: Figures = {"eer": curve.eer(), **at_costs[0], "cllr": cllr(scores, labels), "min_cllr": min_cllr(curve)}
    figures |= {
        "trials": len(labels),
        "targets": ordered.target_count,
        "no_evidence": len(labels) - len(ordered.targets) - len(ordered.nontargets),
        "no_evidence_targets": ordered.target_count - len(ordered.targets),
        "eer_threshold": threshold,
        "operating_points": at_costs,
        "false_alarm_rates": [_at_false_alarm_rate(ordered, rate) for rate in points.false_alarm_rates],
        "conditions": by_condition(scores, labels, conditions, threshold, points.costs[0]),
    }
    if len(at_costs) > 1:
        for name in ("min_dcf_normalized", "act_dcf_normalized"):
            figures[f"mean_{name}"] = sum(point[name] for point in at_costs) / len(at_costs)
    return figures, curve


def _at_costs(least: float, actual: float, costs: Costs) -> Figures:
    raw = {"min_dcf": least, "act_dcf": actual}
    return raw | {f"{name}_normalized": cost / costs.default_dcf for name, cost in raw.items()} | asdict(costs)


def _at_false_alarm_rate(ordered: SortedScores, rate: float) -> Figures:
    threshold = ordered.threshold_at_false_alarm(rate)
    miss, false_alarm = ordered.errors(threshold)
    percents = {"miss_percent": 100 * miss, "false_alarm_percent": 100 * false_alarm}
    return {"false_alarm_rate": rate, "threshold": threshold, **percents}


def describe(system: str, figures: Figures, points: OperatingPoints) -> Iterator[str]:
    """The figures as lines of text."""
    yield (
        "{}: EER {eer:.2f}%, minDCF {min_dcf:.{decimals}f}, actual DCF {act_dcf:.{decimals}f}, Cllr {cllr:.3f}, "
        "minimum Cllr {min_cllr:.3f}".format(system, decimals=points.costs[0].decimals, **figures)
    )
    for costs, point in zip(points.costs, figures["operating_points"], strict=True):
        yield (
            "  at {}: minDCF {min_dcf:.{decimals}f} (normalised {min_dcf_normalized:.4f}), "
            "actual DCF {act_dcf:.{decimals}f} (normalised {act_dcf_normalized:.4f})"
        ).format(costs, decimals=costs.decimals, **point)
    if len(points.costs) > 1:
        yield (
            "  mean of these points, normalised: minDCF {mean_min_dcf_normalized:.4f}, "
            "actual DCF {mean_act_dcf_normalized:.4f}".format(**figures)
        )
    yield f"  at the EER: threshold {figures['eer_threshold']:.8g}"
    for point in figures["false_alarm_rates"]:
        yield (
            "  at {:g}% false alarms: threshold {threshold:.8g}, with {false_alarm_percent:.3g}% false alarms "
            "and {miss_percent:.2f}% misses".format(100 * point["false_alarm_rate"], **point)
        )
    if figures["no_evidence"]:
        yield "  {no_evidence} trials ({no_evidence_targets} target) have no evidence and are rejected".format(
            **figures
        )
