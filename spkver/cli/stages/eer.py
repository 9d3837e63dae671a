"""Measure scores against trial labels: EER, minDCF, Cllr, thresholds and DET curves.

Give one or more score files and then the trial list, which may be left out if the scores have labels. Further columns
of the list are conditions, and each is measured apart. Actual DCF and Cllr take scores as natural log-likelihood
ratios, which `fuse` makes. docs/evaluation.md defines every figure.

\b
Example:
  spkver eer --det det.png gmm.txt upsk.txt task/split1/trials
  spkver eer --operating-point sre16,voxsrc --false-alarm-rate 0.001 gmm.txt task/split1/trials
"""

from pathlib import Path

import click

from spkver.cli import measuring
from spkver.cli.params import InFile, OutFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.evaluation.measurement import OperatingPoints, describe, measure
from spkver.evaluation.tables import condition_table
from spkver.io.trial_sets import list_conditions
from spkver.io.trials import Scores, Trials


@stage
@click.option("--json/--no-json", "as_json", help="Print one JSON object for each system.")
@click.option("--det", type=OutFile(), help="Draw the DET curves into this .png, .pdf or .svg file.")
@click.option("--by", type=InFile(), multiple=True, help="Also measure by what this utt2* file says of the test items.")
@measuring.quality_option
@measuring.false_alarm_option
@measuring.operating_point_options
@click.argument("files", metavar="SCORES... [TRIALS]", type=InFile(), nargs=-1, required=True)
def command(
    as_json: bool,
    det: Path | None,
    by: tuple[Path, ...],
    quality: Path | None,
    points: OperatingPoints,
    files: tuple[Path, ...],
) -> str:
    labelled = Scores(files[0]) if len(files) == 1 else _labelled_scores(files[-1])
    if labelled is not None and labelled.labels is None:
        raise InputError(f"{files[-1]}: these scores have no labels; name the trial list after them")
    trials, paths = (Trials(files[-1]), files[:-1]) if labelled is None else (labelled.as_trials(), files)
    labels, conditions = trials.two_classes(), list_conditions(trials, by, quality)
    curves, lines = {}, list[str]()
    for name, path in zip(measuring.system_names(paths), paths, strict=True):
        scores = labelled if labelled is not None and path == labelled.path else Scores(path)
        figures, curves[name] = measure(scores.of(trials), labels, points, conditions)
        lines += [measuring.json_line({"system": name} | figures)] if as_json else describe(name, figures, points)
        if conditions and not as_json:
            lines.append(f"\n{condition_table(name, figures, points.costs[0]).as_text()}\n")
        if not det:
            curves.clear()
    if det:
        from spkver.evaluation.figures import det_figure

        measuring.write_figure(det, det_figure(curves))
    click.echo("\n".join(lines).rstrip())
    return f"{len(labels)} trials, {labels.sum()} target"


def _labelled_scores(path: Path) -> Scores | None:
    """None for a trial list. A pipe can be read only once, so it is taken for one."""
    try:
        scores = Scores(path) if path.is_file() else None
    except InputError:
        return None
    return scores if scores is not None and scores.labels is not None else None
