"""Run a script file's commands and write a checksum of each one's output. Recipes call this for you.

On a cluster, this is how a recipe learns whether the audio behind the commands in wav.scp has changed.

\b
Example:
  spkver checksum-commands task/data/wav.scp checksums
"""

from pathlib import Path

import click

from spkver.cli.params import InFile, OutFile, part_option
from spkver.cli.stage import stage
from spkver.io.lists import read_keyed
from spkver.io.outputs import write_lines
from spkver.jobs.audio_commands import output_digest
from spkver.parts import Part
from spkver.progress import progress
from spkver.threads import ordered_map


@stage
@part_option
@click.argument("scp", type=InFile())
@click.argument("checksums", type=OutFile())
def command(part: Part, scp: Path, checksums: Path) -> str:
    entries = part.of([(key, source) for key, (_, source) in read_keyed(scp).items() if source.endswith("|")])
    lines = ordered_map(lambda entry: f"{entry[0]} {output_digest(entry[1])}", entries)
    write_lines(checksums, progress(lines, len(entries), "commands"))
    return f"{len(entries)} commands"
