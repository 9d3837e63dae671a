"""Count the word n-grams of transcripts, as sparse vectors of unit length.

TEXT is Kaldi's `text`, a CTM file, or a folder with a .txt, .srt, .vtt, .ctm or Whisper .json file for each recording.
The vocabulary comes from the background alone. Letter case and punctuation make no difference, and ISIP's markup is
understood. A listed item with no line in TEXT counts as one with no words.

\b
Example:
  spkver lexical-ngrams --order 2 --min-count 5 --background task/background task/data/text ark:word2.ark
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import click

from spkver.cli.ngram_options import counter_for, ngram_options
from spkver.cli.params import TRANSCRIPTS, OutArchive, OutFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.ngrams import ngram_codes
from spkver.features.words import EVENTS, tokenize, word_symbols
from spkver.io.archives import write_archive
from spkver.io.lists import read_ids
from spkver.io.matching import match_names
from spkver.io.models import Model
from spkver.io.outputs import write_lines
from spkver.io.specifiers import WriteSpec
from spkver.io.transcripts import read_transcripts
from spkver.system.ngram_counter import NgramCounter


@stage
@ngram_options(min_count=100)
@click.option(
    "--events",
    type=click.Choice(EVENTS),
    show_default="none, or that of --model",
    help="Marks to keep: [laughter] and the like, or [silence] too.",
)
@click.option("--vocabulary", type=OutFile(), help="Also write each dimension's count and n-gram.")
@click.argument("text", type=TRANSCRIPTS)
@click.argument("wspec", type=OutArchive())
def command(
    events: str, vocabulary: Path | None, items: Path | None, text: Path, wspec: WriteSpec, **options: Any
) -> str:
    lines, background = read_transcripts(text), read_ids(options["background"]) if options["background"] else []
    keys = read_ids(items) if items else sorted({*lines, *background})
    named = [*keys, *background]
    lines |= {key: lines[own] for key, own in zip(named, match_names(named, lines, text), strict=True) if own in lines}
    if background and lines.keys().isdisjoint(background):
        raise InputError(f"{text}: has none of the items in {options['background']}, such as '{background[0]}'")
    events = events or (Model(options["model"]).input.get("events") if options["model"] else None) or "none"

    def words_of(key: str) -> list[str]:
        return tokenize(lines.get(key, ""), events)

    symbols_of, origin = cache(lambda key: word_symbols(words_of(key))), {"features": "words", "events": events}
    counter = counter_for(symbols_of, text, origin, **options)
    if vocabulary:
        write_lines(vocabulary, _describe(counter, map(words_of, background or lines)))
    records = counter.records(keys, symbols_of)
    return f"{write_archive(wspec, records, origin | counter.origin)} items, {len(counter.vocabulary)} n-grams"


def _describe(counter: NgramCounter, texts: Iterable[list[str]]) -> list[str]:
    """A vocabulary holds hashes, so an n-gram that none of the texts has is spelled ?."""
    spelled: dict[int, str] = {}
    for words in texts:
        for order in counter.settings["order"]:
            codes, starts = ngram_codes(word_symbols(words), order)
            dimensions, known = counter.vocabulary.find(codes)
            spelled |= {d: " ".join(words[s : s + order]) for d, s in zip(dimensions, starts[known], strict=True)}
    return [f"{d} {count} {spelled.get(d, '?')}" for d, count in enumerate(counter.vocabulary.counts)]
