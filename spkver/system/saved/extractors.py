"""Each stage that a recipe runs on archives, as an extractor of single items. Heavy libraries load only if used."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from spkver.arrays import Rows, stack_rows
from spkver.errors import InputError
from spkver.io.compression import round_trip
from spkver.io.models import Model
from spkver.keys import piece_key
from spkver.system.cutting import cut_enrolled, named_cuts
from spkver.system.items import Item
from spkver.system.protocols import Extractor


@dataclass
class Ingredients:
    """What an extractor is built from: the stage's settings, its model files, and the extractor before it."""

    settings: Mapping[str, Any]
    files: Mapping[str, Path]
    source: Any

    def build(self, kind: Any) -> Any:
        """A dataclass, from those settings that are its fields."""
        return kind(**{field.name: self.settings[field.name] for field in fields(kind) if field.name in self.settings})

    def each(self, function: Callable[[Any], Any]) -> Extractor:
        return lambda item: {key: function(value) for key, value in item.through(self.source).items()}

    def on_rows(self, function: Callable[[Rows], Rows]) -> Extractor:
        def extract(item: Item) -> dict[str, Rows]:
            vectors = item.through(self.source)
            return _by_key(list(vectors), function(stack_rows(list(vectors.values()))))

        return extract


Builder: TypeAlias = Callable[[Ingredients], Extractor]


def _by_key(keys: list[str], rows: Rows) -> dict[str, Rows]:
    """Each vector as a matrix of one row, which serves dense and sparse ones alike."""
    return {key: rows[number : number + 1].astype(np.float32) for number, key in enumerate(keys)}


def _cepstra(given: Ingredients) -> Extractor:
    from spkver.features.cepstra import FrontEnd

    front_end = given.build(FrontEnd)

    def extract(item: Item) -> dict[str, Any]:
        features, kept = front_end(item.samples(front_end.sample_rate), item.speech)
        return {"": (round_trip(features) if given.settings["compress"] else features, kept)}

    return extract


def _selection(given: Ingredients) -> Extractor:
    from spkver.gmm.selection import select
    from spkver.io.ubm import Ubm

    gmm = Ubm(given.files["ubm"]).gmm
    return given.each(lambda made: (select(gmm, made[0], given.settings["top"]), made[1]))


def _frame_vectors(map_name: str, argument: str) -> Builder:
    def build(given: Ingredients) -> Extractor:
        from spkver.io.ubm import Ubm
        from spkver.kernels.sequence import follows_previous
        from spkver.system import frame_maps

        gmm = Ubm(given.files["ubm"]).gmm
        frame_map = getattr(frame_maps, map_name)(gmm, {**given.settings, **given.files}[argument])

        def extract(item: Item) -> dict[str, Rows]:
            selected, kept = item.through(given.source)[""]
            length = len(selected.frames)
            cuts = named_cuts(
                "", length, cut_enrolled(length, item.sides, given.settings["pieces"]) if item.sides else []
            )
            return _by_key(
                list(cuts), frame_map.finish(frame_map(selected, list(cuts.values()), follows_previous(kept)))
            )

        return extract

    return build


def _network(given: Ingredients) -> Extractor:
    from spkver.features.embedding import SpeakerNetwork

    network = SpeakerNetwork(given.files["network"], **given.settings)

    def extract(item: Item) -> dict[str, Rows]:
        whole, pieces = network.with_pieces(item.samples(network.sample_rate), item.speech)
        return _by_key(["", *(piece_key("", n + 1) for n in range(len(pieces)))], np.vstack([whole, pieces]))

    return extract


def _imported(given: Ingredients) -> Extractor:
    name, dim = given.settings["set"], given.settings["dim"]

    def extract(item: Item) -> dict[str, Rows]:
        vector = np.asarray(item.embeddings[name], np.float32).reshape(1, -1)
        if vector.size != dim or not np.isfinite(vector).all():
            raise InputError(f"the system takes embeddings of {dim} finite numbers, and this has {vector.size} values")
        return {"": vector}

    return extract


def _prosody(given: Ingredients) -> Extractor:
    from spkver.features.prosody import ProsodyFrontEnd

    front_end = given.build(ProsodyFrontEnd)
    return lambda item: {"": front_end(item.samples(front_end.sample_rate), item.speech)}


def _quantizer(given: Ingredients) -> Extractor:
    from spkver.features.quantizer import Quantizer

    quantizer = Quantizer(dict(Model(given.files["model"]).arrays()))
    return given.each(quantizer.__call__)


def _articulation(given: Ingredients) -> Extractor:
    from spkver.features.articulation import FILTER_BANK, articulatory_symbols
    from spkver.io.articulatory import read_networks

    networks, _ = read_networks(given.files["model"])
    return lambda item: {"": articulatory_symbols(networks, item.samples(FILTER_BANK.sample_rate), item.speech)}


def _ngrams(given: Ingredients) -> Extractor:
    from scipy import sparse

    from spkver.features.words import tokenize, word_symbols
    from spkver.system.ngram_counter import NgramCounter

    counter = NgramCounter.read(stored := Model(given.files["model"]))

    def row(symbols: Any) -> Rows:
        indices, values, dim = counter(symbols)
        return sparse.csr_array((values, indices, [0, len(values)]), (1, dim))

    if given.source:
        return given.each(row)
    return lambda item: {"": row(word_symbols(tokenize(item.text, stored.input["events"])))}


def _projection(given: Ingredients) -> Extractor:
    from spkver.system.vector_maps import ProjectionMap

    return given.on_rows(ProjectionMap(given.files["projection"], given.settings["unit_length"]))


def _alignment(given: Ingredients) -> Extractor:
    from spkver.system.vector_maps import Alignment

    alignment = Alignment.read(Model(given.files["model"]))
    return given.on_rows(lambda rows: alignment(rows, given.settings["mix"]))


IMPORTED = "imported-embeddings"
BUILDERS: dict[str, Builder] = {
    "extract-mfcc": _cepstra,
    "select-components": _selection,
    "map-gsv": _frame_vectors("Supervectors", "relevance"),
    "map-psk": _frame_vectors("SequenceKernel", "psk"),
    "map-ivector": _frame_vectors("IVectors", "extractor"),
    "map-anchor": _frame_vectors("AnchorScores", "anchors"),
    "extract-embedding": _network,
    IMPORTED: _imported,
    "extract-prosody": _prosody,
    "quantize-prosody": _quantizer,
    "extract-artic": _articulation,
    "count-ngrams": _ngrams,
    "lexical-ngrams": _ngrams,
    "project": _projection,
    "align-kernel": _alignment,
}
