"""Score trials with the SVMs from train-svm. A higher score speaks for the target.

\b
Example:
  spkver score svm.mdl ark:upsk.ark task/split1/trials upsk.txt
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.params import InArchive, InFile
from spkver.cli.scoring_options import scoring_options, trial_arguments, write_trial_scores
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.models import Model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.system.trial_scoring import Models, Tests
from spkver.system.vector_back_ends import Svm
from spkver.system.veto import Veto


@stage
@scoring_options("these SVMs of other speakers")
@click.argument("svms", type=InFile())
@click.argument("rspec", type=InArchive())
@trial_arguments
def command(svms: Path, t_norm: Path | None, rspec: ReadSpec, **options: Any) -> str:
    vectors, veto = VectorArchive(rspec), Model(svms, "svms").settings.get("veto", False)

    def models(path: Path) -> Models:
        (stored := Model(path, "svms")).require_input(vectors)
        if stored.settings.get("veto", False) != veto:
            raise InputError(f"{path} and {svms}: only one of them was trained with --veto")
        return Models.stored(stored)

    cohort = models(t_norm) if t_norm else None
    return write_trial_scores(Veto() if veto else Svm(), models(svms), cohort, Tests.of_vectors(vectors), options)
