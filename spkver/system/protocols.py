"""The two halves of every system. An extractor turns an item into vectors, and a back end scores those."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from spkver.arrays import Floats, Ints

if TYPE_CHECKING:
    from spkver.system.items import Item

# Rows of vectors. For the two back ends that score frames, gmm and umpsk, a list of `Selected` frames.
Examples: TypeAlias = Any
Pairs: TypeAlias = tuple[Ints, Ints]  # for each wanted score, the number of its test and of its model


class Extractor(Protocol):
    def __call__(self, item: "Item") -> dict[str, Any]:
        """What a stage would write for the item, by the keys' suffixes: "" for itself, "#piece1" and so on."""


class Scorer(Protocol):
    def __call__(self, tests: Examples, pairs: Pairs | None = None) -> Floats:
        """The (tests, models) scores, or only those of `pairs`. NaN where the model or the test is empty."""


class BackEnd(Protocol):
    def enroll(self, examples: Examples, sizes: Sequence[int]) -> Floats:
        """A row for each model, whose `sizes` examples follow each other. A model of empty examples is all zero."""

    def scorer(self, models: Floats) -> Scorer: ...
