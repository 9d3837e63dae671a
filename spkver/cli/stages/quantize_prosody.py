"""Turn prosodic segments into symbols, with levels that are equally common in the background.

The default gives the paper's 10 symbols. Levels may be set for duration, f0_slope, intensity_slope, f0 and intensity.

\b
Example:
  spkver quantize-prosody --background task/background ark:segments.ark ark:symbols.ark
"""

import re
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.learned import learn_from_option, model_options, stored_model
from spkver.cli.params import InArchive, OutArchive, items_option
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.prosody import COLUMNS
from spkver.features.quantizer import KINDS, UNVOICED_LEVELS, VOICED_LEVELS, Quantizer
from spkver.io.archives import Archive, write_archive
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec, WriteSpec


def _as_text(levels: dict[str, int]) -> str:
    return ",".join(f"{column}:{count}" for column, count in levels.items())


def _levels(context: click.Context, option: click.Parameter, text: str) -> dict[str, int]:
    matches = [re.fullmatch(r"\s*(\w+)\s*:\s*([1-9]\d?)\s*", word.replace("-", "_")) for word in text.split(",")]
    if not all(match and match[1] in COLUMNS for match in matches):
        raise click.BadParameter(f"expected COLUMN:LEVELS,... with 1 to 99 levels, as in {_as_text(VOICED_LEVELS)}")
    return {match[1]: int(match[2]) for match in matches if match}


@stage
@click.option("--voiced", default=_as_text(VOICED_LEVELS), callback=_levels, help="Levels for voiced segments.")
@click.option("--unvoiced", default=_as_text(UNVOICED_LEVELS), callback=_levels, help="Levels for the gaps.")
@learn_from_option
@model_options("the edges between the levels")
@items_option
@click.argument("rspec", type=InArchive())
@click.argument("wspec", type=OutArchive())
def command(background: Path | None, items: Path | None, rspec: ReadSpec, wspec: WriteSpec, **options: Any) -> str:
    segments = Archive(rspec)
    if segments.dim != len(COLUMNS):
        raise InputError(
            f"{segments.name}: has dimension {segments.dim}, but extract-prosody's segments have {len(COLUMNS)}"
        )
    if stored := stored_model(options["model"], "prosody-quantizer", background=background):
        stored.require_input(segments)
        quantizer = Quantizer(dict(stored.arrays()))
    else:
        learned_from = np.vstack([segments.matrix(key) for key in segments.listed(background)])
        quantizer = Quantizer.learn(learned_from, options["voiced"], options["unvoiced"])
    if quantizer.symbols > 1 << 24:
        raise InputError(f"{quantizer.symbols} symbols are over the limit of 2^24; use fewer levels")
    levels = {kind: quantizer.levels(kind) for kind in KINDS}
    if path := options["write_model"]:
        write_model(path, "prosody-quantizer", quantizer.edges, settings=levels, input=segments.signature)
    records = ((key, quantizer(segments.matrix(key)).astype(np.float32)) for key in segments.listed(items))
    count = write_archive(wspec, records, {**segments.origin, **levels, "quantizer": quantizer.digest})
    return f"{count} items, {quantizer.symbols} symbols"
