"""What train-artic and check-artic share: recordings with the labels of their frames."""

from collections.abc import Iterator
from pathlib import Path

import click

from spkver.arrays import Floats, Ints
from spkver.cli.audio_items import AudioItems, pick
from spkver.cli.params import AUDIO_FOLDER, InFile, channel_option, together
from spkver.features.articulation import FILTER_BANK, network_inputs
from spkver.features.phones import frame_labels
from spkver.io.articulatory import read_ctm, read_phone_table
from spkver.io.data_folder import read_recordings
from spkver.shipped import shipped_folder

# The arguments of `labelled_recordings`.
phone_arguments = together(
    click.option("--phones", type=InFile(), show_default="conf/phones.txt", help="Each phone's place and degree."),
    channel_option,
    click.argument("data_dir", type=AUDIO_FOLDER),
    click.argument("ctm", type=InFile()),
)


def labelled_recordings(
    phones: Path | None, channel: int | None, data_dir: Path, ctm: Path
) -> Iterator[tuple[Floats, Ints]]:
    table = read_phone_table(phones or shipped_folder("conf") / "phones.txt")
    times = read_ctm(ctm, table)
    audio = AudioItems(pick(read_recordings(data_dir), sorted(times), ctm, data_dir / "wav.scp"), channel)
    for key, (inputs, _) in audio.map(FILTER_BANK.sample_rate, lambda _, samples: network_inputs(samples)):
        yield inputs, frame_labels(times[key], table, inputs.shape[1])
