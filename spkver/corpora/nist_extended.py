"""NIST's control file for the 2001 extended-data task. Its layout is from memory, so it is read strictly."""

import re
from collections.abc import Mapping
from pathlib import Path

from spkver.corpora.switchboard import side_key
from spkver.corpora.task_writer import Split
from spkver.errors import InputError
from spkver.io.lists import read_lines

_RECORD = re.compile(r"BM:\s*excluded-speakers\s*=|TM:\s*(\S+)\s+target-sides\s*=|test-sides\s*=", re.IGNORECASE)


def _records(path: Path) -> list[tuple[str, str, str, list[str]]]:
    """(file and line, "bm", "tm" or "te", the model, the values), where a record may run over several lines."""
    records: list[tuple[str, str, str, list[str]]] = []
    for number, line in read_lines(path):
        position = 0
        for match in [] if line.startswith(("#", "%")) else [*_RECORD.finditer(line), None]:
            values = line[position : match.start() if match else None].replace(",", " ").split()
            if values and not records:
                raise InputError(f"{path}:{number}: expected 'BM: excluded-speakers = ...' first, found '{values[0]}'")
            if values:
                records[-1][3].extend(values)
            if match:
                records.append((f"{path}:{number}", match[0][:2].lower(), match[1], []))
                position = match.end()
    return records


def read_control(path: Path, speaker_of: Mapping[str, str], sides: int) -> tuple[dict[str, Split], set[str]]:
    """The splits, with the models that have so many `sides`, and the sides that are named but not in `speaker_of`."""
    parts: list[tuple[set[str], dict[str, list[str]], set[tuple[str, str, bool | None]]]] = []
    missing: set[str] = set()
    model, previous = None, None
    for where, kind, name, values in _records(path):
        if (kind != "bm" and not parts) or (kind == "te" and previous == "bm"):
            raise InputError(f"{where}: expected a BM: record, then TM: records each followed by its test-sides")
        previous = kind
        if kind == "bm":
            if odd := [value for value in values if not value.isdecimal()]:
                raise InputError(f"{where}: '{odd[0]}' is not a caller's number")
            parts.append((set(values), {}, set()))
            continue
        if odd := [value for value in values if not side_key(value)]:
            raise InputError(f"{where}: '{odd[0]}' is not a side such as 2001A")
        keys, (_, enroll, trials) = [str(side_key(value)) for value in values], parts[-1]
        if kind == "tm":
            model = name if len(keys) == sides else None
        if model is None:
            continue
        missing.update(key for key in keys if key not in speaker_of)
        if kind == "te":
            trials.update(
                (model, key, speaker_of[key] == speaker_of[enroll[model][0]]) for key in keys if key in speaker_of
            )
        elif model in enroll:
            raise InputError(f"{where}: the model '{model}' is repeated in its split")
        elif missing.isdisjoint(keys):
            enroll[model] = keys
        else:
            model = None
    splits = {}
    for number, (excluded, enroll, trials) in enumerate(parts, 1):
        named = [*(key for keys in enroll.values() for key in keys), *(key for _, key, _ in trials)]
        barred = excluded | {speaker_of[key] for key in named}
        if trials:
            splits[f"split{number}"] = Split(
                enroll, list(trials), [key for key, name in speaker_of.items() if name not in barred]
            )
    return splits, missing
