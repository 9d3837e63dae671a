"""The error that users see as a message, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message names the file, the line or key, and the cause."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put `place` before the message of an error from code that does not know where its input came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{place}: {error.filename}: {error.strerror}") from None
