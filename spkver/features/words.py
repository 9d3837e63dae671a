"""Transcripts as tokens, whatever their letter case and punctuation, with the markup of ISIP's Switchboard texts.

A token is a word or, in scripts that put no spaces between words, a character.
"""

import hashlib
import re
import unicodedata
from functools import lru_cache

import numpy as np

from spkver.arrays import Ints

EVENTS = ("none", "sounds", "all")  # "sounds" are all marks but pauses
APOSTROPHES = str.maketrans("\u2019\u2018\u02bc", "'''")
# Scripts without spaces between words: Thai and Lao, Myanmar, Khmer, kana, and Chinese characters.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED_RUN = re.compile(rf"(\[[{_UNSPACED}]+\]|[{_UNSPACED}]+)")
_EVENT = re.compile(rf"\W*?(\[[a-z_{_UNSPACED}-]+\]|<[\w/-]+>)[^\w\[-]*")  # [silence], [vocalized-noise], <b_aside>
_LAUGHED = re.compile(r"\[laughter-(.+)\]")
_MISSPOKEN = re.compile(r"\[[^/]+/(.+)\]")  # [said/meant]
_UNSAID = re.compile(r"\[[^\[\]]*\]-|-\[[^\[\]]*\]")  # h[ow]- and -[an]y
_PRONUNCIATION = re.compile(r"(?<=\w)_\d+\b")  # them_1


def _words(text: str) -> list[str]:
    """Runs of letters, marks and digits. Apostrophes and hyphens inside a word are part of it."""
    kept = "".join(c if c in "'-" or unicodedata.category(c)[0] in "LMN" else " " for c in text.replace("--", " "))
    return [word for run in kept.split() if (word := run.strip("'-"))]


def _characters(text: str) -> list[str]:
    """Each letter or digit, with the vowel and tone marks that are written on it."""
    characters: list[str] = []
    for character in text:
        if (kind := unicodedata.category(character)[0]) == "M" and characters:
            characters[-1] += character
        elif kind in "LN":
            characters.append(character)
    return characters


@lru_cache(maxsize=1 << 18)
def tokens(field: str, events: str) -> tuple[str, ...]:
    """What one field between spaces stands for. `events` says which marks are tokens too: see EVENTS."""
    text = unicodedata.normalize("NFKC", field).casefold().translate(APOSTROPHES)
    if not text.isascii() and len(runs := _UNSPACED_RUN.split(text)) > 1 and not _EVENT.fullmatch(text):
        parts = (
            _characters(run) if place % 2 and run[0] != "[" else tokens(run, events) for place, run in enumerate(runs)
        )
        return tuple(token for part in parts for token in part)
    if laughed := _LAUGHED.search(text):
        return ("[laughter]",) * (events != "none") + tokens(laughed[1], events)
    if event := _EVENT.fullmatch(text):
        return (event[1],) * (events == "all" or (events == "sounds" and event[1] != "[silence]"))
    if misspoken := _MISSPOKEN.search(text):
        return tokens(misspoken[1], events)
    spoken = _words(_PRONUNCIATION.sub("", _UNSAID.sub("", text)))
    if _UNSAID.search(text):
        return tuple("-" * ("-[" in text) + fragment + "-" * ("]-" in text) for fragment in spoken)
    return tuple(spoken)


def tokenize(transcript: str, events: str) -> list[str]:
    return [token for field in transcript.split() for token in tokens(field, events)]


@lru_cache(maxsize=1 << 18)
def _symbol(token: str) -> int:
    """A number that depends on the token alone, not on which other transcripts are at hand."""
    return int.from_bytes(hashlib.blake2b(token.encode(), digest_size=7).digest())


def word_symbols(words: list[str]) -> Ints:
    return np.fromiter(map(_symbol, words), np.int64, len(words))
