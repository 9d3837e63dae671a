"""Train two-covariance PLDA on the background's vectors, for score-pairs.

It works best on vectors of unit length, as `project` writes them. With few speakers the covariances are shrunk towards
the identity, and the scores towards the cosine.

\b
Example:
  spkver train-plda --background task/background --utt2spk task/data/utt2spk ark:projected.ark plda.mdl
"""

from pathlib import Path

import click

from spkver.arrays import dense
from spkver.cli.params import InArchive, Number, OutModel, background_option, utt2spk_option
from spkver.cli.stage import stage
from spkver.errors import InputError, naming
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.scoring.plda import train_plda

MAX_DIM = 4096


@stage
@click.option(
    "--smoothing", type=Number(0, 1), show_default="by the data", help="The identity's share in each covariance."
)
@background_option
@utt2spk_option
@click.argument("rspec", type=InArchive())
@click.argument("plda", type=OutModel())
def command(smoothing: float | None, background: Path, utt2spk: Path, rspec: ReadSpec, plda: Path) -> str:
    vectors = VectorArchive(rspec)
    if vectors.dim > MAX_DIM:
        raise InputError(
            f"{vectors.name}: has dimension {vectors.dim}, over PLDA's limit of {MAX_DIM}; reduce it by LDA"
        )
    rows, voices = vectors.training_set(background, utt2spk)
    with naming(background):
        model = train_plda(dense(rows), voices, smoothing)
    write_model(plda, "plda", model._asdict(), settings={"smoothing": smoothing}, input=vectors.signature)
    return f"{len(voices)} vectors of {len(set(voices))} speakers, dimension {vectors.dim}"
