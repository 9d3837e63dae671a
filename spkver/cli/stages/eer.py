"""Measure scores against trial labels: EER, minDCF, Cllr and DET curves.

The EER is where the straight lines between the DET curve's corners cross miss = false alarm; tied scores move together.
The DCF is not normalised. Actual DCF and Cllr take scores as natural log-likelihood ratios, which `fuse` makes.

\b
Example:
  spkver eer --det det.png gmm.txt upsk.txt task/split1/trials
"""

import json
from pathlib import Path

import click

from spkver.cli.measuring import cost_options, system_names, write_figure
from spkver.cli.params import InFile, OutFile
from spkver.cli.stage import stage
from spkver.evaluation.metrics import Costs, Curve, calibration_figures
from spkver.io.trials import Scores, Trials

LINE = (
    "{system}: EER {eer:.2f}%, minDCF {min_dcf:.4f}, "
    "actual DCF {act_dcf:.4f}, Cllr {cllr:.3f}, minimum Cllr {min_cllr:.3f}"
)


@stage
@click.option("--json/--no-json", "as_json", help="Print one JSON object for each system.")
@click.option("--det", type=OutFile(), help="Draw the DET curves into this .png, .pdf or .svg file.")
@cost_options
@click.argument("scores", type=InFile(), nargs=-1, required=True)
@click.argument("trials", type=InFile())
def command(as_json: bool, det: Path | None, scores: tuple[Path, ...], trials: Path, **cost_fields: float) -> str:
    key, costs = Trials(trials), Costs(**cost_fields)
    labels = key.two_classes()
    counts = {"trials": len(labels), "targets": int(labels.sum())}
    curves, lines = {}, []
    for name, path in zip(system_names(scores), scores, strict=True):
        values = Scores(path).of(key)
        curves[name] = curve = Curve.from_scores(values, labels)
        figures = {"system": name, "eer": curve.eer(), "min_dcf": curve.min_dcf(costs)}
        figures |= calibration_figures(values, labels, curve, costs)
        lines.append(json.dumps(figures | counts) if as_json else LINE.format(**figures))
    if det:
        from spkver.evaluation.figures import det_figure

        write_figure(det, det_figure(curves))
    click.echo("\n".join(lines))
    return "{trials} trials, {targets} target".format(**counts)
