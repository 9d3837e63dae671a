"""Where an audio file ends, by its own account.

Decoders read a file that was cut as if it were whole, and stop at the first of several that were joined with `cat`.
The sizes in the container tell these cases apart.
"""

import io
import re
from collections.abc import Callable, Iterator
from typing import IO, Literal, NamedTuple

from spkver.errors import InputError

MISCOUNTED_BYTES = 128  # recorders count their header among the samples, or leave out a last padding byte
UNKNOWN_LENGTH = 0x7F000000  # programs that write to a pipe put 0, or about 2^31 or 2^32
SEARCH_BYTES = 1 << 20
SPHERE_HEADER_BYTES = 1 << 13
SEEKABLE_WAV_CODINGS = {1, 2, 3, 6, 7, 0x11, 0xFFFE}  # PCM, MS ADPCM, float, A-law, mu-law, IMA ADPCM, extensible
MATROSKA_START, MATROSKA_SEGMENT, MATROSKA_CLUSTER = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
WAV_START = rb"RIFF....WAVE"
ID3_START = rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}(?:[A-Z]{2}[A-Z0-9]|\0\0\0)"


class ByteRange(io.RawIOBase):
    """Part of a stream, as a file of its own. It has no name, so a decoder can judge it only by its content."""

    def __init__(self, stream: IO[bytes], start: int, size: int) -> None:
        self.stream, self.start, self.size = stream, start, size
        self._position = 0

    def at(self, position: int, count: int) -> bytes:
        if position >= self.size:
            return b""
        self.stream.seek(self.start + position)
        return self.stream.read(min(count, self.size - position))

    def number(self, position: int, count: int, order: Literal["little", "big"] = "big") -> int:
        return int.from_bytes(self.at(position, count), order)

    def between(self, start: int, end: int) -> "ByteRange":
        return ByteRange(self.stream, self.start + start, max(0, min(end, self.size) - start))

    def search(self, pattern: bytes, start: int) -> int:
        """Where a short pattern first matches, or else the size."""
        for position in range(start, self.size, SEARCH_BYTES):
            if match := re.search(pattern, self.at(position, SEARCH_BYTES + 32), re.DOTALL):
                return position + match.start()
        return self.size

    def read(self, size: int = -1) -> bytes:
        data = self.at(self._position, self.size if size < 0 else size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class Extent(NamedTuple):
    end: int
    seekable: bool = False  # libsndfile knows its length, and gives the same samples after a seek
    unsized: bool = False  # a WAV file whose samples go on past the length in its header


def cut_short(detail: str) -> InputError:
    return InputError(f"is cut short: {detail}; copy it again, or save what is left with ffmpeg")


def _promised(file: ByteRange, end: int, slack: int = MISCOUNTED_BYTES) -> int:
    if end > file.size + slack:
        raise cut_short(f"it should have at least {end} bytes, and has {file.size}")
    return min(end, file.size)


def _promised_if_known(file: ByteRange, start: int, length: int, slack: int = MISCOUNTED_BYTES) -> int:
    return _promised(file, start + length, slack) if 0 < length < UNKNOWN_LENGTH else file.size


def _wav(file: ByteRange) -> Extent:
    kind = file.at(0, 4)
    order: Literal["little", "big"] = "big" if kind == b"RIFX" else "little"
    position, seekable = 12, True
    while (name := file.at(position, 4)) != b"data":
        if name == b"fmt ":
            seekable = file.number(position + 8, 2, order) in SEEKABLE_WAV_CODINGS
        if not name.strip(b"\0"):
            return Extent(file.size, seekable=True)  # libsndfile says what is wrong with it
        length = file.number(position + 4, 4, order)
        position = _promised(file, position + 8 + length + length % 2, 0)
    start = position + 8
    length = file.number(28, 8, order) if kind == b"RF64" else file.number(position + 4, 4, order)
    if start + length >= file.size:
        if kind == b"RF64" or length < UNKNOWN_LENGTH or start + length == file.size:
            return Extent(_promised(file, start + length, max(start, MISCOUNTED_BYTES)), seekable)
        return Extent(file.search(WAV_START, start), seekable)
    end = _after_wav_tags(file, start + length, order)
    if end == start + length and file.size - end > MISCOUNTED_BYTES and not _starts_file(file, end):
        return Extent(file.search(WAV_START, start), unsized=True)
    return Extent(end, seekable and length > 0)


def _after_wav_tags(file: ByteRange, position: int, order: Literal["little", "big"]) -> int:
    while match := re.match(rb"\0?(?:(ID3[\x02-\x04]\0|APETAGEX)|(?!RIF[FX]|RF64)([\w ]{4}))", file.at(position, 9)):
        end = position + match.end() + 4 + file.number(position + match.end(), 4, order)
        if match[1]:
            return file.size
        if end > file.size + MISCOUNTED_BYTES:
            break
        position = end
    return position + (file.at(position, 5) == b"\0RIFF")


def sphere_header(file: ByteRange) -> dict[str, str]:
    """Its fields, and its own length as `header_bytes`."""
    text = file.at(0, SPHERE_HEADER_BYTES).partition(b"end_head")[0].decode("latin-1")
    return dict(re.findall(r"\n(\w+) -\w+ (\S+)", text), header_bytes=text[8:16].strip())


def _sphere(file: ByteRange) -> Extent:
    fields = sphere_header(file)
    seekable = fields.get("sample_byte_format") != "mu-law"  # libsndfile takes this for a kind of compression
    sizes = [fields.get(name, "") for name in ("header_bytes", "sample_count", "channel_count", "sample_n_bytes")]
    if "shorten" in fields.get("sample_coding", "") or not all(re.fullmatch(r"[0-9]{1,18}", size) for size in sizes):
        return Extent(file.size, seekable)
    start, count, channels, width = map(int, sizes)
    return Extent(_promised(file, start + count * channels * width, 0), seekable)


def _wave64(file: ByteRange) -> Extent:
    return Extent(_promised_if_known(file, 0, file.number(16, 8, "little")), seekable=True)


def _aiff(file: ByteRange) -> Extent:
    return Extent(_promised_if_known(file, 8, file.number(4, 4)), seekable=file.at(8, 4) == b"AIFF")


def _au(file: ByteRange) -> Extent:
    return Extent(_promised_if_known(file, file.number(4, 4), file.number(8, 4)), seekable=file.number(12, 4) < 8)


def _avi(file: ByteRange) -> Extent:
    """One of over a gigabyte goes on in further chunks."""
    end = _promised_if_known(file, 8, file.number(4, 4, "little"))
    while file.at(end + 8, 4) == b"AVIX":
        end = _promised_if_known(file, end + 8, file.number(end + 4, 4, "little"))
    return Extent(end)


def _caf(file: ByteRange) -> Extent:
    position = 8
    while position + 12 <= file.size and file.at(position + 4, 8) != b"\xff" * 8:
        position = _promised(file, position + 12 + file.number(position + 4, 8))
    return Extent(file.size)


def _asf(file: ByteRange) -> Extent:
    properties = file.at(0, 1 << 16).find(b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11")
    return Extent(_promised_if_known(file, 0, 0 if properties < 0 else file.number(properties + 40, 8, "little")))


def _mp4(file: ByteRange) -> Extent:
    position = 0
    while re.fullmatch(rb"[a-z0-9]{4}", name := file.at(position + 4, 4)) and (name != b"ftyp" or not position):
        length = file.number(position, 4)
        length = file.number(position + 8, 8) if length == 1 else length
        position = _promised(file, position + length, 0) if length >= 8 else file.size
    return Extent(position)


def _matroska(file: ByteRange) -> Extent:
    """A browser gives no size to the segment and its clusters, but does to each block in them."""
    position = 0
    while (head := file.at(position, 12).ljust(12, b"\x80"))[0] >= 0x10 and position < file.size:
        name_bytes = 9 - head[0].bit_length()
        name, size_bytes = head[:name_bytes], 9 - head[name_bytes].bit_length()
        if position and name == MATROSKA_START:
            break
        unknown = (1 << 7 * size_bytes) - 1
        length = int.from_bytes(head[name_bytes : name_bytes + size_bytes]) & unknown
        if length == unknown and name in (MATROSKA_SEGMENT, MATROSKA_CLUSTER):
            length = 0
        position = _promised(file, position + name_bytes + size_bytes + length, 0)
        if name == MATROSKA_SEGMENT and length:
            break
    return Extent(position)


def _ogg(file: ByteRange) -> Extent:
    """Messaging apps leave out the mark of the last page, so only a page that is not whole shows a cut."""
    position, begun = 0, False
    while (head := file.at(position, 27 + 255)) and b"OggS".startswith(head[:4]):
        _promised(file, position + 27, 0)
        first_page, pieces = head[5] & 2, head[26]
        if first_page and begun:
            return Extent(position)
        begun = not first_page
        position = _promised(file, position + 27 + pieces + sum(head[27 : 27 + pieces]), 0)
    if file.search(b"OggS", position) < file.size:
        raise InputError(f"is damaged: no Ogg page starts at byte {position}")
    return Extent(position)


def _flv(file: ByteRange) -> Extent:
    position = 13
    while file.at(position, 1) in (b"\x08", b"\x09", b"\x12"):  # sound, video and metadata
        position = _promised(file, position + 15 + file.number(position + 1, 3), 0)
    return Extent(position)


def _flac(file: ByteRange) -> Extent:
    samples = file.number(21, 5) & (1 << 36) - 1
    return Extent(file.size, seekable=samples > 0)


def _joined_flac(file: ByteRange) -> Extent:
    return _flac(file)._replace(end=file.search(rb"fLaC[\0\x80]\0\0\x22", 4))


def _after_id3(file: ByteRange) -> int:
    position = 0
    while file.at(position, 3) == b"ID3":
        length = sum(byte << 7 * place for place, byte in enumerate(reversed(file.at(position + 6, 4))))
        position = _promised(file, position + 10 + length, 0)
    return position


def _mpeg(file: ByteRange) -> Extent:
    """MP3 and AAC are bare frames between tags. Most MP3 encoders put the number of bytes in a first, silent frame."""
    start = _after_id3(file)
    if match := re.match(
        rb"\xff.{12,37}(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", file.at(start, 56), re.DOTALL
    ):
        # Some encoders count the tag as well.
        end = _promised_if_known(file, start, int.from_bytes(match[1]), start + MISCOUNTED_BYTES)
        end += 128 * (file.at(end, 3) == b"TAG")
        if _starts_file(file, end):
            return Extent(end)
    return Extent(file.size)


def _joined_mpeg(file: ByteRange) -> Extent:
    return Extent(file.between(0, _mpeg(file).end).search(ID3_START, _after_id3(file) + 1))


def _transport_stream(file: ByteRange) -> Extent:
    return Extent(_promised(file, file.size + -file.size % 188, 0))


def _unchecked(file: ByteRange) -> Extent:
    return Extent(file.size)


class Container(NamedTuple):
    signature: re.Pattern[bytes]
    by_header: Callable[[ByteRange], Extent]
    by_whole_file: Callable[[ByteRange], Extent]


CONTAINERS = [
    Container(re.compile(signature, re.DOTALL), by_header, by_whole_file)
    for signature, by_header, by_whole_file in (
        (rb"(RIFF|RIFX|RF64)....WAVE", _wav, _wav),
        (rb"NIST_1A", _sphere, _sphere),
        (rb"fLaC", _flac, _joined_flac),
        (rb"....ftyp", _mp4, _mp4),
        (rb"ID3|\xff[\xe0-\xff]", _mpeg, _joined_mpeg),
        (rb"OggS", _unchecked, _ogg),
        (MATROSKA_START, _unchecked, _matroska),
        (rb"riff\x2e\x91", _wave64, _wave64),
        (rb"FORM....AIF", _aiff, _aiff),
        (rb"\.snd", _au, _au),
        (rb"RIFF....AVI ", _avi, _avi),
        (rb"FLV\x01", _unchecked, _flv),
        (rb"caff", _caf, _caf),
        (rb"\x30\x26\xb2\x75", _asf, _asf),
        (rb"G.{187}G.{187}G", _transport_stream, _transport_stream),
    )
]


def _container(file: ByteRange, position: int) -> Container | None:
    head = file.at(position, 512)
    return next((container for container in CONTAINERS if container.signature.match(head)), None)


def _starts_file(file: ByteRange, position: int) -> bool:
    """Samples can look like the two bytes that start an MP3 frame, so those count only in an MP3 file."""
    found = _container(file, position)
    return found is not None and (found.by_header is not _mpeg or found is _container(file, 0))


def joined_files(file: ByteRange, headers_only: bool = False) -> Iterator[tuple[ByteRange, Extent]]:
    """The files that `file` is made of: as a rule, itself. `headers_only` is quick, and misses some cuts and joins."""
    while True:
        container = _container(file, 0)
        measure = _unchecked if not container else container.by_header if headers_only else container.by_whole_file
        extent = measure(file)
        if not 0 < extent.end < file.size or not _starts_file(file, extent.end):
            yield file, extent
            return
        yield file.between(0, extent.end), extent
        file = file.between(extent.end, file.size)


def archived_wav(archive: ByteRange, offset: int) -> ByteRange:
    """The record at `offset` in a Kaldi archive of recordings, such as wav-copy writes."""
    record = archive.between(offset, archive.size)
    if record.at(0, 4) != b"RIFF":
        raise InputError(f"no WAV recording starts at byte {offset}")
    return record.between(0, _promised(record, 8 + record.number(4, 4, "little"), 0))
