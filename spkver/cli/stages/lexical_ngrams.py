"""Count word n-grams in Kaldi's `text`, as sparse vectors of unit length.

The vocabulary comes from the background alone. Letter case and punctuation make no difference, and ISIP's markup is
understood. A listed item with no line in TEXT counts as one with no words.

\b
Example:
  spkver lexical-ngrams --order 2 --min-count 5 --background task/background task/data/text ark:word2.ark
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import click

from spkver.cli.ngram_vectors import NgramVectors, ngram_options
from spkver.cli.params import InFile, OutArchive, OutFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.ngrams import ngram_codes
from spkver.features.words import EVENTS, tokenize, word_symbols
from spkver.io.lists import read_ids, read_keyed
from spkver.io.outputs import write_lines
from spkver.io.specifiers import WriteSpec


@stage
@ngram_options(min_count=100)
@click.option(
    "--events",
    type=click.Choice(EVENTS),
    default="none",
    help="Marks to keep: [laughter] and the like, or [silence] too.",
)
@click.option("--vocabulary", type=OutFile(), help="Also write each dimension's count and n-gram.")
@click.argument("text", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(
    events: str, vocabulary: Path | None, items: Path | None, text: Path, wspec: WriteSpec, **options: Any
) -> str:
    lines, background = read_keyed(text), read_ids(options["background"])
    if lines.keys().isdisjoint(background):
        raise InputError(f"{text}: has none of the items in {options['background']}, such as '{background[0]}'")

    def words_of(key: str) -> list[str]:
        return tokenize(lines.get(key, (0, ""))[1], events)

    vectors = NgramVectors(cache(lambda key: word_symbols(words_of(key))), **options)
    if vocabulary:
        write_lines(vocabulary, _describe(vectors, background, words_of))
    return vectors.write(
        wspec, read_ids(items) if items else sorted({*lines, *background}), {"features": "words", "events": events}
    )


def _describe(vectors: NgramVectors, background: list[str], words_of: Callable[[str], list[str]]) -> list[str]:
    spelled: dict[int, list[str]] = {}
    for key in background:
        words = words_of(key)
        for order in vectors.order:
            codes, starts = ngram_codes(vectors.symbols_of(key), order)
            dimensions, known = vectors.vocabulary.find(codes)
            spelled |= {
                dimension: words[start : start + order]
                for dimension, start in zip(dimensions, starts[known], strict=True)
            }
    return [
        f"{dimension} {count} {' '.join(spelled[dimension])}"
        for dimension, count in enumerate(vectors.vocabulary.counts)
    ]
