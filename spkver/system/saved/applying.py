"""Scoring a trial list with a saved system."""

import logging
from pathlib import Path

import numpy as np

from spkver.arrays import Floats
from spkver.errors import InputError
from spkver.io.lists import read_enroll
from spkver.io.matching import match_names
from spkver.io.task_ids import ItemIds
from spkver.io.trials import Trials, write_scores
from spkver.parts import Part
from spkver.scoring.calibration import Calibration
from spkver.scoring.evidence import as_listed
from spkver.system.items import Item
from spkver.system.saved.corpus import Corpus

log = logging.getLogger("spkver")


def apply_to_list(
    corpus: Corpus, calibration: Calibration | None, data: Path, enroll: Path, trials: Path, part: Part, scores: Path
) -> str:
    """Write the scores of one job's stretch of the list, in its order. Returns a line of counts."""
    listed, ids = Trials(trials), ItemIds(data, corpus.ids)
    rows = part.stretch(len(listed))
    models, items = listed.models.take(rows), listed.items.take(rows)
    enrolled = ids.of_enroll(read_enroll(enroll), enroll)
    names, keys = match_names(models.names, enrolled, trials), ids(items.names, trials)
    if missing := [name for name in names if name not in enrolled]:
        raise InputError(f"{enroll}: lacks {len(missing)} model(s) of {trials}, first '{missing[0]}'")
    if not corpus.chains.needs.audio and corpus.ids.keys().isdisjoint(keys) and keys:
        raise InputError(f"{trials}: none of its items is in {data}, such as '{keys[0]}'")
    found = list(corpus.voices([enrolled[name] for name in names], enroll))
    for name in (name for name, voice in zip(names, found, strict=True) if voice is None):
        log.warning("model '%s' has too little speech, so its trials have no evidence", name)
    voices, values = [voice for voice in found if voice], np.full(len(models.index), np.nan)
    has_voice = [voice is not None for voice in found]
    voice_of = np.where(has_voice, np.cumsum(has_voice) - 1, -1)
    if voices:
        scorer, rows_of_test = corpus.chains.scorer(voices), items.rows_by_name()
        enrolled_seconds: Floats = np.array([voice.speech_seconds for voice in voices])

        def score(number: int, item: Item) -> None:
            own = rows_of_test[number][voice_of[models.index[rows_of_test[number]]] >= 0]
            raw = scorer(item, which := voice_of[models.index[own]])
            values[own] = calibration(raw, item.speech_seconds, enrolled_seconds[which]) if calibration else raw

        list(corpus.map(score, keys, trials))
    write_scores(scores, [(models, items, as_listed(values))])
    return (
        f"{len(values)} trials of {len(names)} models and {len(keys)} items, {np.isnan(values).sum()} without evidence"
    )
