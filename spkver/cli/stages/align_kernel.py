"""Align the linear kernel of any vectors with the background's speakers, and write the mixed kernel's vectors.

The output's linear kernel is (1 - l) X'X + l Z K_a Z, where Z zeroes the background. The stage logs the alignment
before and after, on the background and on the other items, whose speakers are used for nothing else. The figure shows
the other items, or the background if no two of them are known to share a speaker.

\b
Example:
  spkver align-kernel --mix 0.3 --figure alignment.png --background task/background --utt2spk task/data/utt2spk \\
    ark:prosody.ark ark:aligned.ark
"""

import zlib
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats, Rows, dense, energy, is_filled, stack_rows
from spkver.cli.measuring import write_figure
from spkver.cli.params import InArchive, Number, OutArchive, OutFile, background_option, seed_option, utt2spk_option
from spkver.cli.stage import log, stage, switch
from spkver.errors import InputError, naming
from spkver.evaluation.metrics import Curve
from spkver.io.archives import write_archive
from spkver.io.lists import read_ids, read_utt2spk
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.vectors import VectorArchive
from spkver.kernels.alignment import Labelled, aligned_mapping, mixed
from spkver.kernels.principal import LARGEST_EXACT_DIM, principal_directions, scatter
from spkver.keys import item_of

ITEMS_REPORTED = 1000


@stage
@click.option("--mix", type=Number(0, 1), default=0.3, help="l, the share of the aligned kernel.")
@click.option("--ridge", type=Number(min=0), default=0.1, help="c, added to the diagonal of XX'.")
@click.option("--pca", type=click.IntRange(1, LARGEST_EXACT_DIM), help="Align in so many principal directions.")
@click.option("--target", type=click.Choice(["eq7", "eq6"]), default="eq7", help="-1/(Q-1) or -1 between speakers.")
@click.option(
    "--method", type=click.Choice(["directions", "spectrum"]), default="directions", help="Section 3.4 or 3.2."
)
@switch("unlabelled", False, "As in the paper, let all items into XX'. A score then depends on other test items.")
@click.option("--figure", type=OutFile(), help="Draw the paper's Figures 1 and 2 into this file.")
@background_option
@utt2spk_option
@seed_option
@click.argument("rspec", type=InArchive())
@click.argument("wspec", type=OutArchive())
def command(
    background: Path, utt2spk: Path, figure: Path | None, rspec: ReadSpec, wspec: WriteSpec, **settings: Any
) -> str:
    vectors, in_background = VectorArchive(rspec), set(read_ids(background))
    if vectors.dim > LARGEST_EXACT_DIM and not settings["pca"]:
        raise InputError(f"{vectors.name}: has dimension {vectors.dim}; above {LARGEST_EXACT_DIM}, give --pca")
    rows, voices = vectors.training_set(background, utt2spk)
    others = [key for key in sorted(vectors.keys) if key == item_of(key) and key not in in_background]
    with naming(background):
        basis, labelled, mapping = _learn(
            rows, voices, vectors.rows(others) if settings["unlabelled"] and others else None, settings
        )
    log.info("alignment on the background: %.4f before, %.4f after", labelled.alignment(), labelled.alignment(mapping))
    shown, speakers = _held_out(vectors, others, utt2spk)
    if is_held_out := 1 < len(set(speakers)) < len(speakers):
        held_out = Labelled.of(_reduced(shown, basis), speakers, settings["target"] == "eq7")
        before, after = held_out.alignment(), held_out.alignment(mapping)
        log.info("alignment on %d other items: %.4f before, %.4f after", len(speakers), before, after)
    else:
        shown, speakers = rows[_spread(len(voices))], voices[_spread(len(voices))]
    if figure:
        _draw(figure, _reduced(shown, basis), speakers, mapping, f"{'outside' if is_held_out else 'in'} the background")
    whole_mapping = (mapping if basis is None else basis @ mapping).astype(np.float32)

    def mix(keys: Sequence[str], block: Rows) -> Rows:
        outside = np.array([item_of(key) not in in_background for key in keys])
        return mixed(block, block @ whole_mapping * outside[:, None], settings["mix"])

    origin = {**vectors.origin, "vectors": f"aligned {zlib.crc32(whole_mapping.tobytes()):08x}", "mix": settings["mix"]}
    count = write_archive(wspec, vectors.mapped(vectors.keys, mix), origin)
    return f"{count} vectors; {mapping.shape[1]} directions from {len(voices)} vectors of {len(set(voices))} speakers"


def _reduced(rows: Rows, basis: Floats | None) -> Floats:
    return dense(rows) if basis is None else rows @ basis


def _learn(
    rows: Rows, voices: list[str], unlabelled: Rows | None, settings: dict[str, Any]
) -> tuple[Floats | None, Labelled, Floats]:
    """The PCA basis if there is one, the background in it, and the mapping from it."""
    everything, basis = rows if unlabelled is None else stack_rows([rows, unlabelled]), None
    if settings["pca"]:
        energies, basis = principal_directions(everything, settings["pca"], settings["seed"])
        log.info(
            "%d principal directions keep %.1f%% of the energy",
            len(energies),
            100 * energies.sum() / energy(everything),
        )
    labelled = Labelled.of(_reduced(rows, basis), voices, settings["target"] == "eq7")
    all_scatter = labelled.scatter if unlabelled is None else labelled.scatter + scatter(_reduced(unlabelled, basis))
    return basis, labelled, aligned_mapping(labelled, all_scatter, settings["ridge"], settings["method"] == "spectrum")


def _held_out(vectors: VectorArchive, keys: list[str], utt2spk: Path) -> tuple[Rows, list[str]]:
    """A spread of the items whose speakers are known, less the empty ones."""
    speaker_of = read_utt2spk(utt2spk)
    keys = [key for key in keys if key in speaker_of]
    keys = keys[_spread(len(keys))]
    rows = vectors.rows(keys)
    filled = is_filled(rows)
    return rows[filled], [speaker_of[key] for key in compress(keys, filled)]


def _spread(count: int) -> slice:
    return slice(None, None, count // ITEMS_REPORTED + 1)


def _draw(path: Path, rows: Floats, speakers: Sequence[str], mapping: Floats, whose: str) -> None:
    from spkver.evaluation.figures import distributions_figure

    below = np.tril_indices(len(rows), -1)
    same = np.equal.outer(speakers, speakers)[below]
    panels = {}
    for title, features in {"Figure 1. Linear kernel": rows, "Figure 2. Aligned kernel": rows @ mapping}.items():
        values = (features @ features.T)[below]
        eer = f", EER {Curve.from_scores(values, same).eer():.1f}%" if same.any() and not same.all() else ""
        panels[title + eer] = values, same
    write_figure(path, distributions_figure(panels, ("same speaker", "different speakers"), f"kernel value, {whose}"))
