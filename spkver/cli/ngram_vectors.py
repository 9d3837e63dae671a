"""What the n-gram stages share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from spkver.arrays import Ints
from spkver.cli.params import COUNT, CommaList, background_option, items_option, together
from spkver.cli.progress import progress
from spkver.cli.stage import log
from spkver.errors import InputError
from spkver.features.ngrams import WEIGHTINGS, Vocabulary, count_ngrams
from spkver.io.archives import write_archive
from spkver.io.lists import read_ids
from spkver.io.origins import Origin
from spkver.io.records import SparseVector
from spkver.io.specifiers import WriteSpec


def ngram_options(min_count: int) -> Callable[[Callable[..., Any]], Any]:
    """--items, and the fields of `NgramVectors`."""
    return together(
        click.option(
            "--order", type=CommaList(click.IntRange(1, 16)), default="1", help="One, or several as in 1,2,3."
        ),
        click.option(
            "--min-count", type=COUNT, default=min_count, help="Keep n-grams that the background has so often."
        ),
        click.option("--weighting", type=click.Choice(list(WEIGHTINGS)), default="count"),
        click.option("--min-size", type=click.IntRange(min=0), default=0, help="Keep at least so many n-grams."),
        click.option("--max-size", type=COUNT, help="Keep at most so many n-grams, the commonest."),
        background_option,
        items_option,
    )


@dataclass
class NgramVectors:
    symbols_of: Callable[[str], Ints]
    order: Sequence[int]
    min_count: int
    weighting: str
    min_size: int
    max_size: int | None
    background: Path

    def __post_init__(self) -> None:
        self.order = sorted(set(self.order)) or [1]
        items = read_ids(self.background)
        bags = (count_ngrams(self.symbols_of(item), self.order) for item in progress(items, len(items)))
        self.vocabulary = Vocabulary(bags, self.min_count, self.min_size, self.max_size)
        if not len(self.vocabulary):
            raise InputError(
                f"{self.background}: no n-gram occurs {self.min_count} times in these items; lower --min-count"
            )

    def write(self, wspec: WriteSpec, keys: Sequence[str], origin: Origin) -> str:
        empty = []

        def records() -> Iterator[tuple[str, SparseVector]]:
            for key in progress(keys, len(keys)):
                bag = count_ngrams(self.symbols_of(key), self.order)
                vector = SparseVector(*self.vocabulary.vector(bag, self.weighting), len(self.vocabulary))
                if not len(vector.indices):
                    log.warning(
                        "'%s' has no n-gram of the vocabulary; its vector is zero, and its trials are scored", key
                    )
                    empty.append(key)
                yield key, vector

        settings = {
            "order": self.order,
            "vocabulary": self.vocabulary.digest,
            "weighting": self.weighting,
        }
        write_archive(wspec, records(), {**origin, "vectors": "n-grams", **settings})
        return f"{len(keys)} items, {len(self.vocabulary)} n-grams, {len(empty)} items with none"
