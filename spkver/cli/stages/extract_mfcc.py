"""Extract cepstra of the speech frames, with deltas and the mean removed.

The defaults are the sequence-kernel paper's front end. Audio at a higher rate is resampled, and a lower rate refused.

\b
Example:
  spkver extract-mfcc --vad ark:vad.ark task/data ark,scp:feats.ark,feats.scp
"""

from contextlib import ExitStack
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spkver.arrays import Floats
from spkver.cli.audio_options import audio_options, speech_option
from spkver.cli.params import (
    AUDIO_FOLDER,
    COUNT,
    POSITIVE,
    CommaList,
    InFile,
    Number,
    OutArchive,
    seed_option,
    sound_folder_options,
)
from spkver.cli.stage import stage, switch
from spkver.errors import InputError
from spkver.features.cepstra import FrontEnd
from spkver.features.speech import detect_speech
from spkver.io.archives import archive_writer
from spkver.io.audio_items import AudioItems
from spkver.io.data_folder import AudioItem
from spkver.io.lists import read_ids
from spkver.io.specifiers import WriteSpec
from spkver.io.stored_speech import StoredSpeech

if TYPE_CHECKING:
    from spkver.features.augmentation import Augmentation


def _augmentation(rooms: Path | None, noises: Path | None, **settings: Any) -> "Augmentation":
    from spkver.corpora.sound_folders import channels_in
    from spkver.features.augmentation import Augmentation

    channels = channels_in(rooms, noises)
    return Augmentation(channels=channels, **settings)


@stage
@click.option("--sample-rate", type=click.IntRange(1000, 48000), default=FrontEnd.sample_rate, help="In Hz.")
@click.option("--frame-length", type=Number(5, 100), default=FrontEnd.frame_length, help="In ms.")
@click.option("--frame-shift", type=Number(1, 100), default=FrontEnd.frame_shift, help="In ms.")
@click.option("--preemphasis", type=Number(0, 1), default=FrontEnd.preemphasis)
@click.option("--num-filters", type=click.IntRange(2, 256), default=FrontEnd.num_filters)
@click.option("--low-freq", type=Number(min=0), show_default="300 at 8 kHz, and 20 above", help="In Hz.")
@click.option(
    "--high-freq",
    type=Number(min=-24000),
    show_default="3400 at 8 kHz, and 95% of the Nyquist frequency above",
    help="In Hz. 0 or less is an offset from the Nyquist frequency.",
)
@click.option("--scale", type=click.Choice(["mel", "linear"]), default=FrontEnd.scale, help="Spacing of the filters.")
@click.option("--num-ceps", type=COUNT, default=FrontEnd.num_ceps, help="Cepstra, not counting c0.")
@switch("use-c0", FrontEnd.use_c0, "Add c0, the mean log energy.")
@click.option("--delta-order", type=click.IntRange(0, 2), default=FrontEnd.delta_order)
@click.option(
    "--speech-range", type=POSITIVE, default=FrontEnd.speech_range, help="Drop speech so many dB under its peak."
)
@click.option("--normalize", type=click.Choice(["none", "mean", "variance", "warp"]), default=FrontEnd.normalize)
@switch("enhance", FrontEnd.enhance, "Take out echo and noise with a small network. Needs --frame-length 25.")
@click.option(
    "--power-law", type=Number(0, 1), default=FrontEnd.power_law, help="Exponent for the energies; 0 is the log."
)
@switch("compress", False, "Store the features in about one byte a value, as Kaldi's recipes do.")
@click.option("--vad", type=OutArchive(), help="Also write which frames were kept, as TUPSK needs.")
@click.option("--augment", type=InFile(), multiple=True, help="Items that also get variants from 15 s excerpts.")
@click.option("--copies", type=click.IntRange(0, 100), default=0, help="Variants with a random filter, room and noise.")
@click.option("--speeds", type=CommaList(Number(0.5, 2)), default="", help="Variants that count as other speakers.")
@click.option("--speed-copies", type=click.IntRange(0, 100), default=0, help="Copies at each of those speeds.")
@sound_folder_options
@seed_option
@speech_option
@audio_options
@click.argument("data_dir", type=AUDIO_FOLDER)
@click.argument("wspec", type=OutArchive())
def command(data_dir: Path, wspec: WriteSpec, vad: WriteSpec | None, augment: tuple[Path, ...], **options: Any) -> str:
    front_end = FrontEnd(**{field.name: options.pop(field.name) for field in fields(FrontEnd)})
    stored, compress = StoredSpeech(options.pop("speech"), front_end.sample_rate), options.pop("compress")
    settings = {name: options.pop(name) for name in ("copies", "speeds", "speed_copies", "rooms", "noises", "seed")}
    if (settings["copies"] or settings["speeds"]) and not augment:
        raise InputError("--copies and --speeds need --augment, the list of background items")
    audio, augmented = AudioItems.of_folder(data_dir, **options), {item for path in augment for item in read_ids(path)}
    augmentation, rate = _augmentation(**settings) if augment else None, front_end.sample_rate

    def extract(item: AudioItem, samples: Floats) -> dict[str, tuple[Floats, Floats]]:
        speech = detect_speech(samples, rate) if (found := stored(item.key, samples)) is None else found
        extracted = {item.key: front_end(samples, speech)}
        if augmentation and item.key in augmented:
            variants = augmentation(item.key, samples, rate, speech)
            extracted |= {key: front_end(sound, marks) for key, sound, marks in variants}
        return extracted

    frames = 0
    with ExitStack() as stack:
        write = stack.enter_context(archive_writer(wspec, {"features": "mfcc", **asdict(front_end)}, compress))
        write_vad = stack.enter_context(archive_writer(vad)) if vad else None
        for item, extracted in audio.map(front_end.sample_rate, extract):
            if not len(extracted[item][0]):
                audio.note_empty(item)
            for key, (features, kept) in extracted.items():
                write(key, features)
                if write_vad:
                    write_vad(key, kept)
                frames += len(features)
    return f"{audio.counts}; {frames} speech frames"
