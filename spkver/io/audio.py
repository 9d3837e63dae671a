"""Audio files and commands, as mono float32 samples at the rate asked for."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import soundfile

from spkver.arrays import Floats
from spkver.errors import InputError, naming
from spkver.io.outputs import output_file
from spkver.io.pipes import open_source

MAX_OVERSHOOT_SECONDS = 0.5
MAX_ITEM_HOURS = 12
BLOCK_SAMPLES = 1 << 17
HEADER_BYTES = 1 << 16
UNKNOWN_WAV_LENGTH = 0x7FFF0000  # programs that write to a pipe put 0, or about 2^31 or 2^32
SIXTEEN_BITS = ("PCM_16", "ULAW", "ALAW")
INEXACT_SEEKING = ("MP3", "OGG")


class AudioInfo(NamedTuple):
    seconds: float
    rate: int
    channels: int

    def check_rate(self, rate: int) -> None:
        if self.rate < rate:
            raise InputError(f"is sampled at {self.rate} Hz, below the {rate} Hz asked for")

    def check_channel(self, channel: int | None) -> int:
        """Mono audio has only one answer: a wav.scp command may have picked the channel already."""
        if self.channels == 1:
            return 0
        if channel is None:
            raise InputError(
                f"has {self.channels} channels; name one in reco2file_and_channel, in segments or with --channel"
            )
        if channel >= self.channels:
            raise InputError(f"has {self.channels} channels, counted from 0, but channel {channel} is asked for")
        return channel

    def check_span(self, start: float, end: float | None) -> None:
        if max(start, end or 0) > self.seconds + MAX_OVERSHOOT_SECONDS:
            raise InputError(f"is {self.seconds:.2f} s long, but the segment reaches {max(start, end or 0):.2f} s")
        if min(self.seconds, end or self.seconds) - start > MAX_ITEM_HOURS * 3600:
            raise InputError(f"is over the limit of {MAX_ITEM_HOURS} hours for one item; cut it with a segments file")


def _sphere_field(head: bytes, name: str) -> int:
    match = re.search(rb"\n" + name.encode() + rb" -\w+ (\d+)", head)
    if not match:
        raise InputError(f"the SPHERE header lacks {name}")
    return int(match[1])


def _is_shorten(head: bytes) -> bool:
    return head.startswith(b"NIST_1A") and b"shorten" in head.partition(b"end_head")[0]


def _readable(stream: IO[bytes]) -> IO[bytes]:
    """The stream, or a copy that libsndfile reads rightly: it has no shorten, and believes a WAV length of 0."""
    size = stream.seek(0, 2)
    stream.seek(0)
    head = stream.read(HEADER_BYTES)
    stream.seek(0)
    if _is_shorten(head):
        import desphere

        try:
            return io.BytesIO(desphere.transcode_bytes(stream.read()))
        except desphere.DesphereError as error:
            raise InputError(f"damaged shorten-coded SPHERE: {error}") from None
    position = 12
    while head.startswith(b"RIFF") and position + 8 <= len(head):
        name, length = struct.unpack_from("<4sI", head, position)
        position += 8
        if name != b"data":
            position += length + length % 2
        elif length == 0:
            whole = bytearray(stream.read())
            struct.pack_into("<I", whole, 4, size - 8)
            struct.pack_into("<I", whole, position - 4, size - position)
            return io.BytesIO(whole)
        elif size - position < length < UNKNOWN_WAV_LENGTH:
            raise InputError(
                f"is cut short: its header promises {length} bytes of samples, and {size - position} follow"
            )
        else:
            break
    return stream


class Recording:
    def __init__(self, sound: soundfile.SoundFile) -> None:
        self._sound = sound
        self.info = AudioInfo(sound.frames / sound.samplerate, sound.samplerate, sound.channels)

    def read(
        self, rate: int, channel: int | None = None, start: float = 0, end: float | None = None, upsample: bool = False
    ) -> Floats:
        """Samples in [-1, 1]. A higher rate is resampled down, and a lower one refused unless `upsample` is set."""
        if not upsample:
            self.info.check_rate(rate)
        channel = self.info.check_channel(channel)
        self.info.check_span(start, end)
        total = self._sound.frames
        first, last = (total if time is None else min(round(time * self.info.rate), total) for time in (start, end))
        try:
            pieces = self._blocks(first, last, channel)
            pieces = pieces if self.info.rate == rate else _resampled(pieces, self.info.rate, rate)
            samples, filled = np.empty((last - first) * rate // self.info.rate + 2, np.float32), 0
            for piece in pieces:
                samples[filled : filled + len(piece)] = piece
                filled += len(piece)
        except soundfile.LibsndfileError as error:
            raise InputError(f"is damaged: {error.error_string}") from None
        return samples[:filled]

    def _blocks(self, first: int, last: int, channel: int) -> Iterator[Floats]:
        if self._sound.format in INEXACT_SEEKING:
            # These decoders give other samples after a seek, so they are read through to the start.
            if self._sound.tell() > first:
                self._sound.seek(0)
            while self._sound.tell() < first and len(self._sound.read(min(first - self._sound.tell(), BLOCK_SAMPLES))):
                pass
        elif first < last:
            self._sound.seek(first)
        for position in range(first, last, BLOCK_SAMPLES):
            count = min(BLOCK_SAMPLES, last - position)
            if self._sound.subtype in SIXTEEN_BITS:  # NumPy makes floats of these several times faster than libsndfile
                yield self._sound.read(count, "int16", always_2d=True)[:, channel] * np.float32(1 / 32768)
                continue
            block = np.ascontiguousarray(self._sound.read(count, "float32", always_2d=True)[:, channel])
            if not np.isfinite(block).all():
                raise InputError("holds samples that are NaN or infinite")
            yield block


def _resampled(pieces: Iterator[Floats], old_rate: int, rate: int) -> Iterator[Floats]:
    import soxr

    resampler = soxr.ResampleStream(old_rate, rate, 1)
    yield from map(resampler.resample_chunk, pieces)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def open_recording(source: str | Path) -> Iterator[Recording]:
    """A file's path, or as a string the right side of a wav.scp line: a file, or a command that ends in `|`."""
    try:
        with source.open("rb") if isinstance(source, Path) else open_source(source) as opened:
            stream = opened if opened.seekable() else io.BytesIO(opened.read())
            head = stream.read(HEADER_BYTES)
            stream = _readable(stream)
        # By name, libsndfile reads without calling back into Python, so threads run side by side.
        sound = soundfile.SoundFile(Path(source).absolute() if stream is opened else stream)
    except soundfile.LibsndfileError as error:
        raise InputError(f"is not readable audio: {error.error_string}") from None
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    with sound:
        if sound.format == "NIST" and sound.frames < (promised := _sphere_field(head, "sample_count")):
            raise InputError(f"is cut short: its header promises {promised} samples, and {sound.frames} follow")
        yield Recording(sound)


def read_audio_file(path: Path | str, rate: int, channel: int | None = None, upsample: bool = False) -> Floats:
    """A whole file. Its name is only ever a name: neither `-` nor a final `|` means anything."""
    with naming(path), open_recording(Path(path)) as recording:
        return recording.read(rate, channel, upsample=upsample)


def audio_info(path: Path) -> AudioInfo:
    """What a file's header says, without decoding it."""
    if path.is_file():
        with path.open("rb") as stream:
            head = stream.read(HEADER_BYTES)
        if _is_shorten(head):
            count, rate, channels = (_sphere_field(head, n) for n in ("sample_count", "sample_rate", "channel_count"))
            return AudioInfo(count / max(rate, 1), rate, channels)
    with open_recording(str(path)) as recording:
        return recording.info


def write_wav(path: Path, samples: Floats, rate: int) -> None:
    """16-bit WAV. A file that holds these samples already keeps its date, so what was made from it stays current."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples.clip(-1, 1), rate, "PCM_16", format="WAV")
    if not path.is_file() or path.read_bytes() != buffer.getvalue():
        with output_file(path) as stream:
            stream.write(buffer.getvalue())
