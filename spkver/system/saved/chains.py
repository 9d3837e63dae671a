"""A saved system up to its uncalibrated score: enrolling items, and scoring a test against voices."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.errors import InputError
from spkver.io.models import Model
from spkver.system.fusing import KIND as FUSION_KIND
from spkver.system.fusing import read_fusion
from spkver.system.items import Item
from spkver.system.protocols import Examples, Extractor
from spkver.system.saved.extractors import BUILDERS, IMPORTED, Ingredients
from spkver.system.saved.folder import FUSION, MANIFEST, MODELS, Manifest, Part
from spkver.system.saved.member import Member
from spkver.system.saved.voice import Voice

# Seconds of speech. Less says nothing of a speaker, and may be a noise that the detector let through.
SHORTEST_TEST, SHORTEST_ENROLMENT = 0.5, 1.0
AUDIO_STAGES = ("extract-mfcc", "extract-embedding", "extract-prosody", "extract-artic")


class Needs(NamedTuple):
    """What a system takes of each item."""

    audio: bool
    text: bool
    embeddings: tuple[str, ...]  # the names of their sets
    sample_rate: int


class Side(NamedTuple):
    """One enrolled item."""

    examples: list[Examples]  # for each member
    speech_seconds: float


class Chains:
    def __init__(self, folder: Path) -> None:
        self.manifest = manifest = Manifest.read(folder)
        self._digest = manifest.digest
        extractors: list[Extractor] = []

        def ingredients(part: Part) -> Ingredients:
            files = {role: folder / MODELS / name for role, name in part.files.items()}
            return Ingredients(part.settings, files, None if part.source is None else extractors[part.source])

        try:
            for part in manifest.extractors:
                extractors.append(BUILDERS[part.stage](ingredients(part)))
            self._members = [Member(part.stage, ingredients(part)) for part in manifest.members.values()]
        except (KeyError, IndexError, TypeError) as error:
            raise InputError(f"{folder / MANIFEST}: is damaged, or is from a later spkver, at {error}") from None
        self._fusion = read_fusion(Model(folder / FUSION, FUSION_KIND))
        stages = {part.stage for part in manifest.extractors}
        sets = tuple(part.settings["set"] for part in manifest.extractors if part.stage == IMPORTED)
        self.needs = Needs(not stages.isdisjoint(AUDIO_STAGES), "lexical-ngrams" in stages, sets, manifest.sample_rate)
        self._is_timed = self.needs.audio or not sets  # an embedding does not tell its length

    def side(self, item: Item) -> Side:
        return Side([member.examples(item) for member in self._members], item.speech_seconds)

    def enroll(self, sides: Sequence[Side]) -> Voice | None:
        """None if there is too little speech."""
        seconds = sum(side.speech_seconds for side in sides)
        if self._is_timed and seconds < SHORTEST_ENROLMENT:
            return None
        members = tuple(member.enroll([side.examples[n] for side in sides]) for n, member in enumerate(self._members))
        if any(not (own.model.any() or optional) for own, optional in zip(members, self._fusion.optional, strict=True)):
            return None
        return Voice(members, seconds, self.manifest.name, self._digest)

    def scorer(self, voices: Sequence[Voice]) -> Callable[[Item, Ints | None], Floats]:
        """A function from a test to its scores against all the voices, or some by number. NaN is no evidence."""
        for voice in voices:
            if voice.system_digest != self._digest:
                raise InputError(
                    f"{voice.path or 'the voice'}: was enrolled with the system '{voice.system_name}' "
                    f"({voice.system_digest}), and this is '{self.manifest.name}' ({self._digest}); enrol it again"
                )
        scorers = [member.scorer([voice.members[n] for voice in voices]) for n, member in enumerate(self._members)]

        def score(item: Item, which: Ints | None) -> Floats:
            if self._is_timed and item.speech_seconds < SHORTEST_TEST:
                return np.full(len(voices if which is None else which), np.nan)
            return self._fusion(np.column_stack([scorer(item, which) for scorer in scorers]))

        return score
