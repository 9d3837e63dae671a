"""The list that detect-speech writes: each item's seconds of speech and its signal-to-noise ratio."""

from pathlib import Path

from spkver.errors import InputError
from spkver.io.lists import read_fields


def read_quality(path: Path) -> dict[str, tuple[float, float]]:
    table = {}
    for item, (line, (seconds, snr_db)) in read_fields(path, "item speech_seconds snr_db", 2, 2).items():
        try:
            table[item] = float(seconds), float(snr_db)
        except ValueError:
            raise InputError(
                f"{path}:{line}: expected two numbers after '{item}', found '{seconds} {snr_db}'"
            ) from None
    return table
