"""Train a linear SVM for each model against the background, and store it as weights and a bias.

An item's pieces are its examples if the archive has any. The vectors may be dense or sparse.

\b
Example:
  spkver train-svm --background task/background ark:upsk.ark task/split1/enroll svm.mdl
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from spkver.arrays import Floats, blocks
from spkver.cli.params import (
    InArchive,
    InFile,
    OutModel,
    background_option,
    c_option,
    optional_utt2spk_option,
    part_option,
)
from spkver.cli.stage import log, stage, switch
from spkver.io.lists import read_enroll
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.progress import progress
from spkver.system.impostors import OtherSpeakers, read_impostors
from spkver.system.vector_back_ends import Svm
from spkver.system.veto import Veto
from spkver.threads import ordered_map

BLOCK_MODELS = 64


@stage
@c_option
@switch("veto", False, "Train models that score by the cosine, which the SVM may only lower.")
@background_option
@optional_utt2spk_option
@part_option
@click.argument("rspec", type=InArchive())
@click.argument("enroll", type=InFile())
@click.argument("svms", type=OutModel())
def command(c: float, veto: bool, rspec: ReadSpec, enroll: Path, svms: Path, **options: Any) -> str:
    vectors, models = VectorArchive(rspec), read_enroll(enroll)
    examples = {name: vectors.examples(items, enroll) for name, items in models.items()}
    names, (keys, impostors) = options["part"].of(list(models)), read_impostors(vectors, options["background"])
    others = OtherSpeakers(keys, options["utt2spk"])
    svm = Veto(impostors, others.owners, c, len(names)) if veto else Svm(impostors, c, len(names))

    def train(own: list[str]) -> Iterator[tuple[str, Floats]]:
        rows = vectors.rows([key for name in own for key in examples[name]])
        trained = svm.enroll(rows, [len(examples[name]) for name in own], [others.of(n, models[n]) for n in own])
        for name in (name for name, model in zip(own, trained, strict=True) if not model.any()):
            log.warning("model '%s' has only empty items, so its trials have no evidence", name)
        return zip(own, trained, strict=True)

    by_block = ordered_map(train, (names[block] for block in blocks(len(names), BLOCK_MODELS)))
    trained = progress((model for block in by_block for model in block), len(names), "models")
    write_model(svms, "svms", trained, settings={"c": c, "veto": veto}, input=vectors.signature)
    return f"{len(names)} models against {len(keys)} background vectors of dimension {vectors.dim}"
