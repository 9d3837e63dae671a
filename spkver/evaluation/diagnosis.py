"""Where one system errs: by speaker, by item and by trial, at the threshold of its EER."""

from collections.abc import Iterator, Sequence

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.results import Result
from spkver.evaluation.table import Table, number
from spkver.evaluation.trial_set import Side, TrialSet
from spkver.scoring.evidence import NO_EVIDENCE

ROWS_SHOWN = 10
FEWEST_TRIALS = 30  # of each kind, for a level's EER to be singled out
CALIBRATION_LOSS = 0.05  # bits of Cllr over its minimum that still count as calibrated
AT_THE_EER = "At the threshold of the EER."


class Diagnosis:
    def __init__(self, result: Result, trials: TrialSet) -> None:
        self._scores, self._figures, self._trials = result.scores, result.figures, trials
        self._has_evidence = result.scores != NO_EVIDENCE
        accepted = self._has_evidence & (result.scores >= result.figures["eer_threshold"])
        self._misses, self._alarms = trials.labels & ~accepted, ~trials.labels & accepted

    def findings(self) -> Iterator[str]:
        """The main causes of error, in sentences."""
        figures, trials = self._figures, self._trials
        yield (
            f"At the threshold of its EER it misses {self._misses.sum()} of {figures['targets']} targets, "
            f"and accepts {self._alarms.sum()} of {figures['trials'] - figures['targets']} nontargets."
        )
        if figures["no_evidence"]:
            yield (
                "{no_evidence} trials have no evidence, since the model or the test has too little speech or no words. "
                "They are rejected, which makes {no_evidence_targets} of the misses.".format(**figures)
            )
        for name, errors, kind in (("misses", self._misses, True), ("false alarms", self._alarms, False)):
            own = trials.labels == kind
            if errors.any():
                yield self._concentration(name, trials.models.speakers[errors], trials.models.speakers[own])
        yield from self._hardest_levels()
        verdict = "are" if figures["cllr"] - figures["min_cllr"] <= CALIBRATION_LOSS else "are not"
        yield (
            f"Its scores {verdict} calibrated as log-likelihood ratios: Cllr is {figures['cllr']:.3f}, "
            f"and the best calibration would give {figures['min_cllr']:.3f}."
        )

    @staticmethod
    def _concentration(name: str, speakers_of_errors: Ints, speakers_of_trials: Ints) -> str:
        trials = np.bincount(speakers_of_trials)
        errors = np.bincount(speakers_of_errors, minlength=len(trials))
        ranked = np.argsort(-errors, kind="stable")
        worst = ranked[: 1 + np.searchsorted(errors[ranked].cumsum(), errors.sum() / 2)]
        return (
            f"The models of {len(worst)} of {np.count_nonzero(trials)} speakers make "
            f"{errors[worst].sum() / errors.sum():.0%} of the {name}, in {trials[worst].sum() / trials.sum():.0%} "
            "of the trials of that kind."
        )

    def _hardest_levels(self) -> Iterator[str]:
        """For the three conditions over whose levels the EER differs most."""
        ranges = []
        for condition in self._trials.conditions:
            levels = [
                (level["eer"], level["level"])
                for level in self._figures["conditions"]
                if level["condition"] == condition
                and min(level["targets"], level["trials"] - level["targets"]) >= FEWEST_TRIALS
            ]
            if levels and (spread := max(levels)[0] - min(levels)[0]):
                ranges.append((spread, condition, *max(levels), *min(levels)))
        for _, condition, most, hardest, least, easiest in sorted(ranges, reverse=True)[:3]:
            yield f"By {condition}, the EER runs from {most:.2f}% ({hardest}) down to {least:.2f}% ({easiest})."

    def tables(self) -> Iterator[Table]:
        trials = self._trials
        tables = [
            self._most_errors("Speakers whose models err most", "speaker", trials.speakers, trials.models.speakers),
            self._most_errors(
                "Test items that err most", "item", trials.tests.names, trials.tests.trial_rows, trials.tests.quality
            ),
            self._worst_trials("Lowest target scores", trials.labels, self._scores),
            self._worst_trials("Highest nontarget scores", ~trials.labels, -self._scores),
            self._without_evidence(),
        ]
        return (table for table in tables if table.rows)

    def _most_errors(
        self, title: str, heading: str, names: Sequence[str], owners: Ints, quality: Floats | None = None
    ) -> Table:
        labels = self._trials.labels
        kinds = (self._misses, labels, self._alarms, ~labels)
        misses, targets, alarms, nontargets = (np.bincount(owners[kind], minlength=len(names)) for kind in kinds)
        shares = (misses / max(misses.sum(), 1), alarms / max(alarms.sum(), 1))
        rows = [
            [
                names[row],
                *(f"{misses[row]} of {targets[row]}", f"{shares[0][row]:.1%}"),
                *(f"{alarms[row]} of {nontargets[row]}", f"{shares[1][row]:.1%}"),
                *_quality_cells(quality, row),
            ]
            for row in _lowest(-shares[0] - shares[1], misses + alarms > 0)
        ]
        header = [heading, "misses", "share of all", "false alarms", "share of all", *_quality_headings(quality)]
        return Table(title, header, rows, AT_THE_EER)

    def _worst_trials(self, title: str, kind: Bools, ranking: Floats) -> Table:
        models, tests = self._trials.models, self._trials.tests
        rows = [
            [
                *(side.names[side.trial_rows[row]] for side in (models, tests)),
                ", ".join(dict.fromkeys(self._trials.speakers[side.speakers[row]] for side in (models, tests))),
                f"{self._scores[row]:.3f}",
                *(cell for side in (models, tests) for cell in _quality_cells(side.quality, side.trial_rows[row])),
            ]
            for row in _lowest(ranking, kind & self._has_evidence)
        ]
        header = ["model", "item", "speakers", "score", *_quality_headings(models.quality, "model's ")]
        header += _quality_headings(tests.quality, "item's ")
        return Table(title, header, rows, "To look at an item: spkver plot-item DATA_DIR ITEM item.png", text_columns=3)

    def _without_evidence(self) -> Table:
        def empty(side: Side, role: str) -> list[list[str]]:
            trials, scored = (
                np.bincount(rows, minlength=len(side.names))
                for rows in (side.trial_rows, side.trial_rows[self._has_evidence])
            )
            return [
                [side.names[row], role, str(trials[row]), *_quality_cells(side.quality, row)]
                for row in _lowest(-trials, (trials > 0) & (scored == 0))
            ]

        rows = empty(self._trials.models, "model") + empty(self._trials.tests, "test")
        header = ["name", "role", "trials", *_quality_headings(self._trials.tests.quality)]
        note = f"Up to {ROWS_SHOWN} of each. Their trials are rejected at every threshold."
        return Table("Models and items with no evidence in any trial", header, rows, note, text_columns=2)


def _lowest(values: Floats | Ints, among: Bools) -> Ints:
    rows = np.flatnonzero(among)
    if len(rows) > ROWS_SHOWN:
        rows = rows[values[rows] <= np.partition(values[rows], ROWS_SHOWN)[ROWS_SHOWN]]
    return rows[np.argsort(values[rows], kind="stable")[:ROWS_SHOWN]]


def _quality_headings(quality: Floats | None, whose: str = "") -> list[str]:
    return [] if quality is None else [f"{whose}speech\N{NO-BREAK SPACE}(s)", f"{whose}SNR\N{NO-BREAK SPACE}(dB)"]


def _quality_cells(quality: Floats | None, row: int) -> list[str]:
    return [] if quality is None else [number(value, 1) for value in quality[row]]
