"""Tables of systems' figures. Each says at which operating point it was measured."""

from collections.abc import Iterator, Mapping

from spkver.evaluation.measurement import Figures, OperatingPoints
from spkver.evaluation.metrics import Costs
from spkver.evaluation.results import Result, paired_difference
from spkver.evaluation.table import Table, number

INTERVALS = "Intervals resample the speakers."


def eer_cells(figures: Figures) -> list[str]:
    return [number(figures["eer"], 2), f"{number(figures['eer_low'], 2)}-{number(figures['eer_high'], 2)}"]


def dcf_cells(figures: Figures, costs: Costs, name: str = "min_dcf") -> list[str]:
    return [number(figures[name], costs.decimals), number(figures[f"{name}_normalized"], 3)]


def difference_cells(found: Mapping[str, float], decimals: int) -> list[str]:
    difference, low, high = (number(found[name], decimals, "+") for name in ("difference", "low", "high"))
    return [difference, f"{low} to {high}", f"{found['p']:.3f}"]


def summary_table(results: Mapping[str, Result], costs: Costs) -> Table:
    header = ["system", "EER %", "95% interval", "minDCF", "normalised"]
    header += [level["level"] for level in next(iter(results.values())).subsets]
    rows = [
        [
            name,
            *eer_cells(own.figures),
            *dcf_cells(own.figures, costs),
            *(number(level["eer"], 2) for level in own.subsets),
        ]
        for name, own in results.items()
    ]
    note = f"minDCF is at {costs}. {INTERVALS}"
    if any(result.figures["no_evidence"] for result in results.values()):
        header.append("no evidence")
        rows = [[*row, str(result.figures["no_evidence"])] for row, result in zip(rows, results.values(), strict=True)]
        note += " Trials with no evidence count as rejected."
    return Table("All systems, with EER % by split and sex", header, rows, note)


def cost_table(results: Mapping[str, Result], points: OperatingPoints) -> Table:
    rows = []
    for name, result in results.items():
        figures, information = result.figures, [number(result.figures[key], 3) for key in ("cllr", "min_cllr")]
        for place, (costs, point) in enumerate(zip(points.costs, figures["operating_points"], strict=True)):
            cells = [str(place + 1), *dcf_cells(point, costs), *dcf_cells(point, costs, "act_dcf")]
            rows.append(["", *cells, "", ""] if place else [name, *cells, *information])
        if len(points.costs) > 1:
            least, actual = (number(figures[f"mean_{kind}_dcf_normalized"], 3) for kind in ("min", "act"))
            rows.append(["", "mean", "", least, "", actual, "", ""])
    header = ["system", "point", "minDCF", "normalised", "actual DCF", "normalised", "Cllr", "minimum Cllr"]
    note = " ".join(f"Point {place} is {costs}." for place, costs in enumerate(points.costs, 1))
    if len(points.costs) == 1:
        header, *rows = ([row[0], *row[2:]] for row in [header, *rows])
        note = f"DCFs are at {points.costs[0]}."
    note += " Actual DCF and Cllr take the scores as log-likelihood ratios, which only calibrated ones are."
    return Table("Costs and calibration", header, rows, note)


def threshold_table(results: Mapping[str, Result], points: OperatingPoints) -> Table:
    header = ["system", "at the EER"]
    header += [cell for rate in points.false_alarm_rates for cell in (f"at {100 * rate:g}% false alarms", "misses %")]
    rows = []
    for name, result in results.items():
        rows.append([name, f"{result.figures['eer_threshold']:.6g}"])
        for point in result.figures["false_alarm_rates"]:
            rows[-1] += [f"{point['threshold']:.6g}", number(point["miss_percent"], 2)]
    return Table("Thresholds", header, rows, "They were set on these trials. A score at or above one is accepted.")


def condition_table(system: str, figures: Figures, costs: Costs) -> Table:
    header = ["condition", "level", "trials", "targets", "EER %", "minDCF", "normalised", "misses %", "false alarms %"]
    rows, previous = [], None
    for level in figures["conditions"]:
        names = [level["condition"] if level["condition"] != previous else "", level["level"]]
        errors = [number(level[name], 2) for name in ("miss_percent", "false_alarm_percent")]
        counts = [str(level["trials"]), str(level["targets"])]
        rows.append([*names, *counts, number(level["eer"], 2), *dcf_cells(level, costs), *errors])
        previous = level["condition"]
    note = f"minDCF is at {costs}. Misses and false alarms are at the EER threshold of all the trials."
    return Table(f"{system} by condition", header, rows, note, text_columns=2)


def comparison_tables(results: Mapping[str, Result], reference: str, points: OperatingPoints) -> Iterator[Table]:
    """One for each operating point."""
    others = {name: paired_difference(own, results[reference], points) for name, own in results.items()}
    del others[reference]
    header = ["system", "EER %", "95% interval", "p", "minDCF", "95% interval", "p", "normalised"]
    for place, costs in enumerate(points.costs if others else ()):
        rows = []
        for name, found in others.items():
            point = found["operating_points"][place]
            normalized = number(point["min_dcf_normalized"]["difference"], 3, "+")
            rows.append(
                [
                    name,
                    *difference_cells(found["eer"], 2),
                    *difference_cells(point["min_dcf"], costs.decimals),
                    normalized,
                ]
            )
        note = f"minDCF is at {costs}. A difference whose interval holds 0 may be chance."
        yield Table(f"Each system less {reference}, on the same draws of speakers", header, rows, note)
