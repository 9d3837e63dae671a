"""Train a linear SVM for each model against the background, and store it as weights and a bias.

An item's pieces are its examples if the archive has any. The vectors may be dense or sparse.

\b
Example:
  spkver train-svm --background task/background ark:upsk.ark task/split1/enroll svm.mdl
"""

from collections.abc import Iterator
from pathlib import Path

import click

from spkver.arrays import Floats, blocks, is_filled
from spkver.cli.params import (
    InArchive,
    InFile,
    OutModel,
    background_option,
    c_option,
    optional_utt2spk_option,
    part_option,
)
from spkver.cli.progress import progress
from spkver.cli.stage import log, stage
from spkver.cli.svm_examples import Opponents
from spkver.io.lists import read_enroll, read_ids
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.keys import is_copy
from spkver.parts import Part
from spkver.scoring.svm import Background
from spkver.threads import ordered_map

BLOCK_MODELS = 32
MODELS_WORTH_A_KERNEL = 8


@stage
@c_option
@background_option
@optional_utt2spk_option
@part_option
@click.argument("rspec", type=InArchive())
@click.argument("enroll", type=InFile())
@click.argument("svms", type=OutModel())
def command(
    c: float, background: Path, utt2spk: Path | None, part: Part, rspec: ReadSpec, enroll: Path, svms: Path
) -> str:
    vectors, models = VectorArchive(rspec), read_enroll(enroll)
    examples = {name: vectors.examples(items, enroll) for name, items in models.items()}
    names = part.of(list(models))
    # Against clean enrolments, distorted copies would teach the SVM the channel.
    keys = [key for key in vectors.examples(read_ids(background), background, variants=True) if not is_copy(key)]
    negatives, opponents = Background(vectors.rows(keys), len(names) >= MODELS_WORTH_A_KERNEL), Opponents(keys, utt2spk)

    def train(block: slice) -> Iterator[tuple[str, Floats]]:
        targets = []
        for name in names[block]:
            rows = vectors.rows(examples[name])
            if not (filled := is_filled(rows)).any():
                log.warning("model '%s' has only empty items, so its scores say nothing", name)
            targets.append(rows[filled] if filled.any() else rows)
        usable = [opponents.of(name, models[name]) for name in names[block]]
        return zip(names[block], negatives.train(targets, c, usable), strict=True)

    trained = (model for block in ordered_map(train, blocks(len(names), BLOCK_MODELS)) for model in block)
    write_model(svms, "svms", progress(trained, len(names), "models"), settings={"c": c}, input=vectors.signature)
    return f"{len(names)} models against {len(keys)} background vectors of dimension {vectors.dim}"
