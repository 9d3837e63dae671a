"""The decisions of detect-speech, read back so that an extractor need not detect again."""

import numpy as np

from spkver.arrays import Bools, Floats
from spkver.errors import InputError
from spkver.features.speech import step_count
from spkver.io.archives import Archive
from spkver.io.specifiers import ReadSpec

SPARE_STEPS = 3  # Kaldi's compute-vad gives no decision for a last, partial frame


class StoredSpeech:
    """Gives an item's decision for each 10 ms, or None if there is no archive."""

    def __init__(self, spec: ReadSpec | None, rate: int) -> None:
        self._archive, self._rate = Archive(spec) if spec else None, rate

    def __call__(self, key: str, samples: Floats) -> Bools | None:
        steps = step_count(samples, self._rate)
        if self._archive is None or not steps:
            return None
        marks, where = self._archive[key], f"{self._archive.name}: key '{key}'"
        if not isinstance(marks, np.ndarray) or marks.ndim != 1 or not ((marks == 0) | (marks == 1)).all():
            raise InputError(f"{where}: --speech needs a vector of 0 and 1, as detect-speech writes")
        if abs(len(marks) - steps) > SPARE_STEPS:
            raise InputError(
                f"{where}: has {len(marks)} steps of 10 ms, but the audio {steps}; run detect-speech again"
            )
        return np.append(marks > 0, np.zeros(SPARE_STEPS, bool))[:steps]
