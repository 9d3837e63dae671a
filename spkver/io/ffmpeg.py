"""Decoding with FFmpeg's libraries, through PyAV, for the formats that libsndfile cannot read or cuts short."""

from collections.abc import Iterator
from contextlib import contextmanager

import av
import numpy as np

from spkver.arrays import Floats
from spkver.errors import InputError
from spkver.io.containers import ByteRange, cut_short

# Only formats that hold their own samples. Playlists and the like would make FFmpeg open other files and addresses.
FORMATS = "aac,aiff,amr,asf,au,avi,caf,flac,flv,matroska,mov,mp3,mpegts,nistsphere,ogg,w64,wav,wv"
BARE_FRAMES = ("mp3", "aac")
EXACT_DURATION = ("flac", "wv")
BARE_SAMPLES = ("wav", "w64", "aiff", "au", "caf", "nistsphere")  # their last packet may be short in a whole file
MAX_STRAY_BYTES = 4096  # between bare frames: tags, and the seams of a recorded stream
BLOCK_SAMPLES = 1 << 15


class Track:
    """The sound of one file."""

    def __init__(self, container: av.container.InputContainer) -> None:
        tracks = [stream for stream in container.streams.audio if stream.codec_context is not None]
        if len(tracks) > 1:
            raise InputError(f"has {len(tracks)} audio tracks; take one with `ffmpeg -i FILE -map 0:a:0 -f wav - |`")
        if not tracks or not (codec := tracks[0].codec_context).rate or not codec.channels:
            raise InputError("has no audio track that can be decoded")
        self._container, self._stream, self._format = container, tracks[0], container.format.name
        self.rate: int = codec.rate
        self.channels: int = codec.channels
        self.stated_seconds = container.duration / av.time_base if container.duration else None

    def blocks(self) -> Iterator[tuple[int, Floats]]:
        """(rate, samples of shape (channels, length)). Both can change where streams were joined."""
        seconds, form, converter = 0.0, None, None
        for frame in self._frames():
            if form != (frame.rate, frame.layout.name, frame.format.name):
                yield from _converted(converter, None)
                form = frame.rate, frame.layout.name, frame.format.name
                converter = av.AudioResampler("flt", frame_size=BLOCK_SAMPLES)
            seconds += frame.samples / frame.rate
            frame.pts = None
            yield from _converted(converter, frame)
        yield from _converted(converter, None)
        if self._format in EXACT_DURATION and seconds < (self.stated_seconds or 0) - 0.001:
            raise cut_short(f"its header promises {self.stated_seconds:.2f} s, and {seconds:.2f} s follow")

    def _frames(self) -> Iterator[av.AudioFrame]:
        stray_bytes, seconds, unfinished = 0, 0.0, False
        mp3_frame_bytes: dict[bytes, int] = {}  # an MP3 frame's first three bytes fix its size
        for packet in self._container.demux():
            if packet.size:
                if stray_bytes > (MAX_STRAY_BYTES if self._format in BARE_FRAMES else 0):
                    raise InputError(f"is damaged: it cannot be decoded after {seconds:.2f} s")
                unfinished = packet.is_corrupt
            if packet.stream is not self._stream:
                continue
            head = bytes(packet)[:3] if self._format in BARE_FRAMES else b""
            if self._format == "mp3" and head.startswith(b"\xff"):
                unfinished = packet.size < mp3_frame_bytes.setdefault(head, packet.size) or packet.size < 4
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                stray_bytes += packet.size
                unfinished = self._format not in BARE_FRAMES or head.startswith(b"\xff")
                continue
            seconds += sum(frame.samples / frame.rate for frame in frames)
            yield from frames
        if unfinished and self._format not in BARE_SAMPLES:
            raise cut_short(f"it ends in the middle of a frame, after {seconds:.2f} s")


def _converted(converter: av.AudioResampler | None, frame: av.AudioFrame | None) -> Iterator[tuple[int, Floats]]:
    for block in converter.resample(frame) if converter else ():
        yield block.rate, np.reshape(block.to_ndarray().astype(np.float32, copy=False), (block.samples, -1)).T


@contextmanager
def open_track(file: ByteRange, unsized: bool) -> Iterator[Track]:
    """FFmpeg gets bytes and no name, and may use no protocol."""
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"} | ({"ignore_length": "1"} if unsized else {})
    if file.at(0, 4) == b"RIFX":  # FFmpeg would take its samples for little-endian ones
        raise InputError("is a big-endian WAV file that is joined, compressed or miscounted; convert it with sox")
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=options)
    except av.FFmpegError:
        raise InputError("is not readable audio: it is damaged, or in no format that spkver reads") from None
    with container:
        try:
            yield Track(container)
        except av.FFmpegError as error:
            raise InputError(f"is damaged: {error.strerror}") from None
