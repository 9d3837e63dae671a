"""Normalise scores against a cohort: Z-norm, T-norm, or with both their mean, which is S-norm.

make-lists writes the cohort's lists. With --top, only the closest of the cohort count, as in adaptive S-norm.

\b
Example:
  spkver score-gmm ubm.mdl ark:feats.ark adapted.mdl lists/z_trials cohort.txt
  spkver normalize-scores --z-scores cohort.txt gmm.txt gmm-znorm.txt
"""

from pathlib import Path

import click
import numpy as np

from spkver.arrays import Floats
from spkver.cli.params import InFile, OutFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.trials import Scores, write_scores
from spkver.scoring.normalization import standardize


@stage
@click.option("--z-scores", type=InFile(), help="The same models against cohort items.")
@click.option("--t-scores", type=InFile(), help="Cohort models against the same test items.")
@click.option("--top", type=click.IntRange(min=2), help="Use only so many of the highest cohort scores.")
@click.argument("scores", type=InFile())
@click.argument("normalized", type=OutFile())
def command(z_scores: Path | None, t_scores: Path | None, top: int | None, scores: Path, normalized: Path) -> str:
    raw = Scores(scores)
    raw.require_distinct()
    sides = [
        _standardized(raw, Scores(path), side, top)
        for path, side in ((z_scores, "models"), (t_scores, "items"))
        if path
    ]
    if not sides:
        raise InputError("give --z-scores, --t-scores or both")
    write_scores(normalized, [(raw.models, raw.items, np.mean(sides, axis=0))])
    return f"{len(raw)} trials"


def _standardized(raw: Scores, cohort: Scores, side: str, top: int | None) -> Floats:
    owners, rows_of = getattr(raw, side), getattr(cohort, side).rows_of
    if missing := [name for name in owners.names if len(rows_of.get(name, ())) < 2]:
        raise InputError(
            f"{cohort.path}: {len(missing)} {side} of {raw.path} have under 2 cohort scores, first '{missing[0]}'"
        )
    return (
        standardize(raw.values, owners.index, [cohort.values[rows_of[name]] for name in owners.names], top)
        if len(raw)
        else raw.values
    )
