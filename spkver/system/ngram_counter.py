"""From symbols or words to a sparse vector over the background's n-grams."""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spkver.arrays import Ints
from spkver.errors import InputError
from spkver.features.ngrams import WEIGHTINGS, Vocabulary, count_ngrams
from spkver.io.models import Model, write_model
from spkver.io.origins import Origin
from spkver.io.records import SparseVector
from spkver.progress import progress

KIND = "ngram-vocabulary"

log = logging.getLogger("spkver")


class NgramCounter(NamedTuple):
    vocabulary: Vocabulary
    settings: Mapping[str, Any]  # order, weighting, min_count, min_size and max_size

    @classmethod
    def learn(cls, background: Iterable[Ints], settings: Mapping[str, Any]) -> "NgramCounter":
        order = sorted(set(settings["order"])) or [1]
        bags = (count_ngrams(symbols, order) for symbols in background)
        vocabulary = Vocabulary.learn(bags, settings["min_count"], settings["min_size"], settings["max_size"])
        if not len(vocabulary):
            raise InputError(f"no n-gram occurs {settings['min_count']} times in these items; lower --min-count")
        return cls(vocabulary, {**settings, "order": order})

    @classmethod
    def read(cls, stored: Model) -> "NgramCounter":
        return cls(Vocabulary(stored["codes"], stored["counts"]), stored.settings)

    def write(self, path: Path, input: Origin) -> None:
        write_model(path, KIND, vars(self.vocabulary), settings=self.settings, input=input)

    @property
    def origin(self) -> Origin:
        weighting = self.settings["weighting"]
        origin = {"order": self.settings["order"], "vocabulary": self.vocabulary.digest, "weighting": weighting}
        if WEIGHTINGS[weighting][1]:
            origin["background_counts"] = f"{zlib.crc32(self.vocabulary.counts.tobytes()):08x}"
        return {"vectors": "n-grams", **origin}

    def __call__(self, symbols: Ints) -> SparseVector:
        bag = count_ngrams(symbols, self.settings["order"])
        return SparseVector(*self.vocabulary.vector(bag, self.settings["weighting"]), len(self.vocabulary))

    def records(self, keys: Sequence[str], symbols_of: Callable[[str], Ints]) -> Iterator[tuple[str, SparseVector]]:
        for key in progress(keys, len(keys)):
            if not len((vector := self(symbols_of(key))).indices):
                log.warning("'%s' has no n-gram of the vocabulary, so it gives no evidence", key)
            yield key, vector
