"""Finding the item that a list means when it spells the id another way: as a path, or as a segment and its side."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from spkver.errors import InputError, naming
from spkver.keys import item_of

SIDES = ("a", "b")
_EXTENSION = re.compile(r"\.(wav|flac|sph|mp3|m4a|mp4|aac|ogg|opus|webm|npy)$", re.IGNORECASE)


class Names(Container[str], Iterable[str], Protocol):
    """A set of ids, or a dict by id."""


def sided(segment: str, channel: int) -> str:
    """The id of a segment's first or second channel."""
    return f"{segment}:{SIDES[channel]}"


def split_side(name: str) -> tuple[str, int | None]:
    """(segment, channel from 0) of SEGMENT:a or SEGMENT:b, and (name, None) of any other id."""
    if len(name) > 2 and name[-2] == ":" and name[-1] in "abAB":
        return name[:-2], SIDES.index(name[-1].lower())
    return name, None


def match_names(
    names: Sequence[str], known: Names, source: object, side_of: Callable[[str, int], str] | None = None
) -> list[str]:
    """For each name in the list `source`, the one of `known` that it means, or itself if there is none.

    Folders and an audio extension may be missing on either side, and slashes may have become hyphens.
    If only the segment of SEGMENT:a is known, the result is the segment, or what `side_of(segment, channel)` says.
    """
    if not (unknown := dict.fromkeys(name for name in names if name not in known)):
        return list(names)
    index, matches = _Spellings(known), {}
    named_by: dict[str, str] = {}
    for name in unknown:
        found, channel = index.find(name)
        if len(found) > 1:
            raise InputError(f"{source}: '{name}' could be '{found[0]}' or '{found[1]}'; write the id in full")
        if found and side_of and channel is not None:
            with naming(source):
                found = [side_of(found[0], channel)]
        if found:
            matches[name] = found[0]
            if _stem(other := named_by.setdefault(found[0], name)) != _stem(name):
                raise InputError(f"{source}: '{other}' and '{name}' would both be '{found[0]}'; each needs its own id")
    return [matches.get(name, name) for name in names]


def _stem(name: str) -> str:
    return _EXTENSION.sub("", name.replace("\\", "/"))


def _tails(path: str) -> Iterator[str]:
    while path := path.partition("/")[2]:
        yield path


def _side_spellings(segment: str, channel: int) -> list[str]:
    side = SIDES[channel]
    return [f"{segment}{mark}{letter}" for mark in ":-_" for letter in (side, side.upper())] + [segment + side.upper()]


class _Spellings:
    def __init__(self, known: Names) -> None:
        self._known = [name for name in known if item_of(name) == name]
        self._whole: dict[str, list[str]] = defaultdict(list)
        for name in self._known:
            self._whole[_stem(name).replace("/", "-")].append(name)

    @cached_property
    def _shortened(self) -> dict[str, list[str]]:
        """The known ids by what is left of them without leading folders or their side."""
        shortened = defaultdict(list)
        for name in self._known:
            segment, channel = split_side(name)
            others = [] if channel is None else [segment, *_side_spellings(segment, channel)]
            for spelling in (*_tails(_stem(name)), *others):
                shortened[spelling].append(name)
        return shortened

    def find(self, name: str) -> tuple[list[str], int | None]:
        """(the ids that it may mean, its channel if those are of the whole segment)"""
        segment, channel = split_side(name)
        stem = _stem(segment)
        if channel is None:
            return self._find_path(stem), None
        if own_side := {found: None for one in _side_spellings(stem, channel) for found in self._find_path(one)}:
            return list(own_side), None
        return [found for found in self._find_path(stem) if split_side(found)[1] is None], channel

    def _find_path(self, stem: str) -> list[str]:
        if found := self._whole.get(stem.replace("/", "-")) or self._shortened.get(stem):
            return found
        return next((found for tail in _tails(stem) if (found := self._whole.get(tail.replace("/", "-")))), [])
