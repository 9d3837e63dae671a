"""Say which of the enrolled voices each recording is, or that it is unknown.

VOICES_DIR holds NAME.voice files from `enroll`. The prior and the false-alarm rate are those of all the voices
together, so the threshold rises with their number.

\b
Example:
  spkver identify my-system voices corpus/wav/voice00-2.wav corpus/wav/voice01-2.wav
"""

import json
from pathlib import Path
from typing import Any

import click

from spkver.cli.decisions import decision_options, threshold_of, utterances
from spkver.cli.stage import stage
from spkver.system.saved.system import System
from spkver.threads import ordered_map


@stage
@decision_options
@click.argument("voices_dir", type=click.Path(path_type=Path))
@click.argument("audio", nargs=-1, required=True)
def command(system_dir: Path, voices_dir: Path, audio: tuple[str, ...], channel: int | None, **options: Any) -> str:
    system = System.load(system_dir)
    voices, threshold = system.load_voices(voices_dir), threshold_of(system, options)
    results = list(ordered_map(lambda test: system.identify(voices, test, threshold), utterances(audio, channel)))
    for name, result in zip(audio, results, strict=True):
        if options["as_json"]:
            click.echo(json.dumps({"audio": name, **result._asdict()}))
        else:
            evidence = "too little speech" if result.llr is None else f"best log-likelihood ratio {result.llr:.2f}"
            click.echo(f"{name}: {result.speaker or 'unknown'}, {evidence}")
    return (
        f"{sum(result.speaker is not None for result in results)} of {len(audio)} identified among {len(voices)} voices"
    )
