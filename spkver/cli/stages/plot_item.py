"""Draw what the extractors make of one item: spectrogram, speech, F0 with its lines, and articulatory classes.

The whole item is analysed, as in a recipe. The top strip shows all of it, and the other panels a few seconds.

\b
Example:
  spkver plot-item task/data "$(head -n 1 task/background)" item.png
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.audio_options import speech_option
from spkver.cli.measuring import write_figure
from spkver.cli.params import AUDIO_FOLDER, InFile, Number, OutFile, channel_option
from spkver.cli.stage import stage
from spkver.cli.stages import extract_prosody
from spkver.errors import InputError
from spkver.evaluation.item_figure import item_figure
from spkver.features.articulation import FILTER_BANK, articulatory_symbols
from spkver.features.prosody import ProsodyFrontEnd
from spkver.features.speech import detect_speech, speech_seconds
from spkver.io.articulatory import read_networks
from spkver.io.audio_items import AudioItems
from spkver.io.data_folder import read_audio_items
from spkver.io.stored_speech import StoredSpeech

PROSODY_OPTIONS = ("pitch_floor", "pitch_ceiling", "line_penalty")


@stage
@click.option("--start", type=Number(min=0), show_default="the first speech", help="Seconds into the item.")
@click.option("--seconds", type=Number(0.2, 120), default=6.0, help="How much to draw in detail.")
@click.option("--model", type=InFile(), show_default="the shipped one", help="A model from train-artic.")
@speech_option
@channel_option
@click.argument("data_dir", type=AUDIO_FOLDER)
@click.argument("item")
@click.argument("figure", type=OutFile())
def command(data_dir: Path, item: str, figure: Path, start: float | None, seconds: float, **options: Any) -> str:
    rate, known = FILTER_BANK.sample_rate, read_audio_items(data_dir)
    if item not in known:
        raise InputError(f"{data_dir}: has no item '{item}'")
    ((_, samples),) = AudioItems([known[item]], options["channel"]).map(rate, lambda _, samples: samples)
    if len(samples) <= (start or 0) * rate:
        raise InputError(
            f"'{item}' is {len(samples) / rate:.2f} s long, so there is nothing to draw from {start or 0:g} s"
        )
    stored = StoredSpeech(options["speech"], rate)(item, samples)
    speech = detect_speech(samples, rate) if stored is None else stored
    prosody = ProsodyFrontEnd(rate, **{name: options[name] for name in PROSODY_OPTIONS})
    contours = prosody.contours(samples, speech)
    segments = prosody.segments(contours)
    symbols = articulatory_symbols(read_networks(options["model"])[0], samples, speech)
    write_figure(figure, item_figure(item, samples, speech, contours, segments, symbols, start, seconds))
    return f"{len(samples) / rate:.1f} s, {speech_seconds(speech):.1f} s of speech, {len(segments)} prosodic segments"


command.params += [param for param in extract_prosody.command.params if param.name in PROSODY_OPTIONS]
