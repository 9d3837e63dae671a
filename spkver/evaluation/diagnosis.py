"""Tables that show where a system errs, and whether two systems really differ."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.resampling import interval, p_value
from spkver.evaluation.results import Result
from spkver.evaluation.tables import Table

ROWS_SHOWN = 10


def paired_difference(first: Result, second: Result) -> dict[str, dict[str, float]]:
    """For EER and minDCF: the first system's less the second's, its 95% interval, and the p-value of no difference."""
    differences = {}
    for metric, drawn in zip(("eer", "min_dcf"), (first.draws - second.draws).T, strict=True):
        low, high = interval(drawn)
        differences[metric] = {
            "difference": first.figures[metric] - second.figures[metric],
            "low": low,
            "high": high,
            "p": p_value(drawn),
        }
    return differences


def comparison_table(results: Mapping[str, Result], reference: str) -> Table:
    rows = []
    for name in [name for name in results if name != reference]:
        eer, dcf = paired_difference(results[name], results[reference]).values()
        rows.append([name, *_difference_cells(eer, 2), *_difference_cells(dcf, 4)])
    header = ["system", "EER %", "95% interval", "p", "minDCF", "95% interval", "p"]
    return Table(f"Each system less {reference}, on the same draws of speakers", header, rows)


def _difference_cells(found: Mapping[str, float], digits: int) -> list[str]:
    return [
        f"{found['difference']:+.{digits}f}",
        f"{found['low']:+.{digits}f} to {found['high']:+.{digits}f}",
        f"{found['p']:.3f}",
    ]


def worst_speakers(scores: Floats, labels: Bools, eer: float, model_speakers: Ints, names: Sequence[str]) -> Table:
    accepted = scores > np.quantile(scores[~labels], 1 - eer / 100)
    kinds = (labels & ~accepted, labels, ~labels & accepted, ~labels)
    misses, targets, alarms, nontargets = (np.bincount(model_speakers[kind], minlength=len(names)) for kind in kinds)
    shares = (misses / max(misses.sum(), 1), alarms / max(alarms.sum(), 1))
    worst = [
        speaker for speaker in np.argsort(-sum(shares), kind="stable")[:ROWS_SHOWN] if misses[speaker] + alarms[speaker]
    ]
    rows = [
        [
            names[s],
            f"{misses[s]} of {targets[s]}",
            f"{shares[0][s]:.0%}",
            f"{alarms[s]} of {nontargets[s]}",
            f"{shares[1][s]:.0%}",
        ]
        for s in worst
    ]
    header = ["speaker", "misses", "share of all", "false alarms", "share of all"]
    return Table("Speakers whose models err most, at the EER threshold", header, rows)


def worst_trials(scores: Floats, labels: Bools, ids_of: Callable[[int], tuple[str, str]]) -> list[Table]:
    tables = []
    for title, kind, sign in (("Lowest target scores", labels, 1), ("Highest nontarget scores", ~labels, -1)):
        rows = np.flatnonzero(kind)[np.argsort(sign * scores[kind], kind="stable")[:ROWS_SHOWN]]
        tables.append(Table(title, ["model", "item", "score"], [[*ids_of(row), f"{scores[row]:.3f}"] for row in rows]))
    return tables
