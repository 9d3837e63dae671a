"""The error that users see as a message, with no traceback."""


class InputError(Exception):
    """Bad input. The message names the file, the line or key, and the cause."""
