"""The models of an enrolment list, for the back ends that need no training: the cosine and PLDA."""

from collections.abc import Sequence
from pathlib import Path

from spkver.arrays import Floats
from spkver.io.lists import read_enroll
from spkver.io.vectors import VectorArchive
from spkver.system.protocols import BackEnd
from spkver.system.trial_scoring import Models


def vector_models(back_end: BackEnd, vectors: VectorArchive, enroll: Path | None) -> Models:
    """Without `enroll`, each item is a model."""
    listed = read_enroll(enroll) if enroll else {}
    named = [item for items in listed.values() for item in items]
    key_of = dict(zip(named, vectors.keys_for(named, enroll), strict=True))

    def rows(names: Sequence[str]) -> Floats:
        models = [[key_of[item] for item in listed[name]] if enroll else [name] for name in names]
        return back_end.enroll(vectors.rows([item for own in models for item in own]), list(map(len, models)))

    return Models(enroll or vectors.name, listed or dict.fromkeys(vectors.keys), rows, 2 * vectors.dim + 1)
