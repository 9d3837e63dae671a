"""Align the linear kernel of any vectors with the background's speakers, and write the mixed kernel's vectors.

The output's linear kernel is (1 - l) X'X + l Z K_a Z, where Z zeroes the items of --background. With --model and no
--background, every item keeps its aligned part, and train-svm takes it from the background alone. Use that for a
cohort, whose models are made of background items. Without WSPEC, the stage only learns.

The stage logs the alignment before and after, on the background and on the other items, whose speakers are used for
nothing else.

\b
Example:
  spkver align-kernel --mix 0.3 --figure alignment.png --background task/background --utt2spk task/data/utt2spk \\
    ark:prosody.ark ark:aligned.ark
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Rows
from spkver.cli.learned import learn_from_option, model_options, stored_model
from spkver.cli.measuring import write_figure
from spkver.cli.params import InArchive, InFile, Number, OutArchive, OutFile, seed_option
from spkver.cli.stage import stage, switch
from spkver.errors import InputError, naming
from spkver.io.archives import write_archive
from spkver.io.lists import read_ids
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.vectors import VectorArchive
from spkver.kernels.principal import LARGEST_EXACT_DIM
from spkver.keys import item_of
from spkver.system.alignment_check import check_alignment
from spkver.system.vector_maps import Alignment

SETTINGS = ("ridge", "pca", "target", "method", "unlabelled", "seed")


@stage
@click.option("--mix", type=Number(0, 1), default=0.3, help="l, the share of the aligned kernel.")
@click.option("--ridge", type=Number(min=0), default=0.1, help="c, added to the diagonal of XX'.")
@click.option("--pca", type=click.IntRange(1, LARGEST_EXACT_DIM), help="Align in so many principal directions.")
@click.option("--target", type=click.Choice(["eq7", "eq6"]), default="eq7", help="-1/(Q-1) or -1 between speakers.")
@click.option(
    "--method",
    type=click.Choice(["directions", "loop", "spectrum"]),
    default="directions",
    help="Our one eigenproblem, the paper's loop of section 3.4, or its section 3.2.",
)
@switch("unlabelled", False, "As in the paper, let all items into XX'. A score then depends on other test items.")
@click.option("--figure", type=OutFile(), help="Draw the paper's Figures 1 and 2 into this file.")
@learn_from_option
@click.option("--utt2spk", type=InFile(), help="The speaker of each item.")
@model_options("the alignment, which serves every mix,")
@seed_option
@click.argument("rspec", type=InArchive())
@click.argument("wspec", type=OutArchive(), required=False)
def command(mix: float, background: Path | None, rspec: ReadSpec, wspec: WriteSpec | None, **options: Any) -> str:
    vectors, zeroed = VectorArchive(rspec), set(read_ids(background) if background else ())
    if not (wspec or options["write_model"] or options["figure"]):
        raise InputError("there is nothing to write: give WSPEC, --write-model or --figure")
    if stored := stored_model(options["model"], "alignment", background=background, utt2spk=options["utt2spk"]):
        stored.require_input(vectors)
        alignment = Alignment.read(stored)
    else:
        assert background
        alignment = _learn(vectors, background, zeroed, options)

    def mixed(keys: Sequence[str], rows: Rows) -> Rows:
        return alignment(rows, mix, np.array([item_of(key) not in zeroed for key in keys]))

    origin = {**vectors.origin, **alignment.origin(mix)}
    count = write_archive(wspec, vectors.mapped(vectors.keys, mixed), origin) if wspec else 0
    return f"{alignment.mapping.shape[1]} directions; {count} vectors written"


def _learn(vectors: VectorArchive, background: Path, in_background: set[str], options: dict[str, Any]) -> Alignment:
    settings = {name: options[name] for name in SETTINGS}
    if vectors.dim > LARGEST_EXACT_DIM and not settings["pca"]:
        raise InputError(f"{vectors.name}: has dimension {vectors.dim}; above {LARGEST_EXACT_DIM}, give --pca")
    rows, voices = vectors.training_set(background, options["utt2spk"])
    others = [key for key in sorted(vectors.keys) if key == item_of(key) and key not in in_background]
    unlabelled = vectors.rows(others) if settings["unlabelled"] and others else None
    with naming(background):
        solution = Alignment.learn(rows, voices, unlabelled, settings)
    figure = check_alignment(solution, vectors, others, (rows, voices), options["utt2spk"], settings["target"] == "eq7")
    if options["figure"]:
        write_figure(options["figure"], figure())
    if path := options["write_model"]:
        write_model(path, "alignment", solution.alignment._asdict(), settings=settings, input=vectors.signature)
    return solution.alignment
