"""Keys of what is derived from an item: ITEM[#speedS][#copyN][#pieceN].

A copy has another channel, another speed also makes another voice, and a piece is a stretch of frames.
"""

import re

_SUFFIXES = re.compile(r"(?P<speed>#speed[\d.]+)?(?P<copy>#copy\d+)?(?P<piece>#piece\d+)?$")


def variant_key(item: str, speed: float, copy: int) -> str:
    return item + (f"#speed{speed:g}" if speed != 1 else "") + (f"#copy{copy}" if copy else "")


def piece_key(key: str, number: int) -> str:
    return f"{key}#piece{number}"


def _suffix(key: str, name: str | int) -> str:
    match = _SUFFIXES.search(key) if "#" in key else None
    return (match[name] or "") if match else ""


def item_of(key: str) -> str:
    return key.removesuffix(_suffix(key, 0))


def uncut(key: str) -> str:
    return key.removesuffix(_suffix(key, "piece"))


def is_variant(key: str) -> bool:
    return uncut(key) != item_of(key)


def is_copy(key: str) -> bool:
    return bool(_suffix(key, "copy"))


def voice_of(key: str, speaker: str) -> str:
    return speaker + _suffix(key, "speed")
