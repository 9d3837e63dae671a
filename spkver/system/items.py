"""One recording or transcript on its way through a saved system."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from spkver.arrays import Bools, Floats
from spkver.features.speech import detect_speech, speech_seconds
from spkver.system.protocols import Extractor

WORDS_PER_SECOND = 3  # of speech; it gives a transcript without audio a length


@dataclass
class Item:
    """It keeps what each extractor makes of it, so the members of a fusion share their work."""

    read: Callable[[int], Floats] | None  # the samples at a given rate
    rate: int  # the system's own, at which speech is detected
    text: str = ""
    embeddings: Mapping[str, Floats] = field(default_factory=dict)  # by the name of their set
    sides: int = 0  # how many items are enrolled together with this one, itself included; 0 for a test
    _made: dict[object, Any] = field(default_factory=dict, init=False)

    def samples(self, rate: int) -> Floats:
        assert self.read is not None
        if rate not in self._made:
            self._made[rate] = self.read(rate)
        samples: Floats = self._made[rate]
        return samples

    @cached_property
    def speech(self) -> Bools:
        return detect_speech(self.samples(self.rate), self.rate)

    def through(self, extractor: Extractor) -> dict[str, Any]:
        if extractor not in self._made:
            self._made[extractor] = extractor(self)
        made: dict[str, Any] = self._made[extractor]
        return made

    @property
    def seconds(self) -> float:
        return len(self.samples(self.rate)) / self.rate if self.read else len(self.text.split()) / WORDS_PER_SECOND

    @property
    def speech_seconds(self) -> float:
        return speech_seconds(self.speech) if self.read else self.seconds

    def excerpt(self, start: float, end: float) -> "Item":
        """From and to these shares of the item's length. Words are taken to be spread evenly."""

        def part(whole: Any) -> Any:
            return whole[round(start * len(whole)) : round(end * len(whole))]

        read = (lambda rate: part(self.samples(rate))) if self.read else None
        return replace(self, read=read, text=" ".join(part(self.text.split())))
