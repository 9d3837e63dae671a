"""What a command in a script file reads.

In general only running it can tell. A plain call of a standard decoder is the exception, and is what most lines are.
"""

import hashlib
import os
import re
import shlex
import shutil
from functools import cache
from pathlib import Path

from spkver.errors import InputError
from spkver.io.pipes import open_source

FAILED = "failed"
DECODERS = {"cat", "sph2pipe", "flac", "sox", "ffmpeg"}
# No playlist is among these: it would lead a decoder to files that the command does not name.
AUDIO_SUFFIXES = {".wav", ".sph", ".wv1", ".wv2", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".mp4", ".webm"}
SHELL_SYNTAX = re.compile(r"[$`*?\[\]{}()<>;&~!#%=\\]")
OPTION_OR_VALUE = re.compile(r"[\w+-]+|-?[\d.:]+k?|-\w+:[a\d:]+")

_find_program = cache(shutil.which)


def decoded_files(command: str) -> list[str] | None:
    """The programs and audio files of a pipeline of decoders in which every word is literal. None for all else."""
    if SHELL_SYNTAX.search(command):
        return None
    try:
        calls = [shlex.split(call) for call in command.removesuffix("|").split("|")]
    except ValueError:
        return None
    files = []
    for words in calls:
        if not words or Path(words[0]).name not in DECODERS or not (program := _find_program(words[0])):
            return None
        files.append(program)
        for word in words[1:]:
            if Path(word).suffix.lower() in AUDIO_SUFFIXES and ":" not in word:
                files.append(word)
            elif not OPTION_OR_VALUE.fullmatch(word) or os.path.isfile(word):  # noqa: PTH113 (it takes any word)
                return None
    return files if len(files) > len(calls) else None


def output_digest(command: str) -> str:
    """Run a command that ends in `|`. Its failure is left for the step that reads it to explain."""
    try:
        # Otherwise SoX dithers with a new seed each time.
        with open_source(f'export SOX_OPTS="-R $SOX_OPTS"; {command}') as stream:
            checksum = hashlib.sha256()
            while block := stream.read(1 << 20):
                checksum.update(block)
    except InputError:
        return FAILED
    return checksum.hexdigest()[:20]
