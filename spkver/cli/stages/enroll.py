"""Learn one speaker's voice from recordings, and save it for verify and identify.

A voice file can recognise a person, so it is personal data. A system on words reads each recording's transcript from
the file beside it: NAME.txt, .srt, .vtt, .ctm or .json.

\b
Example:
  spkver enroll my-system voices/first.voice corpus/wav/voice00-1.wav
"""

from pathlib import Path

import click

from spkver.cli.decisions import recording_options, utterances
from spkver.cli.params import OutModel
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.system.saved.system import System
from spkver.system.saved.voice import SUFFIX


@stage
@recording_options
@click.argument("voice", metavar="NAME.voice", type=OutModel())
@click.argument("audio", nargs=-1, required=True)
def command(channel: int | None, system_dir: Path, voice: Path, audio: tuple[str, ...]) -> str:
    if voice.suffix != SUFFIX:  # or a forgotten argument would overwrite a recording
        raise InputError(f"{voice}: the name of a voice file ends in {SUFFIX}, and comes before the recordings")
    enrolled = System.load(system_dir).enroll(utterances(audio, channel))
    enrolled.save(voice)
    return f"{len(audio)} recording(s), {enrolled.speech_seconds:.1f} s of speech"
