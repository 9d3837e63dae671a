"""Normalise scores against a cohort: Z-norm, T-norm, or with both their mean, which is S-norm.

This takes the cohort's scores as lists, which may come from any toolkit; make-lists writes their trials. Our scoring
stages need no such lists, having --t-norm and --z-norm. With --top, only the closest of the cohort count.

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
from spkver.scoring.evidence import NO_EVIDENCE, as_listed, from_listed
from spkver.scoring.normalization import cohort_statistics, normalized, require_cohort


@stage
@click.option("--z-scores", type=InFile(), help="The same models against cohort items.")
@click.option("--t-scores", type=InFile(), help="Cohort models against the same test items.")
@click.option("--top", type=click.IntRange(min=2), help="Use only so many of the highest cohort scores.")
@click.argument("scores", type=InFile())
@click.argument("normalized_scores", type=OutFile(), metavar="NORMALIZED")
def command(
    z_scores: Path | None, t_scores: Path | None, top: int | None, scores: Path, normalized_scores: Path
) -> str:
    raw = Scores(scores)
    raw.require_distinct()
    cohorts = [(Scores(path), side) for path, side in ((z_scores, "models"), (t_scores, "items")) if path]
    if not cohorts:
        raise InputError("give --z-scores, --t-scores or both")
    sides = [_statistics(raw, cohort, side, top) for cohort, side in cohorts]
    write_scores(normalized_scores, [(raw.models, raw.items, as_listed(normalized(from_listed(raw.values), sides)))])
    return f"{len(raw)} trials"


def _statistics(raw: Scores, cohort: Scores, side: str, top: int | None) -> Floats:
    """For each trial, the mean and spread of the cohort scores of its model or its item."""
    owners, rows_of = getattr(raw, side), getattr(cohort, side).rows_of
    if missing := [name for name in owners.names if name not in rows_of]:
        raise InputError(f"{cohort.path}: lacks {len(missing)} {side} of {raw.path}, first '{missing[0]}'")
    scores = [own[own != NO_EVIDENCE] for own in (cohort.values[rows_of[name]] for name in owners.names)]
    if sizes := [len(own) for own in scores if len(own)]:
        require_cohort(min(sizes), top, cohort.path)
    statistics = [cohort_statistics(own[None], top)[0] if len(own) else (np.nan, 1) for own in scores]
    by_trial: Floats = np.reshape(statistics, (-1, 2))[owners.index]
    return by_trial
