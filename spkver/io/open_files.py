"""A file that is opened once and read at any offset, from any thread."""

import errno
import io
import os
import weakref
from pathlib import Path
from typing import IO, Any


class OpenFile:
    def __init__(self, path: Path) -> None:
        file = path.open("rb", buffering=0)
        weakref.finalize(self, file.close)
        self.descriptor = file.fileno()
        self.size = os.fstat(self.descriptor).st_size

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self.descriptor, size, offset)

    def stream(self, offset: int = 0) -> IO[bytes]:
        """A stream with a position of its own."""
        return io.BufferedReader(_Cursor(self, offset))


class _Cursor(io.RawIOBase):
    def __init__(self, file: OpenFile, offset: int) -> None:
        self._file, self._offset = file, offset

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        count = os.preadv(self._file.descriptor, [buffer], self._offset)
        self._offset += count
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if (offset := offset + (0, self._offset, self._file.size)[whence]) < 0:
            raise OSError(errno.EINVAL, "an offset lies before the start of the file")
        self._offset = offset
        return self._offset
