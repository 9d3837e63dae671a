"""The error that users see as a message, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message names the file, the line or key, and the cause."""


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return f"out of memory: {error}" if isinstance(error, MemoryError) else str(error)


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put `place` before the message of an error from code that does not know where its input came from."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{place}: {message_of(error)}") from None


@contextmanager
def naming_file(shown: object, instead_of: object = None) -> Iterator[None]:
    """Give a file name to a system error that has none, as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.filename in (None, instead_of):
            error.filename = str(shown)
        raise
