"""Write a task's results as results.txt, results.tsv and a self-contained report.html.

\b
Example:
  spkver report --det report/det.png task exp/scores/gmm.txt exp/scores/upsk.txt report
"""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.measuring import cost_options, system_names, write_figure
from spkver.cli.params import TASK_FOLDER, CommaList, InFile, OutFile, OutFolder, seed_option
from spkver.cli.stage import stage
from spkver.cli.task_results import TaskResults, draws_option
from spkver.errors import InputError
from spkver.evaluation import diagnosis, figures, tables
from spkver.evaluation.metrics import Costs
from spkver.evaluation.page import Page
from spkver.io.outputs import write_lines
from spkver.io.task import Task
from spkver.jobs.experiment import read_records

SYSTEMS_DRAWN = 6
FORMULA_STARTS = tuple("=+-@")


@stage
@click.option("--det", type=OutFile(), help="Also draw DET curves into this file.")
@click.option(
    "--det-systems", type=CommaList(click.STRING), show_default=f"the best {SYSTEMS_DRAWN}", help="Those to draw."
)
@click.option("--figure", type=InFile(), multiple=True, help="A PNG from align-kernel to show.")
@click.option("--note", multiple=True, help="A sentence to print with the results.")
@click.option("--define", metavar="NAME=TEXT", multiple=True, help="What a system's name stands for.")
@click.option("--quality", type=InFile(), help="Each item's length of speech and SNR, from detect-speech.")
@draws_option
@seed_option
@cost_options
@click.argument("task_dir", type=TASK_FOLDER)
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("out_dir", type=OutFolder("results.txt", "results.tsv", "report.html"))
def command(task_dir: Path, scores: tuple[Path, ...], out_dir: Path, note: tuple[str, ...], **options: Any) -> str:
    task, names = Task(task_dir), system_names(scores)
    page = Page(f"Speaker verification on {task_dir.resolve().name}")
    counts = {"trials": len(task.labels), "labelled": int(task.labelled.sum()), "targets": int(task.labels.sum())}
    notes = ["{trials} trials are scored; {labelled} have labels, and {targets} are target.".format(**counts), *note]
    notes += [definition.replace("=", ": ", 1) for definition in options["define"]]
    page.section("Results")
    for sentence in notes:
        page.paragraph(sentence)
    if counts["labelled"]:
        costs = Costs(options["p_target"], options["c_miss"], options["c_fa"])
        results = TaskResults(task, scores, costs, options["draws"], options["seed"])
        shown = [
            *tables.paper_tables(results.by_system),
            tables.summary_table(results.by_system, list(results.subsets)),
        ]
        rows = [{"system": name, **result.figures, **counts} for name, result in results.by_system.items()]
        _add_results(page, task, results, shown, options["det"], options["det_systems"])
    else:
        for path in scores:
            task.read_scores(path)
        shown, rows = [], [{"system": name, **counts} for name in names]
    _add_figures_and_steps(page, options["figure"], out_dir)
    write_lines(out_dir / "results.txt", [*(f"{table.as_text()}\n" for table in shown), *notes])
    write_lines(out_dir / "results.tsv", [_tab_separated(rows)])
    write_lines(out_dir / "report.html", [page.html()])
    return f"{len(scores)} systems, {counts['trials']} trials"


def _add_results(
    page: Page,
    task: Task,
    results: TaskResults,
    shown: Sequence[tables.Table],
    det: Path | None,
    drawn: Sequence[str] | None,
) -> None:
    by_system, labels = results.by_system, results.labels
    if unknown := [name for name in drawn or [] if name not in by_system]:
        raise InputError(f"--det-systems: there are no scores for '{unknown[0]}'")
    ranked = sorted(by_system, key=lambda name: by_system[name].figures["eer"])
    best, drawn = by_system[ranked[0]], drawn or ranked[:SYSTEMS_DRAWN]
    for table in [shown[-1], *shown[:-1]]:
        page.table(table)
    if len(ranked) > 1:
        page.table(diagnosis.comparison_table(by_system, ranked[0]))
    page.table(tables.calibration_table(by_system))
    page.section("DET curves")
    curves = figures.det_figure({name: by_system[name].curve for name in dict.fromkeys([*drawn, ranked[0]])})
    page.figure(figures.render(curves), "Splits pooled, on normal-deviate axes. A dot marks each EER.")
    if det:
        write_figure(det, figures.det_figure({name: by_system[name].curve for name in drawn}))
    page.section("Score distributions")
    panels = {name: (by_system[name].scores, labels) for name in ranked[:SYSTEMS_DRAWN]}
    page.figure(figures.render(figures.distributions_figure(panels)), "The systems with the lowest EER.")
    page.section("Worst errors")
    page.paragraph(f"Those of {ranked[0]}, which has the lowest EER.")
    page.table(
        diagnosis.worst_speakers(best.scores, labels, best.figures["eer"], results.model_speakers, task.speakers)
    )
    rows = np.flatnonzero(task.labelled)
    for table in diagnosis.worst_trials(best.scores, labels, lambda row: task.trial(rows[row])):
        page.table(table)


def _add_figures_and_steps(page: Page, alignment_figures: Sequence[Path], experiment: Path) -> None:
    if alignment_figures:
        page.section("Kernel alignment")
    for path in alignment_figures:
        page.figure(path.read_bytes(), f"{path.stem}: kernel values between pairs of items.")
    records = {name: record for name, record in read_records(experiment).items() if record["stage"] != "report"}
    if records:
        page.section("Settings and time")
        page.paragraph((experiment / "log" / "versions.txt").read_text(encoding="utf-8").strip().replace("\n", ", "))
        rows = [
            [
                name,
                record["stage"],
                f"{record['seconds']:.1f}",
                " ".join(f"{o}={v}" for o, v in record["settings"].items() if v is not None),
            ]
            for name, record in records.items()
        ]
        page.table(
            tables.Table("Every finished step of the experiment", ["step", "stage", "seconds", "settings"], rows),
            prose=True,
        )


def _tab_separated(rows: Sequence[dict[str, Any]]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.startswith(FORMULA_STARTS) else value  # or a spreadsheet would run it
        return str(value) if isinstance(value, int) else "" if np.isnan(value) else f"{value:.5g}"

    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [rows[0], *(map(cell, row.values()) for row in rows)]
    )
    return text.getvalue().removesuffix("\n")
