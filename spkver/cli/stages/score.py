"""Score trials with the SVMs from train-svm. A higher score speaks for the target.

\b
Example:
  spkver score svm.mdl ark:upsk.ark task/split1/trials upsk.txt
"""

from pathlib import Path

import click

from spkver.cli.params import InArchive, InFile
from spkver.cli.stage import stage
from spkver.cli.trial_scoring import TrialShare, trial_arguments
from spkver.io.models import Model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.parts import Part
from spkver.scoring.linear import LinearModels


@stage
@click.argument("svms", type=InFile())
@click.argument("rspec", type=InArchive())
@trial_arguments
def command(svms: Path, rspec: ReadSpec, part: Part, trials: Path, scores: Path) -> str:
    models, vectors = Model(svms, "svms"), VectorArchive(rspec)
    models.require_input(vectors)
    share = TrialShare(trials, part, models.names, svms, vectors)
    share.score_vectors(vectors, lambda names: LinearModels([models[name] for name in names]))
    return share.write(scores)
