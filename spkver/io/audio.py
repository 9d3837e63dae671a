"""Audio files and commands, as mono float32 samples at the rate asked for.

libsndfile reads the formats in which it can seek. All others, and files that were joined, are decoded whole by PyAV.
"""

import io
import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import soundfile

from spkver.arrays import Floats
from spkver.errors import InputError, naming
from spkver.io.containers import ByteRange, Extent, archived_wav, cut_short, joined_files, sphere_header
from spkver.io.outputs import output_file
from spkver.io.pipes import naming_spool, open_source

MAX_OVERSHOOT_SECONDS = 0.5
MAX_ITEM_HOURS = 12
MAX_DECODED_HOURS = 100
DECODED_BYTES_IN_MEMORY = 1 << 26
MIDDLE_SAMPLES = 256
SAMPLE_BYTES = 4
BLOCK_SAMPLES = 1 << 17
SIXTEEN_BITS = ("PCM_16", "ULAW", "ALAW")


class AudioInfo(NamedTuple):
    """What a header says. Unless the file is `seekable`, its length is an estimate, or None."""

    seconds: float | None
    rate: int
    channels: int
    seekable: bool = True
    middle: tuple[int, ...] = ()  # of a seekable file: for each channel, a hash of a few samples, to find copies by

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
        if not 0 <= channel < self.channels:
            raise InputError(f"has {self.channels} channels, counted from 0, but channel {channel} is asked for")
        return channel


def check_span(seconds: float, start: float, end: float | None) -> None:
    """Whether a segment fits a recording of so many `seconds`."""
    if max(start, end or 0) > seconds + MAX_OVERSHOOT_SECONDS:
        raise InputError(f"is {seconds:.2f} s long, but the segment reaches {max(start, end or 0):.2f} s")
    if min(seconds, seconds if end is None else end) - start > MAX_ITEM_HOURS * 3600:
        raise InputError(f"is over the limit of {MAX_ITEM_HOURS} hours for one item; cut it with a segments file")


def _sample_span(total: int, rate: int, start: float, end: float | None) -> tuple[int, int]:
    check_span(total / rate, start, end)
    return min(round(start * rate), total), total if end is None else min(round(end * rate), total)


def _finite(samples: Floats) -> Floats:
    if not np.isfinite(samples).all():
        raise InputError("holds samples that are NaN or infinite")
    return np.ascontiguousarray(samples)


def _resampled(pieces: Iterable[Floats], old_rate: int, rate: int) -> Iterator[Floats]:
    if old_rate == rate:
        yield from pieces
        return
    import soxr

    resampler = soxr.ResampleStream(old_rate, rate, 1)
    yield from map(resampler.resample_chunk, pieces)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise InputError(f"is cut short or damaged: {error.error_string}") from None


class Recording(ABC):
    @property
    @abstractmethod
    def info(self) -> AudioInfo: ...

    @abstractmethod
    def seconds(self, rate: int, channel: int | None) -> float:
        """The true length, which may take decoding."""

    @abstractmethod
    def read(
        self, rate: int, channel: int | None = None, start: float = 0, end: float | None = None, upsample: bool = False
    ) -> Floats:
        """Samples in [-1, 1]. A higher rate is resampled down, and a lower one refused unless `upsample` is set."""


class _SeekableRecording(Recording):
    def __init__(self, sound: soundfile.SoundFile) -> None:
        self._sound = sound

    @cached_property
    def info(self) -> AudioInfo:
        return AudioInfo(self._sound.frames / self._sound.samplerate, self._sound.samplerate, self._sound.channels)

    def seconds(self, rate: int, channel: int | None) -> float:
        return float(self._sound.frames / self._sound.samplerate)

    def read(
        self, rate: int, channel: int | None = None, start: float = 0, end: float | None = None, upsample: bool = False
    ) -> Floats:
        if not upsample:
            self.info.check_rate(rate)
        channel = self.info.check_channel(channel)
        first, last = _sample_span(self._sound.frames, self.info.rate, start, end)
        samples, filled = np.empty((last - first) * rate // self.info.rate + 2, np.float32), 0
        with _reporting_damage():
            for piece in _resampled(self._blocks(first, last, channel), self.info.rate, rate):
                samples[filled : filled + len(piece)] = piece
                filled += len(piece)
        return samples[:filled]

    def middle_hashes(self) -> tuple[int, ...]:
        with _reporting_damage():
            self._sound.seek(self._sound.frames // 2)
            samples = self._sound.read(MIDDLE_SAMPLES, "float32", always_2d=True)
        return tuple(hash(channel.tobytes()) for channel in samples.T)

    def _blocks(self, first: int, last: int, channel: int) -> Iterator[Floats]:
        if first < last:
            self._sound.seek(first)
        # NumPy makes floats of 16-bit samples several times faster than libsndfile.
        as_integers = self._sound.subtype in SIXTEEN_BITS
        for position in range(first, last, BLOCK_SAMPLES):
            count = min(BLOCK_SAMPLES, last - position)
            block = self._sound.read(count, "int16" if as_integers else "float32", always_2d=True)[:, channel]
            if len(block) < count:
                raise cut_short(f"its header promises {self._sound.frames} samples, and {position + len(block)} follow")
            yield block * np.float32(1 / 32768) if as_integers else _finite(block)


class _DecodedRecording(Recording):
    """Only decoding tells its length, so a channel is decoded whole, once, and its segments are read from that."""

    def __init__(self, files: list[tuple[ByteRange, Extent]], closing: ExitStack) -> None:
        self._files, self._closing = files, closing
        self._decoded: dict[tuple[int, int | None, bool], IO[bytes] | InputError] = {}

    @cached_property
    def info(self) -> AudioInfo:
        from spkver.io.ffmpeg import open_track

        file, extent = self._files[0]
        with open_track(file, extent.unsized) as track:
            seconds = None if len(self._files) > 1 or extent.unsized else track.stated_seconds
            return AudioInfo(seconds, track.rate, track.channels, False)

    def seconds(self, rate: int, channel: int | None) -> float:
        return self._samples(rate, channel, False).seek(0, os.SEEK_END) / SAMPLE_BYTES / rate

    def read(
        self, rate: int, channel: int | None = None, start: float = 0, end: float | None = None, upsample: bool = False
    ) -> Floats:
        spool = self._samples(rate, channel, upsample)
        first, last = _sample_span(spool.seek(0, os.SEEK_END) // SAMPLE_BYTES, rate, start, end)
        spool.seek(first * SAMPLE_BYTES)
        return np.frombuffer(spool.read((last - first) * SAMPLE_BYTES), np.float32).copy()

    def _samples(self, rate: int, channel: int | None, upsample: bool) -> IO[bytes]:
        if (choice := (rate, channel, upsample)) not in self._decoded:
            try:
                self._decoded[choice] = self._decode(*choice)
            except InputError as error:  # kept, or each segment of a damaged file would decode it again
                self._decoded[choice] = error
        if isinstance(outcome := self._decoded[choice], InputError):
            raise outcome
        return outcome

    def _decode(self, rate: int, channel: int | None, upsample: bool) -> IO[bytes]:
        spool = self._closing.enter_context(tempfile.SpooledTemporaryFile(DECODED_BYTES_IN_MEMORY))  # noqa: SIM115
        count = 0
        for (old_rate, channels), run in groupby(self._blocks(), lambda block: (block[0], len(block[1]))):
            info = AudioInfo(None, old_rate, channels, False)
            if not upsample:
                info.check_rate(rate)
            chosen = info.check_channel(channel)
            for piece in _resampled((_finite(samples[chosen]) for _, samples in run), old_rate, rate):
                if (count := count + len(piece)) > MAX_DECODED_HOURS * 3600 * rate:
                    raise InputError(f"is over the limit of {MAX_DECODED_HOURS} hours for a file that must be decoded")
                with naming_spool():
                    spool.write(piece.tobytes())
        return spool

    def _blocks(self) -> Iterator[tuple[int, Floats]]:
        from spkver.io.ffmpeg import open_track

        for file, extent in self._files:
            with open_track(file, extent.unsized) as track:
                yield from track.blocks()


def file_and_offset(source: str) -> tuple[str, int | None]:
    """Kaldi's `wav.ark:123` is the recording at that byte of an archive, unless a file has that very name."""
    match = re.fullmatch(r"(.+):([0-9]{1,18})", source)
    return (match[1], int(match[2])) if match and not os.path.lexists(source) else (source, None)


def _whole(stream: IO[bytes]) -> ByteRange:
    return ByteRange(stream, 0, stream.seek(0, os.SEEK_END))


@contextmanager
def open_bytes(source: str | Path) -> Iterator[ByteRange]:
    """The bytes of a recording, for a `source` as in `open_recording`."""
    with ExitStack() as closing:
        try:
            if isinstance(source, str) and (source == "-" or source.endswith("|")):
                with open_source(source) as output:
                    file = _whole(io.BytesIO(output.read()))
            else:
                path, offset = (source, None) if isinstance(source, Path) else file_and_offset(source)
                stream = closing.enter_context(open(path, "rb"))  # noqa: PTH123
                file = _whole(stream if stream.seekable() else io.BytesIO(stream.read()))
                file = file if offset is None else archived_wav(file, offset)
        except OSError as error:
            raise InputError(str(error.strerror)) from None
        yield file


def _shorten_info(file: ByteRange) -> AudioInfo | None:
    if file.at(0, 7) != b"NIST_1A" or "shorten" not in (fields := sphere_header(file)).get("sample_coding", ""):
        return None
    names = "sample_count", "sample_rate", "channel_count"
    if lacking := [name for name in names if not re.fullmatch(r"[0-9]{1,18}", fields.get(name, ""))]:
        raise InputError(f"the SPHERE header lacks {lacking[0]}")
    count, rate, channels = (int(fields[name]) for name in names)
    return AudioInfo(count / max(rate, 1), rate, channels, False)


def _unshortened(file: ByteRange) -> ByteRange:
    import desphere

    try:
        return _whole(io.BytesIO(desphere.transcode_bytes(file.at(0, file.size))))
    except desphere.DesphereError as error:
        raise InputError(f"is cut short or damaged shorten-coded SPHERE: {error}") from None


def _recording(file: ByteRange, closing: ExitStack, headers_only: bool) -> Recording:
    if not file.size:
        raise InputError("is not readable audio: it is empty")
    files = list(joined_files(file, headers_only))
    if len(files) > 1 or not files[0][1].seekable:
        return _DecodedRecording(files, closing)
    source: int | IO[bytes]
    if file.start or isinstance(file.stream, io.BytesIO):
        source = io.BytesIO(file.at(0, file.size))
    else:
        # With a descriptor, libsndfile reads without calling back into Python, so threads run side by side.
        os.lseek(source := os.dup(file.stream.fileno()), 0, os.SEEK_SET)
    try:
        return _SeekableRecording(closing.enter_context(soundfile.SoundFile(source)))
    except soundfile.LibsndfileError as error:
        raise InputError(f"is not readable audio: {error.error_string}") from None


@contextmanager
def open_recording(source: str | Path, headers_only: bool = False) -> Iterator[Recording]:
    """A file's path, or as a string the right side of a wav.scp line: a file, `wav.ark:123`, or a command.

    `headers_only` saves a pass over the file, but may miss that it was cut, or that another was joined to it.
    """
    with open_bytes(source) as file, ExitStack() as closing:
        yield _recording(_unshortened(file) if _shorten_info(file) else file, closing, headers_only)


def read_audio_file(path: Path | str, rate: int, channel: int | None = None, upsample: bool = False) -> Floats:
    """A whole file. Its name is only ever a name: neither `-` nor a final `|` means anything."""
    with naming(path), open_recording(Path(path)) as recording:
        return recording.read(rate, channel, upsample=upsample)


def audio_info(source: str | Path) -> AudioInfo:
    """What a file's header says, without decoding it."""
    with open_bytes(source) as file, ExitStack() as closing:
        if info := _shorten_info(file):
            return info
        recording = _recording(file, closing, headers_only=True)
        middle = recording.middle_hashes() if isinstance(recording, _SeekableRecording) else ()
        return recording.info._replace(middle=middle)


def write_wav(path: Path, samples: Floats, rate: int) -> None:
    """16-bit WAV. A file that holds these samples already keeps its date, so what was made from it stays current."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples.clip(-1, 1), rate, "PCM_16", format="WAV")
    if not path.is_file() or path.read_bytes() != buffer.getvalue():
        with output_file(path) as stream:
            stream.write(buffer.getvalue())
