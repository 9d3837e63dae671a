"""A task's results as the files of a report: text, tab-separated values, LaTeX and one page of HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from spkver.evaluation import figures, tables
from spkver.evaluation.diagnosis import Diagnosis
from spkver.evaluation.measurement import OperatingPoints
from spkver.evaluation.page import Page
from spkver.evaluation.paper_tables import paper_tables
from spkver.evaluation.results import Result, flat_figures
from spkver.evaluation.table import Table, latex_document, tab_separated
from spkver.evaluation.trial_set import TrialSet

FILES = ("results.txt", "results.tsv", "results-by-condition.tsv", "results.tex", "report.html")
SYSTEMS_DRAWN = 6


@dataclass
class Context:
    """What a report tells besides the measurements."""

    title: str
    systems: Sequence[str]
    counts: Mapping[str, int]  # trials, labelled, targets
    notes: Sequence[str] = ()
    definitions: Mapping[str, str] = field(default_factory=dict)
    alignment_figures: Mapping[str, bytes] = field(default_factory=dict)
    steps: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the experiment's records
    versions: str = ""

    @property
    def sentences(self) -> list[str]:
        counted = "{trials} trials are scored; {labelled} have labels, and {targets} are target.".format(**self.counts)
        return [counted, *self.notes]

    def files(
        self,
        page: Page,
        printed: Sequence[Table],
        typeset: Sequence[Table],
        rows: Sequence[Any],
        condition_rows: Sequence[Any],
    ) -> dict[str, list[str]]:
        """The lines of each of FILES, with this context at the end of the text and of the page."""
        if self.alignment_figures:
            page.section("Kernel alignment")
        for name, image in self.alignment_figures.items():
            page.figure(image, f"{name}: kernel values between pairs of items.")
        if self.definitions:
            page.section("What the names stand for")
            page.definitions(self.definitions)
        if self.steps:
            page.section("Settings and time")
            page.table(self._step_table())
        text = [*(f"{table.as_text()}\n" for table in printed), *self.sentences]
        if self.definitions:
            text += ["", "What the names stand for", *(f"{name}: {said}" for name, said in self.definitions.items())]
        by_condition = tab_separated(condition_rows, ["system", "condition", "level"])
        contents = text, tab_separated(rows), by_condition, latex_document(typeset), [page.html()]
        return dict(zip(FILES, contents, strict=True))

    def _step_table(self) -> Table:
        def settings(record: Mapping[str, Any]) -> str:
            return " ".join(f"{name}={value}" for name, value in record["settings"].items() if value not in (None, []))

        rows = [[name, step["stage"], settings(step), f"{step['seconds']:.1f}"] for name, step in self.steps.items()]
        header = ["step", "stage", "settings", "seconds"]
        return Table("Every finished step of the experiment", header, rows, self.versions, text_columns=3)


def unlabelled_report(context: Context) -> dict[str, list[str]]:
    page = Page(context.title, "The trials have no labels, so there are scores but no error rates.")
    page.section("Results")
    page.bullets(context.sentences)
    return context.files(page, [], [], [{"system": name, **context.counts} for name in context.systems], [])


class Report:
    def __init__(self, results: Mapping[str, Result], trials: TrialSet, points: OperatingPoints) -> None:
        self._results, self._trials, self._points = results, trials, points
        self._ranked = sorted(results, key=lambda name: results[name].figures["eer"])

    def det_figure(self, systems: Sequence[str] = ()) -> Figure:
        return figures.det_figure({name: self._results[name].curve for name in systems or self._ranked[:SYSTEMS_DRAWN]})

    def files(self, context: Context, drawn: Sequence[str] = (), explained: str | None = None) -> dict[str, list[str]]:
        """`drawn` have their DET curves beside the best system's, and `explained` has its errors taken apart."""
        results, points, best = self._results, self._points, self._ranked[0]
        explained = explained or best
        papers, summary = list(paper_tables(results, points.costs[0])), tables.summary_table(results, points.costs[0])
        costs, thresholds = tables.cost_table(results, points), tables.threshold_table(results, points)
        conditions = tables.condition_table(explained, results[explained].figures, points.costs[0])
        page = Page(context.title, self._lead())
        page.section("Results")
        page.table(summary)
        page.paragraph(" ".join(context.sentences))
        curves = figures.render(self.det_figure([*drawn, best] if drawn else ()), "svg")
        page.figure(curves, "DET curves of all splits together. Lower is better, and a marker shows each EER.")
        for table in [*papers, *tables.comparison_tables(results, best, points)]:
            page.table(table)
        self._explain(page, explained, conditions)
        page.section("Costs, thresholds and scores")
        page.table(costs)
        page.table(thresholds)
        if others := [name for name in self._ranked if name != explained][: SYSTEMS_DRAWN - 2]:
            panels = {name: (results[name].scores, self._trials.labels) for name in others}
            distributions = figures.render(figures.distributions_figure(panels, columns=2), "svg")
            page.figure(distributions, "Score distributions of the other systems with the lowest EER.")
        rows = [{"system": name, **flat_figures(result, context.counts)} for name, result in results.items()]
        levels = [
            {"system": name, **level, **vars(points.costs[0])}
            for name, result in results.items()
            for level in result.figures["conditions"]
        ]
        # A recipe ends by printing the text, so that holds little beyond what was asked for.
        printed = [*papers, summary]
        printed += [costs] if points.costs[1:] else []
        printed += [thresholds] if points.false_alarm_rates != OperatingPoints().false_alarm_rates else []
        return context.files(page, printed, [*papers, summary, costs, thresholds, conditions], rows, levels)

    def _lead(self) -> str:
        name = self._ranked[0]
        among = f"Of {len(self._ranked)} systems, {name} has the lowest EER:" if self._ranked[1:] else f"{name} has EER"
        own, costs = self._results[name].figures, self._points.costs[0]
        (eer, spread), (least, normalized) = tables.eer_cells(own), tables.dcf_cells(own, costs)
        return f"{among} {eer}% (95% interval {spread}). Its minDCF is {least}, or {normalized} normalised, at {costs}."

    def _explain(self, page: Page, name: str, conditions: Table) -> None:
        result = self._results[name]
        diagnosis = Diagnosis(result, self._trials)
        page.section("Why did it fail?")
        page.paragraph(f"This section is about {name}.")
        page.bullets(diagnosis.findings())
        figure = figures.calibration_figure(result.scores, self._trials.labels, result.figures["eer_threshold"])
        page.figure(
            figures.render(figure, "svg"),
            "Left: errors lie where the two kinds overlap. Right: the log of how much more often targets than "
            "nontargets get each score. A calibrated score equals it.",
        )
        for table in [conditions, *diagnosis.tables()]:
            page.table(table)
