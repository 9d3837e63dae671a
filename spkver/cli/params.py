"""Types of stage arguments. They say which files a command reads and writes, which is how a recipe knows
what depends on what. None of them opens a file, so a command can be parsed before its inputs exist."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import click

from spkver.errors import InputError
from spkver.io.specifiers import ReadSpec, WriteSpec, is_specifier
from spkver.parts import Part


class _Parsed(click.ParamType[Any]):
    def parse(self, text: str) -> Any:
        return Path(text)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


class InFile(_Parsed):
    """A list or model that the stage reads."""

    name = "file"


class InArchive(_Parsed):
    name = "rspec"

    def parse(self, text: str) -> ReadSpec:
        return ReadSpec.parse(text)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """As in Kaldi, an empty option names no archive."""
        is_optional = isinstance(param, click.Option) and not param.required and not param.multiple
        return None if value == "" and is_optional else super().convert(value, param, ctx)


class InFolder(_Parsed):
    """A folder of which the stage reads the files that match `patterns`, or a file in its place.

    With wav.scp goes the audio that it names.
    """

    name = "dir"

    def __init__(self, *patterns: str, is_heavy: bool = False) -> None:
        self.patterns, self.is_heavy = patterns, is_heavy


class FolderOrArchive(InFolder):
    name = "dir|rspec"

    def parse(self, text: str) -> Path | ReadSpec:
        return ReadSpec.parse(text) if is_specifier(text) else Path(text)


class OutFile(_Parsed):
    """A list or figure that the stage writes. The outputs of --part jobs join end to end."""

    name = "file"


class OutModel(OutFile):
    """A model file. The outputs of --part jobs join with `join_models`."""


class OutArchive(_Parsed):
    """The outputs of --part jobs join with `join_archives`."""

    name = "wspec"

    def parse(self, text: str) -> WriteSpec:
        return WriteSpec.parse(text)


class OutFolder(_Parsed):
    """A folder in which the stage writes the files `names`."""

    name = "dir"

    def __init__(self, *names: str) -> None:
        self.names = names


class Number(click.FloatRange):
    """A finite number in a range: click's own type lets nan through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number", param, ctx)
        return number


class CommaList(click.ParamType[Any]):
    """Values of one type, as in 0.9,1.1."""

    name = "a,b"

    def __init__(self, element: click.ParamType[Any]) -> None:
        self.element = element

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Sequence[Any]:
        words = [word.strip() for word in value.split(",") if word.strip()] if isinstance(value, str) else value
        return tuple(self.element.convert(word, param, ctx) for word in words)


class _PartType(_Parsed):
    name = "j/n"

    def parse(self, text: str) -> Part:
        return Part.parse(text)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options and arguments as one decorator, in the order of the help."""
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


COUNT = click.IntRange(min=1)
POSITIVE = Number(min=0, min_open=True)
SHARE = Number(0, 1, min_open=True, max_open=True)
AUDIO_FOLDER = InFolder("wav.scp", "segments", "reco2file_and_channel", "turns", is_heavy=True)
TASK_FOLDER = InFolder("background", "*/enroll", "*/trials", "*/background", "data/utt2*", "data/spk2gender")
TRANSCRIPTS = InFolder("**/*.*", "../segments", "../reco2file_and_channel")
SOUND_FOLDER = InFolder("**/*.*", is_heavy=True)

sound_folder_options = together(
    click.option("--rooms", type=SOUND_FOLDER, show_default="generated", help="Impulse responses for the copies."),
    click.option("--noises", type=SOUND_FOLDER, show_default="generated", help="Noises for the copies."),
)
background_option = click.option("--background", type=InFile(), required=True, help="The items to train on.")
utt2spk_option = click.option("--utt2spk", type=InFile(), required=True, help="The speaker of each item.")
channel_option = click.option("--channel", type=click.IntRange(min=0), help="Channel, from 0, of items that name none.")
items_option = click.option("--items", type=InFile(), help="Use only the items in this list.")
part_option = click.option("--part", type=_PartType(), default="1/1", help="Do only the Jth of N equal shares.")
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed of all random choices.")
optional_utt2spk_option = click.option("--utt2spk", type=InFile(), help="Keep a model's speaker out of its background.")
c_option = click.option("--c", "-C", type=POSITIVE, default=100.0, help="The SVM's cost of a margin violation.")
