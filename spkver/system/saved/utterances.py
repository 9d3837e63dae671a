"""From what a caller hands over, a file or samples, to an item."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from spkver.arrays import Floats
from spkver.errors import InputError, naming
from spkver.io.audio import AudioInfo, open_recording
from spkver.io.transcripts import SUFFIXES, read_transcript_file
from spkver.system.items import Item
from spkver.system.saved.chains import Needs

Sound: TypeAlias = str | PathLike[str] | tuple[ArrayLike, int]


@dataclass(frozen=True)
class Utterance:
    """A recording with more than its sound, for systems on words or on imported embeddings.

    `audio` is a file's name, or (samples, rate). `channel` counts from 0, and is needed if there are several.
    `embedding` is one vector or, for a system on several sets, {set's name: vector}.
    """

    audio: Sound | None = None
    transcript: str | None = None
    embedding: ArrayLike | Mapping[str, ArrayLike] | None = None
    channel: int | None = None

    @property
    def path(self) -> Path | None:
        return Path(self.audio) if isinstance(self.audio, str | PathLike) else None

    def item(self, needs: Needs, sides: int = 0) -> Item:
        """A transcript or embedding that is not given is sought beside the file: NAME.txt and the like, NAME.npy."""
        if needs.audio and self.audio is None:
            raise InputError("the system needs audio")
        if self.path and not self.path.exists():
            raise InputError("there is no such file")
        embeddings = {name: self._embedding(name) for name in needs.embeddings}
        read = partial(self._samples, needs.sample_rate) if needs.audio else None
        return Item(read, needs.sample_rate, self._text(needs) if needs.text else "", embeddings, sides)

    def _samples(self, lowest_rate: int, rate: int) -> Floats:
        """A network may ask for more than the system's own rate, and then gets the audio upsampled."""
        if self.path:
            with open_recording(self.path) as recording:
                return recording.read(rate, self.channel, upsample=rate > lowest_rate)
        samples, own_rate = _checked_samples(self.audio)
        info = AudioInfo(len(samples) / own_rate, own_rate, samples.shape[1], True)
        info.check_rate(lowest_rate)
        mono = np.ascontiguousarray(samples[:, info.check_channel(self.channel)])
        if own_rate == rate:
            return mono
        import soxr

        return np.asarray(soxr.resample(mono, own_rate, rate))

    def _text(self, needs: Needs) -> str:
        if self.transcript is not None:
            return self.transcript
        beside = [self.path.with_suffix(suffix) for suffix in SUFFIXES] if self.path else []
        if found := next((path for path in sorted(beside, key=lambda path: path != self.path) if path.is_file()), None):
            return read_transcript_file(found)
        if not (needs.audio or needs.embeddings):
            raise InputError(f"the system needs a transcript, in a file whose name ends in {', '.join(SUFFIXES)}")
        return ""

    def _embedding(self, name: str) -> Floats:
        given = self.embedding.get(name) if isinstance(self.embedding, Mapping) else self.embedding
        if given is not None:
            return np.asarray(given, np.float32)
        if not self.path:
            raise InputError(f"the system needs an embedding{f' of the set {name}' * bool(name)}")
        path = self.path if self.path.suffix == ".npy" else self.path.with_suffix(f"{f'.{name}' * bool(name)}.npy")
        with naming("the system needs an embedding"):
            try:
                return np.asarray(np.load(path, allow_pickle=False), np.float32)
            except (ValueError, EOFError):
                raise InputError(f"{path} holds no array of numbers") from None


def _checked_samples(audio: Any) -> tuple[Floats, int]:
    """(samples, channels) as floats within -1 and 1, and the rate."""
    if not (isinstance(audio, tuple) and len(audio) == 2 and np.ndim(audio[1]) == 0 and np.ndim(audio[0]) in (1, 2)):
        raise InputError("audio is a file's name, or (samples, rate) with samples as (frames,) or (frames, channels)")
    samples, rate = np.asarray(audio[0]), int(audio[1])
    if samples.ndim == 2 and 0 < samples.shape[0] < samples.shape[1]:
        samples = samples.T  # as PyTorch's audio libraries have them
    if samples.dtype.kind in "iu":
        # Wider integers, as in a Python list, hold 16-bit values more often than they fill their own range.
        bits = 8 * samples.itemsize if samples.itemsize <= 2 or np.abs(samples).max(initial=0) > 1 << 15 else 16
        samples = samples / 2.0 ** (min(bits, 32) - 1) - (samples.dtype.kind == "u")
    if rate < 1 or not np.isfinite(samples).all():
        raise InputError("the samples must be finite, and their rate positive")
    return samples.astype(np.float32, copy=False).reshape(len(samples), -1 if samples.size else 1), rate
