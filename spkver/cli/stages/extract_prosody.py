"""Extract prosodic segments: lines fitted to Praat's F0, and intensity regressed on the same stretches.

A row of the output is one segment: start, duration, voiced, F0 slope, intensity slope, mean F0 and mean intensity.
It depends on no background, so Praat runs once. quantize-prosody and count-ngrams then make each split's vectors.

\b
Example:
  spkver extract-prosody --plot prosody.png task/data ark:segments.ark
"""

from contextlib import ExitStack
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats
from spkver.cli.audio_options import audio_options, speech_option
from spkver.cli.measuring import write_figure
from spkver.cli.params import AUDIO_FOLDER, POSITIVE, Number, OutArchive, OutFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.contours import Contours
from spkver.features.prosody import ProsodyFrontEnd
from spkver.features.quantizer import UNVOICED_LEVELS, VOICED_LEVELS, Quantizer
from spkver.io.archives import archive_writer
from spkver.io.audio_items import AudioItems
from spkver.io.specifiers import WriteSpec
from spkver.io.stored_speech import StoredSpeech


@stage
@click.option("--sample-rate", type=click.IntRange(4000, 48000), default=ProsodyFrontEnd.sample_rate, help="In Hz.")
@click.option("--pitch-floor", type=Number(30, 250), default=ProsodyFrontEnd.pitch_floor, help="In Hz.")
@click.option("--pitch-ceiling", type=Number(260, 1000), default=ProsodyFrontEnd.pitch_ceiling, help="In Hz.")
@click.option(
    "--line-penalty",
    type=POSITIVE,
    default=ProsodyFrontEnd.line_penalty,
    help="Squared semitones that one more line must save.",
)
@click.option("--contours", type=OutArchive(), help="Also write time, F0 and intensity for each frame.")
@click.option("--plot", type=OutFile(), help="Draw one item, with symbols from its own quantiles, into this file.")
@click.option("--plot-item", show_default="the first with speech", help="The item to draw.")
@speech_option
@audio_options
@click.argument("data_dir", type=AUDIO_FOLDER)
@click.argument("wspec", type=OutArchive())
def command(
    data_dir: Path,
    wspec: WriteSpec,
    contours: WriteSpec | None,
    plot: Path | None,
    plot_item: str | None,
    **options: Any,
) -> str:
    front_end = ProsodyFrontEnd(**{field.name: options.pop(field.name) for field in fields(ProsodyFrontEnd)})
    rate = front_end.sample_rate
    stored = StoredSpeech(options.pop("speech"), rate)
    audio = AudioItems.of_folder(data_dir, **options)
    if plot_item and plot_item not in (item.key for item in audio.chosen):
        raise InputError(f"--plot-item: '{plot_item}' is not among the items to extract from {data_dir}")
    total = 0
    with ExitStack() as stack:
        write = stack.enter_context(archive_writer(wspec, {"features": "prosody", **asdict(front_end)}))
        write_contours = stack.enter_context(archive_writer(contours)) if contours else None
        for key, measured in audio.map(
            rate, lambda item, samples: front_end.contours(samples, stored(item.key, samples))
        ):
            segments = front_end.segments(measured)
            if not len(segments):
                audio.note_empty(key)
            elif plot and plot_item in (None, key):
                _draw(plot, key, measured, segments)
                plot = None
            write(key, segments)
            if write_contours:
                write_contours(key, np.column_stack(measured).astype(np.float32))
            total += len(segments)
        if plot:
            raise InputError(f"--plot: {f'{plot_item!r} has no' if plot_item else 'no item has'} voiced speech to draw")
    return f"{audio.counts}; {total} segments"


def _draw(path: Path, key: str, contours: Contours, segments: Floats) -> None:
    from spkver.evaluation.prosody_figure import prosody_figure

    symbols = Quantizer.learn(segments, VOICED_LEVELS, UNVOICED_LEVELS)(segments)
    write_figure(path, prosody_figure(key, contours, segments, symbols))
