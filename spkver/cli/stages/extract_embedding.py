"""Run a pretrained speaker network on each item's speech, and write a vector of unit length.

The network is an ONNX file from WeSpeaker or 3D-Speaker, and is fed as its maker feeds it. Audio at any other rate is
resampled, upwards too. A long item is cut into windows, whose embeddings are averaged and can serve as its pieces.

\b
Example:
  spkver extract-embedding --network network.onnx --all-pieces task/data ark:network.ark
"""

from pathlib import Path
from typing import Any

import click

from spkver.arrays import Floats
from spkver.cli.audio_options import audio_options, speech_option
from spkver.cli.params import AUDIO_FOLDER, InFile, Number, OutArchive
from spkver.cli.stage import stage, switch
from spkver.features.embedding import CONVENTIONS, CPU, MAX_SECONDS, NETWORK_RATE, WINDOW_SECONDS, SpeakerNetwork
from spkver.io.archives import archive_writer
from spkver.io.audio_items import AudioItems
from spkver.io.data_folder import AudioItem
from spkver.io.hub import fetch_network
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.stored_speech import StoredSpeech
from spkver.keys import piece_key

NETWORK_OPTIONS = ("convention", "sample_rate", "window_seconds", "max_seconds", "speech_only", "provider")


@stage
@click.option("--network", type=InFile(), required=True, help="An ONNX file, or hf:OWNER/REPOSITORY/FILE[@REVISION].")
@click.option(
    "--convention",
    type=click.Choice(["auto", *CONVENTIONS]),
    default="auto",
    help="Whose filter bank the network takes. auto goes by the name of its input.",
)
@click.option("--sample-rate", type=click.IntRange(8000, 48000), default=NETWORK_RATE, help="The network's, in Hz.")
@click.option("--window-seconds", type=Number(1, 120), default=WINDOW_SECONDS, help="Speech in one run of the network.")
@click.option("--max-seconds", type=Number(min=0), default=MAX_SECONDS, help="Speech used of an item; 0 for all.")
@switch("speech-only", True, "Leave out the frames without speech.")
@click.option("--provider", default=CPU, help="ONNX Runtime's, such as CUDAExecutionProvider.")
@switch("all-pieces", False, "Also write each window's vector, as ITEM#pieceN, for back ends to train on.")
@speech_option
@audio_options
@click.argument("data_dir", type=AUDIO_FOLDER)
@click.argument("wspec", type=OutArchive())
def command(
    network: Path,
    all_pieces: bool,
    speech: ReadSpec | None,
    data_dir: Path,
    wspec: WriteSpec,
    **options: Any,
) -> str:
    settings = {name: options.pop(name) for name in NETWORK_OPTIONS}
    audio = AudioItems.of_folder(data_dir, **options)
    audio.upsample = True
    model = SpeakerNetwork(fetch_network(str(network)), **settings)
    stored_speech = StoredSpeech(speech, model.sample_rate)

    def extract(item: AudioItem, samples: Floats) -> tuple[Floats, Floats]:
        return model.with_pieces(samples, stored_speech(item.key, samples))

    with archive_writer(wspec, {"features": "network", "network": model.digest, **model.settings}) as write:
        for key, (vector, pieces) in audio.map(model.sample_rate, extract):
            if not vector.any():
                audio.note_empty(key)
            write(key, vector)
            for number, piece in enumerate(pieces if all_pieces else (), 1):
                write(piece_key(key, number), piece)
    return f"{audio.counts}; dimension {model.dim}, fed as {model.settings['convention']}"
