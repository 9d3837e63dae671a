"""The interface of a saved system, which is `spkver.System`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spkver.arrays import Floats
from spkver.errors import InputError, naming
from spkver.evaluation.metrics import Costs
from spkver.io.models import Model
from spkver.scoring.calibration import Calibration
from spkver.system.items import Item
from spkver.system.saved.chains import SHORTEST_ENROLMENT, Chains
from spkver.system.saved.folder import CALIBRATION
from spkver.system.saved.utterances import Sound, Utterance
from spkver.system.saved.voice import SUFFIX, Voice

Audio: TypeAlias = Sound | Utterance

CAUTIOUS = Costs(p_target=0.01, c_miss=1, c_fa=1)


class Verification(NamedTuple):
    llr: float | None  # the natural log-likelihood ratio, or None if there is too little speech
    accepted: bool
    speech_seconds: float
    score: float | None  # before calibration, as in the recipe's scores/


class Identification(NamedTuple):
    speaker: str | None  # None if it is none of the voices
    llr: float | None  # of the likeliest voice, whether it was accepted or not
    speech_seconds: float


class System:
    """A system from `spkver pack-system`. Its methods may be called from several threads at once.

    Audio is a file's name, (samples, rate), or an `Utterance`. Bad input raises `spkver.InputError`.
    Nothing here detects replayed or synthetic speech.
    """

    def __init__(self, chains: Chains, calibration: Calibration) -> None:
        self.chains, self.calibration = chains, calibration
        self._last_voices: tuple[tuple[Voice, ...], Any] = (), None

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "System":
        chains, stored = Chains(Path(folder)), Model(Path(folder) / CALIBRATION, "calibration")
        return cls(chains, Calibration(*(stored[name] for name in Calibration._fields)))

    @property
    def name(self) -> str:
        return self.chains.manifest.name

    def enroll(self, recordings: Sequence[Audio] | Audio) -> Voice:
        """Learn a voice from recordings of one speaker. Silence and noise are refused."""
        listed = _as_list(recordings)
        sides = []
        for recording in listed:
            with self._opened(recording, len(listed)) as item:
                sides.append(self.chains.side(item))
                if self.chains.needs.audio and not item.speech_seconds:
                    raise InputError("holds no speech, so it cannot be enrolled")
        if not listed or (voice := self.chains.enroll(sides)) is None:
            names = ", ".join(_name_of(recording) for recording in listed) or "no recordings"
            raise InputError(f"{names}: too little speech to enrol; at least {SHORTEST_ENROLMENT:g} s is needed")
        return voice

    def verify(self, voice: Voice, audio: Audio, threshold: float | None = None) -> Verification:
        """Is the audio of this voice? `threshold` is on the log-likelihood ratio; by default it is `threshold()`."""
        scores, ratios, seconds = self._ratios([voice], self.chains.scorer([voice]), audio)
        accepted = bool(ratios[0] > (self.threshold() if threshold is None else threshold))
        return Verification(_number(ratios[0]), accepted, seconds, _number(scores[0]))

    def identify(self, voices: Mapping[str, Voice], audio: Audio, threshold: float | None = None) -> Identification:
        """Which of the voices is it, if any?

        Each voice is one more chance of a false match, so the threshold rises by the log of their number.
        """
        if not voices:
            raise InputError("there are no voices to choose among")
        listed, (known, scorer) = tuple(voices.values()), self._last_voices
        if listed != known:
            self._last_voices = listed, (scorer := self.chains.scorer(listed))
        _, ratios, seconds = self._ratios(listed, scorer, audio)
        best = int(np.nan_to_num(ratios, nan=-np.inf).argmax())
        is_known = ratios[best] > (self.threshold() if threshold is None else threshold) + math.log(len(listed))
        return Identification(list(voices)[best] if is_known else None, _number(ratios[best]), seconds)

    def threshold(
        self,
        p_target: float = CAUTIOUS.p_target,
        c_miss: float = CAUTIOUS.c_miss,
        c_fa: float = CAUTIOUS.c_fa,
        false_alarm_rate: float | None = None,
    ) -> float:
        """The threshold with the least expected cost or, if one is given, that for a rate of false alarms."""
        if not (
            0 < p_target < 1 and c_miss > 0 and c_fa > 0 and (false_alarm_rate is None or 0 < false_alarm_rate < 1)
        ):
            raise InputError("the prior and the false-alarm rate must lie between 0 and 1, and the costs above 0")
        if false_alarm_rate is None:
            return Costs(p_target, c_miss, c_fa).threshold
        return self.calibration.threshold(false_alarm_rate)

    @staticmethod
    def load_voices(folder: str | PathLike[str]) -> dict[str, Voice]:
        """{NAME: voice} for each NAME.voice in a folder, for `identify`."""
        if not (paths := sorted(Path(folder).glob(f"[!.]*{SUFFIX}"))):
            raise InputError(f"{folder}: is no folder with {SUFFIX} files; `spkver enroll` makes those")
        return {path.stem: Voice.load(path) for path in paths}

    def _ratios(self, voices: Sequence[Voice], scorer: Any, audio: Audio) -> tuple[Floats, Floats, float]:
        with self._opened(audio) as item:
            scores, enrolled = scorer(item, None), np.array([voice.speech_seconds for voice in voices])
            return scores, self.calibration(scores, item.speech_seconds, enrolled), float(item.speech_seconds)

    @contextmanager
    def _opened(self, audio: Audio, sides: int = 0) -> Iterator[Item]:
        with naming(_name_of(audio)):
            yield (audio if isinstance(audio, Utterance) else Utterance(audio)).item(self.chains.needs, sides)


def _as_list(recordings: Any) -> list[Audio]:
    is_samples = isinstance(recordings, tuple) and len(recordings) == 2 and isinstance(recordings[1], int | np.number)
    return [recordings] if is_samples or isinstance(recordings, str | PathLike | Utterance) else list(recordings)


def _name_of(audio: Audio) -> str:
    return str((audio if isinstance(audio, Utterance) else Utterance(audio)).path or "the given recording")


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
