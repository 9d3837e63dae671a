"""Tell speech from other sound: for each 10 ms of an item, 1 or 0.

Every extractor does this for itself. Run it once and give its output to their --speech to save that time, or to see
what they will use. An item with under 0.3 s of speech gets none.

\b
Example:
  spkver detect-speech --quality quality.txt task/data ark:speech.ark
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Bools, Floats
from spkver.cli.audio_options import audio_options
from spkver.cli.params import AUDIO_FOLDER, OutArchive, OutFile
from spkver.cli.stage import stage
from spkver.features.speech import detect_speech, signal_to_noise, speech_seconds
from spkver.io.archives import archive_writer
from spkver.io.audio_items import AudioItems
from spkver.io.outputs import write_lines
from spkver.io.specifiers import WriteSpec


@stage
@click.option("--sample-rate", type=click.IntRange(1000, 48000), default=8000, help="In Hz.")
@click.option("--quality", type=OutFile(), help="Also write lines `item speech_seconds snr_db`.")
@audio_options
@click.argument("data_dir", type=AUDIO_FOLDER)
@click.argument("wspec", type=OutArchive())
def command(sample_rate: int, quality: Path | None, data_dir: Path, wspec: WriteSpec, **options: Any) -> str:
    def detect(_: object, samples: Floats) -> tuple[Bools, float]:
        speech = detect_speech(samples, sample_rate)
        return speech, signal_to_noise(samples, sample_rate, speech) if quality else 0

    audio, lines, total = AudioItems.of_folder(data_dir, **options), [], 0.0
    with archive_writer(wspec) as write:
        for key, (speech, snr_db) in audio.map(sample_rate, detect):
            if not (seconds := speech_seconds(speech)):
                audio.note_empty(key)
            write(key, speech.astype(np.float32))
            lines.append(f"{key} {seconds:.2f} {snr_db:.1f}")
            total += seconds
    if quality:
        write_lines(quality, lines)
    return f"{audio.counts}; {total / 3600:.2f} hours of speech"
