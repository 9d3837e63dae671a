"""The models of an enrolment list, for the back ends that need no training: the cosine and PLDA."""

from collections.abc import Sequence
from pathlib import Path

from spkver.arrays import Floats
from spkver.io.lists import read_enroll
from spkver.io.vectors import VectorArchive
from spkver.keys import is_copy
from spkver.system.protocols import BackEnd
from spkver.system.trial_scoring import Models
from spkver.system.vector_back_ends import item_means


def vector_models(back_end: BackEnd, vectors: VectorArchive, enroll: Path | None, copies: bool) -> Models:
    """Without `enroll`, each item is a model. With `copies`, an item is averaged with its copies."""
    listed = read_enroll(enroll) if enroll else {}
    named = [item for items in listed.values() for item in items]
    key_of = dict(zip(named, vectors.keys_for(named, enroll), strict=True))

    def rows(names: Sequence[str]) -> Floats:
        models = [[key_of[item] for item in listed[name]] if enroll else [name] for name in names]
        items = [item for own in models for item in own]
        if copies:
            keys = [[item, *filter(is_copy, vectors.examples([item], enroll, variants=True))] for item in items]
            examples = item_means(vectors.rows([key for own in keys for key in own]), list(map(len, keys)))
        else:
            examples = vectors.rows(items)
        return back_end.enroll(examples, list(map(len, models)))

    return Models(enroll or vectors.name, listed or dict.fromkeys(vectors.keys), rows, 2 * vectors.dim + 1)
