"""Specifiers, which say where an archive is and in what form: Kaldi's, and the names of NumPy's files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from spkver.errors import InputError

# Kaldi's hints on order and flushing change no result here, because archives are indexed.
READ_HINTS = {"b", "t", "o", "no", "s", "ns", "cs", "ncs", "np", "bg"}
WRITE_HINTS = {"b", "t", "f", "nf", "np"}

Ranges: TypeAlias = tuple[tuple[int, int] | None, ...]  # rows, then columns; inclusive, as in Kaldi; None is all


def is_specifier(text: str) -> bool:
    return bool(re.match(r"(\w+,)*(ark|scp)(,\w+)*:", text))


def _split(text: str, hints: set[str], example: str) -> tuple[list[str], list[str], str]:
    """(ark and scp in their order, the other flags, what follows the colon)"""
    head, colon, target = text.partition(":")
    flags = [flag.strip() for flag in head.split(",")]
    kinds = [flag for flag in flags if flag in ("ark", "scp")]
    if not colon or not kinds:
        raise InputError(f"'{text}' is not a Kaldi specifier; write {example}")
    if "p" in flags:
        raise InputError(f"'{text}': the flag 'p' would drop damaged records silently, and is not supported")
    if unknown := [flag for flag in flags if flag not in hints and flag not in kinds]:
        raise InputError(f"'{text}': unknown flag '{unknown[0]}'")
    if not target.strip():
        raise InputError(f"'{text}' names no file; write {example}")
    if "\0" in target:
        raise InputError(f"{text!r} holds a zero byte")
    return kinds, flags, target.strip()


@dataclass(frozen=True)
class ReadSpec:
    """`source` is a file, `-`, or a command that ends in `|`.

    With `is_numpy` it is an .npz file, a folder of .npy files, or an .npy matrix whose rows the list `keys` names.
    """

    source: str
    is_scp: bool = False
    is_numpy: bool = False
    keys: Path | None = None

    @classmethod
    def parse(cls, text: str) -> "ReadSpec":
        if text and not is_specifier(text) and "\0" not in text:
            if match := re.fullmatch(r"(.+?\.npy),(.+)", text):
                return cls(match[1], is_numpy=True, keys=Path(match[2].strip()))
            if text.lower().endswith((".npz", "/")) or os.path.isdir(text):  # noqa: PTH112 (any text may be given)
                return cls(text, is_numpy=True)
        kinds, _, source = _split(text, READ_HINTS, "ark:FILE, scp:FILE, FILE.npz, FOLDER/ or MATRIX.npy,KEYS")
        if len(kinds) > 1:
            raise InputError(f"'{text}': an input is either ark: or scp:, not both")
        return cls(source, kinds == ["scp"])

    @property
    def path(self) -> Path | None:
        return None if self.source == "-" or self.source.endswith("|") else Path(self.source)

    @property
    def files(self) -> list[Path]:
        """What reading opens, apart from the files that an scp or a command names."""
        if self.is_numpy and Path(self.source).is_dir():
            return sorted(Path(self.source).rglob("[!.]*.npy"), key=str)
        return [path for path in (self.path, self.keys) if path]


@dataclass(frozen=True)
class WriteSpec:
    """`target` is a file, `-`, or a command that starts with `|`. The scp goes to `scp` or to `scp_command`."""

    target: str
    scp: Path | None = None
    text: bool = False
    scp_command: str | None = None

    @classmethod
    def parse(cls, text: str) -> "WriteSpec":
        kinds, flags, target = _split(text, WRITE_HINTS, "ark:FILE or ark,scp:FILE.ark,FILE.scp")
        if kinds == ["ark"] and target.endswith("|"):
            raise InputError(f"'{text}' reads from a command; an output is written as ark:| COMMAND")
        if kinds == ["ark"]:
            return cls(target, text="t" in flags)
        if kinds != ["ark", "scp"]:
            raise InputError(f"'{text}': an output is ark:FILE or ark,scp:FILE.ark,FILE.scp")
        # Folders may have commas in their names, so the comma after .ark is preferred.
        match = re.fullmatch(r"(.+?\.ark),(.+)", target) or re.fullmatch(r"([^,]+),(.+)", target)
        if not match:
            raise InputError(f"'{text}' needs two files, as in ark,scp:FILE.ark,FILE.scp")
        ark, scp = match[1].strip(), match[2].strip()
        if scp.endswith("|") or not scp:
            raise InputError(f"'{text}': the scp goes to a file, or to a command after a |")
        spec = cls(ark, None, "t" in flags, scp[1:].strip()) if scp[0] == "|" else cls(ark, Path(scp), "t" in flags)
        if spec.path is None:
            raise InputError(f"'{text}': an scp can only point into a file, not into a pipe")
        return spec

    @property
    def path(self) -> Path | None:
        return None if self.target == "-" or self.target.startswith("|") else Path(self.target)


@dataclass(frozen=True)
class Location:
    """Where one record is: the right side of an scp line, `source[:offset][[rows[,columns]]]`."""

    source: str
    offset: int = 0
    ranges: Ranges = ()

    @classmethod
    def parse(cls, text: str) -> "Location":
        match = re.fullmatch(r"(.+?)(?::(\d{1,18}))?(?:\[([\d:, ]*)\])?", text, re.DOTALL)
        if not match:
            raise InputError("no file follows the key")
        ranges = () if match[3] is None else tuple(_parse_range(part.strip()) for part in match[3].split(","))
        return cls(match[1], int(match[2] or 0), ranges)


def _parse_range(text: str) -> tuple[int, int] | None:
    if text in ("", ":"):
        return None
    match = re.fullmatch(r"(\d{1,18}):(\d{1,18})", text)
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"[{text}] is not a range; write [first:last], counting from 0")
    return int(match[1]), int(match[2])
