"""Write a task's results as text, tab-separated values, LaTeX and a self-contained report.html.

The page leads with the result, and then shows where one system errs: by condition, speaker, item and trial. Conditions
are the trial lists' further columns, the files data/utt2*, and with --quality the length of speech and the SNR.

\b
Example:
  spkver report --det report/det.png task exp/scores/gmm.txt exp/scores/upsk.txt report
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli import measuring
from spkver.cli.params import TASK_FOLDER, CommaList, InFile, OutFile, OutFolder, seed_option
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.evaluation.report import FILES, SYSTEMS_DRAWN, Context, Report, unlabelled_report
from spkver.evaluation.results import evaluate
from spkver.io.outputs import write_lines
from spkver.io.task import Task
from spkver.io.trial_sets import task_trials
from spkver.jobs.experiment import read_records


@stage
@click.option("--det", type=OutFile(), multiple=True, help="Also draw DET curves into this .png, .pdf or .svg file.")
@click.option(
    "--det-systems", type=CommaList(click.STRING), show_default=f"the best {SYSTEMS_DRAWN}", help="Those to draw."
)
@click.option("--explain", metavar="NAME", show_default="the best", help="The system whose errors are taken apart.")
@click.option("--figure", type=InFile(), multiple=True, help="A PNG from align-kernel to show.")
@click.option("--note", multiple=True, help="A sentence to print with the results.")
@click.option("--define", metavar="NAME=TEXT", multiple=True, help="What a system's name stands for.")
@measuring.quality_option
@measuring.draws_option
@seed_option
@measuring.false_alarm_option
@measuring.operating_point_options
@click.argument("task_dir", type=TASK_FOLDER)
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("out_dir", type=OutFolder(*FILES))
def command(task_dir: Path, scores: tuple[Path, ...], out_dir: Path, **options: Any) -> str:
    task, names, drawn = Task(task_dir), measuring.system_names(scores), options["det_systems"] or ()
    for option, name in [("explain", options["explain"]), *(("det-systems", name) for name in drawn)]:
        if name is not None and name not in names:
            raise InputError(f"--{option}: there are no scores for '{name}'")
    context = _context(task, names, out_dir, options)
    systems = [(name, task.read_scores(path)[task.labelled]) for name, path in zip(names, scores, strict=True)]
    if task.labelled.any():
        trials, points = task_trials(task, task.labelled, options["quality"], with_conditions=True), options["points"]
        report = Report(evaluate(systems, trials, points, options["draws"], options["seed"]), trials, points)
        files = report.files(context, drawn, options["explain"])
        for path in options["det"]:
            measuring.write_figure(path, report.det_figure(drawn))
    else:
        files = unlabelled_report(context)
    for name, lines in files.items():
        write_lines(out_dir / name, lines)
    return f"{len(scores)} systems, {len(task.labels)} trials"


def _context(task: Task, names: list[str], experiment: Path, options: dict[str, Any]) -> Context:
    if faulty := [text for text in options["define"] if "=" not in text]:
        raise InputError(f"--define: expected NAME=what it stands for, found '{faulty[0]}'")
    steps = {name: step for name, step in read_records(experiment).items() if not step["stage"].startswith("report")}
    versions = (experiment / "log" / "versions.txt").read_text(encoding="utf-8") if steps else ""
    return Context(
        f"Speaker verification on {task.folder.resolve().name}",
        names,
        {"trials": len(task.labels), "labelled": int(task.labelled.sum()), "targets": int(task.labels.sum())},
        options["note"],
        dict(text.split("=", 1) for text in options["define"]),
        {path.stem: path.read_bytes() for path in options["figure"]},
        steps,
        ", ".join(versions.splitlines()),
    )
