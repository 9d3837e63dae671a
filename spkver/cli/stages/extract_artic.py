"""Extract articulatory symbols: for each frame, one of 10 places x 6 degrees, for count-ngrams.

SOURCE is a data folder, or a Kaldi specifier for another network's activations: 10 columns of places, then 6 of
degrees. The shipped model was trained on LibriSpeech (Panayotov, Chen, Povey, Khudanpur; CC BY 4.0).

\b
Example:
  spkver extract-artic task/data ark:artic.ark
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats
from spkver.cli.audio_options import audio_options, speech_option
from spkver.cli.params import AUDIO_FOLDER, FolderOrArchive, InFile, OutArchive
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.articulation import FILTER_BANK, GROUPS, articulatory_symbols, symbols
from spkver.io.archives import Archive, archive_writer, write_archive
from spkver.io.articulatory import read_networks
from spkver.io.audio_items import AudioItems
from spkver.io.data_folder import AudioItem
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.stored_speech import StoredSpeech


@stage
@click.option("--model", type=InFile(), show_default="the shipped one", help="A model from train-artic.")
@speech_option
@audio_options
@click.argument("source", type=FolderOrArchive(*AUDIO_FOLDER.patterns, is_heavy=True))
@click.argument("wspec", type=OutArchive())
def command(
    model: Path | None, speech: ReadSpec | None, source: Path | ReadSpec, wspec: WriteSpec, **options: Any
) -> str:
    if isinstance(source, ReadSpec):
        outputs = Archive(source)
        if outputs.dim != GROUPS[-1].stop:
            raise InputError(f"{outputs.name}: has {outputs.dim} columns, but 10 places and 6 degrees make 16")
        keys = outputs.share(options["items"], options["part"])
        records = ((key, symbols(outputs.matrix(key)).astype(np.float32)) for key in keys)
        return f"{write_archive(wspec, records, {'features': 'artic', 'network': 'outside'})} items"
    (networks, digest), audio = read_networks(model), AudioItems.of_folder(source, **options)
    stored = StoredSpeech(speech, FILTER_BANK.sample_rate)

    def classify(item: AudioItem, samples: Floats) -> Floats:
        return articulatory_symbols(networks, samples, stored(item.key, samples)).astype(np.float32)

    with archive_writer(wspec, {"features": "artic", "network": digest}) as write:
        for key, found in audio.map(FILTER_BANK.sample_rate, classify):
            if not len(found):
                audio.note_empty(key)
            write(key, found)
    return audio.counts
