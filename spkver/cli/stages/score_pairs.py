"""Score trials by the cosine of the enrolment and test vectors, or by PLDA.

\b
Example:
  spkver score-pairs --plda plda.mdl ark:projected.ark task/split1/enroll task/split1/trials plda.txt
"""

from collections.abc import Callable
from pathlib import Path

import click

from spkver.arrays import Floats, Rows
from spkver.cli.params import InArchive, InFile
from spkver.cli.stage import stage
from spkver.cli.trial_scoring import TrialShare, trial_arguments
from spkver.io.lists import read_enroll
from spkver.io.models import Model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.parts import Part
from spkver.scoring.linear import CosineModels
from spkver.scoring.plda import Plda, PldaModels


@stage
@click.option("--plda", type=InFile(), help="From train-plda. Without it, scores are cosines.")
@click.argument("rspec", type=InArchive())
@click.argument("enroll", type=InFile())
@trial_arguments
def command(plda: Path | None, rspec: ReadSpec, enroll: Path, part: Part, trials: Path, scores: Path) -> str:
    vectors, models = VectorArchive(rspec), read_enroll(enroll)
    vectors.require([item for items in models.values() for item in items], enroll)
    trained = None
    if plda:
        stored = Model(plda, "plda")
        stored.require_input(vectors)
        trained = Plda(*(stored[name] for name in Plda._fields))

    def scorer_for(names: list[str]) -> Callable[[Rows], Floats]:
        enrolments = [vectors.rows(models[name]) for name in names]
        return PldaModels(trained, enrolments) if trained else CosineModels(enrolments)

    share = TrialShare(trials, part, models, enroll, vectors)
    share.score_vectors(vectors, scorer_for)
    return share.write(scores)
