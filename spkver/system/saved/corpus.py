"""A saved system on the items of a data folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from spkver.arrays import Floats, blocks
from spkver.errors import InputError
from spkver.io.audio_items import AudioItems, pick
from spkver.io.data_folder import read_audio_items
from spkver.io.matching import match_names
from spkver.io.specifiers import ReadSpec
from spkver.io.transcripts import read_transcripts, transcripts_in
from spkver.io.vectors import VectorArchive
from spkver.system.items import Item
from spkver.system.saved.chains import Chains, Side
from spkver.system.saved.voice import Voice
from spkver.threads import ordered_map

Result = TypeVar("Result")

BLOCK_MODELS = 16


class Corpus:
    def __init__(
        self, chains: Chains, data: Path, embeddings: Mapping[str, ReadSpec], channel: int | None, skip_failed: bool
    ) -> None:
        self.chains, self._data, self._channel, self._skip_failed = chains, data, channel, skip_failed
        needs, transcripts = chains.needs, transcripts_in(data)
        if needs.text and not (transcripts or needs.audio or needs.embeddings):
            raise InputError(f"{data}: has no transcripts, which the system needs")
        for name in (name for name in needs.embeddings if name not in embeddings):
            raise InputError(f"the system needs --embeddings {f'{name}=' * bool(name)}VECTORS")
        self._audio = read_audio_items(data) if needs.audio else {}
        self._texts = read_transcripts(transcripts) if needs.text and transcripts else {}
        self._vectors = {name: VectorArchive(embeddings[name]) for name in needs.embeddings}

    @property
    def ids(self) -> dict[str, None]:
        return dict.fromkeys(self._audio or self._texts or next(iter(self._vectors.values())).keys)

    def map(self, function: Callable[[int, Item], Result], keys: Sequence[str], named_by: Path) -> Iterator[Result]:
        """function(number of the key, its item), in order, on all threads."""
        rate, text_keys = self.chains.needs.sample_rate, match_names(keys, self._texts, named_by)
        vector_keys = {name: archive.keys_for(keys, named_by) for name, archive in self._vectors.items()}

        def result(number: int, read: Callable[[int], Floats] | None) -> Result:
            vectors = {name: self._vectors[name].rows([own[number]]) for name, own in vector_keys.items()}
            return function(number, Item(read, rate, self._texts.get(text_keys[number], ""), vectors))

        if not self.chains.needs.audio or not keys:
            return ordered_map(lambda number: result(number, None), range(len(keys)))
        audio = AudioItems(pick(self._audio, list(keys), named_by, self._data), self._channel, self._skip_failed)
        return audio.map_lazily(rate, result)

    def voices(
        self, models: Sequence[Sequence[str]], named_by: Path, shorten: Callable[[int, Item], Item] | None = None
    ) -> Iterator[Voice | None]:
        """Each model's voice, or None if it has too little speech. `shorten` takes the model's number and an item."""
        for block in blocks(len(models), BLOCK_MODELS):
            owners = [number for number in range(block.start, block.stop) for _ in models[number]]

            def side(place: int, item: Item, owners: list[int] = owners) -> Side:
                item.sides = len(models[owners[place]])
                return self.chains.side(shorten(owners[place], item) if shorten else item)

            sides = self.map(side, [key for items in models[block] for key in items], named_by)
            yield from ordered_map(self.chains.enroll, [[next(sides) for _ in items] for items in models[block]])
