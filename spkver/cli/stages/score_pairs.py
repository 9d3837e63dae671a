"""Score trials by the cosine of the enrolment and test vectors, or by PLDA.

LISTS are ENROLL and TRIALS, or TRIALS alone if each model is one item. VECTORS is a Kaldi specifier, a .npz file or a
folder of .npy files.

\b
Example:
  spkver score-pairs --plda plda.mdl ark:projected.ark task/split1/enroll task/split1/trials plda.txt
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.params import InArchive, InFile, OutFile
from spkver.cli.scoring_options import scoring_options, write_trial_scores
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.system.trial_scoring import Tests
from spkver.system.vector_back_ends import Cosine, PldaBackEnd
from spkver.system.vector_models import vector_models


@stage
@click.option("--plda", type=InFile(), help="From train-plda. Without it, scores are cosines.")
@scoring_options("the models of this enrolment list")
@click.argument("vectors", type=InArchive())
@click.argument("lists", type=InFile(), nargs=-1, required=True, metavar="[ENROLL] TRIALS")
@click.argument("scores", type=OutFile())
def command(plda: Path | None, t_norm: Path | None, vectors: ReadSpec, lists: tuple[Path, ...], **options: Any) -> str:
    if len(lists) > 2:
        raise InputError(f"expected ENROLL and TRIALS, or TRIALS alone, but found {len(lists)} lists")
    archive, back_end = VectorArchive(vectors), PldaBackEnd(plda) if plda else Cosine()
    if isinstance(back_end, PldaBackEnd):
        back_end.stored.require_input(archive)
    models = vector_models(back_end, archive, lists[0] if lists[1:] else None)
    cohort = vector_models(back_end, archive, t_norm) if t_norm else None
    return write_trial_scores(back_end, models, cohort, Tests.of_vectors(archive), options | {"trials": lists[-1]})
