"""What train-artic and check-artic share: recordings with the labels of their frames."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import click

from spkver.arrays import Floats, Ints
from spkver.cli.params import AUDIO_FOLDER, InFile, channel_option, together
from spkver.features.articulation import FILTER_BANK
from spkver.features.phones import frame_labels
from spkver.io.articulatory import read_ctm, read_phone_table
from spkver.io.audio_items import AudioItems, pick
from spkver.io.data_folder import AudioItem, read_recordings
from spkver.shipped import shipped_folder

Result = TypeVar("Result")

# The arguments of `labelled_recordings`.
phone_arguments = together(
    click.option("--phones", type=InFile(), show_default="conf/phones.txt", help="Each phone's place and degree."),
    channel_option,
    click.argument("data_dir", type=AUDIO_FOLDER),
    click.argument("ctm", type=InFile()),
)


def labelled_recordings(
    function: Callable[[str, Floats, Ints], Result], phones: Path | None, channel: int | None, data_dir: Path, ctm: Path
) -> Iterator[Result]:
    """`function` of each recording's key, samples and (frames, 2) labels."""
    table = read_phone_table(phones or shipped_folder("conf") / "phones.txt")
    times = read_ctm(ctm, table)
    audio = AudioItems(pick(read_recordings(data_dir), sorted(times), ctm, data_dir / "wav.scp"), channel)

    def labelled(item: AudioItem, samples: Floats) -> Result:
        return function(item.key, samples, frame_labels(times[item.key], table, len(FILTER_BANK.frames(samples))))

    return (result for _, result in audio.map(FILTER_BANK.sample_rate, labelled))
