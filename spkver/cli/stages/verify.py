"""Decide whether recordings are of an enrolled voice, or of the speaker in another recording.

The exit status is 0 if every recording is accepted, 3 if one is not, and 1 or 2 after an error. A recording with too
little speech is never accepted. Nothing here detects replayed or synthetic speech.

\b
Example:
  spkver verify --p-target 0.5 my-system voices/first.voice corpus/wav/voice00-1.wav
"""

import json
from pathlib import Path
from typing import Any

import click

from spkver.cli.decisions import decision_options, threshold_of, utterances
from spkver.cli.stage import log, stage
from spkver.system.saved.system import System
from spkver.system.saved.voice import SUFFIX, Voice
from spkver.threads import ordered_map

REJECTED = 3


@stage
@decision_options
@click.argument("speaker", metavar="NAME.voice|AUDIO")
@click.argument("audio", nargs=-1, required=True)
def command(system_dir: Path, speaker: str, audio: tuple[str, ...], channel: int | None, **options: Any) -> None:
    system = System.load(system_dir)
    voice = Voice.load(speaker) if speaker.endswith(SUFFIX) else system.enroll(utterances([speaker], channel))
    threshold = threshold_of(system, options)
    results = list(ordered_map(lambda test: system.verify(voice, test, threshold), utterances(audio, channel)))
    for name, (llr, accepted, seconds, _) in zip(audio, results, strict=True):
        if options["as_json"]:
            click.echo(json.dumps({"audio": name, "llr": llr, "accepted": accepted, "speech_seconds": seconds}))
        else:
            evidence = "too little speech" if llr is None else f"log-likelihood ratio {llr:.2f}"
            click.echo(f"{name}: {'accepted' if accepted else 'rejected'}, {evidence}, {seconds:.1f} s of speech")
    count = sum(result.accepted for result in results)
    log.info("%d of %d accepted at a threshold of %.2f", count, len(audio), threshold)
    if count < len(audio):
        click.get_current_context().exit(REJECTED)
