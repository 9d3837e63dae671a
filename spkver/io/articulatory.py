"""The articulatory classifier's files: phone times, the phone table, and the networks."""

import gzip
import math
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import spkver.features
from spkver.errors import InputError
from spkver.features.articulation import CONTEXT, DEGREES, PLACES
from spkver.features.network import Network
from spkver.features.phones import Phone
from spkver.io.lists import decode, numbered_lines, read_bytes, read_fields
from spkver.io.models import Model, write_model

SHIPPED_MODEL = Path(spkver.features.__file__).with_name("articulation.mdl")
KIND = "articulatory-networks"


def read_phone_table(path: Path) -> dict[str, tuple[int, int]]:
    """{phone: (place, degree)}"""
    table = {}
    for phone, (number, (place, degree)) in read_fields(path, "phone place degree", 2, 2, comment="#").items():
        if place not in PLACES or degree not in DEGREES:
            raise InputError(f"{path}:{number}: the places are {', '.join(PLACES)}; the degrees {', '.join(DEGREES)}")
        table[phone.upper()] = PLACES.index(place), DEGREES.index(degree)
    return table


def read_ctm(path: Path, table: Mapping[str, object]) -> dict[str, list[Phone]]:
    """{recording: its phones in time order}. Stress digits and Kaldi's word positions, as in AH0_B, are dropped."""
    try:
        data = gzip.decompress(read_bytes(path)) if path.suffix == ".gz" else read_bytes(path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None
    phones: dict[str, list[Phone]] = {}
    for number, line in numbered_lines(decode(data, path), comment=";;"):
        try:
            recording, _, start, duration, name = line.split()[:5]
            phone = Phone(float(start), float(duration), name.upper().partition("_")[0].rstrip("012"))
        except ValueError:
            raise InputError(f"{path}:{number}: expected 'recording channel start duration phone'") from None
        if not (0 <= phone.start < math.inf and 0 <= phone.duration < math.inf):
            raise InputError(f"{path}:{number}: the start and duration must be seconds from 0")
        if phone.name not in table:
            raise InputError(f"{path}:{number}: the phone '{name}' is not in the phone table; add it with --phones")
        phones.setdefault(recording, []).append(phone)
    return {recording: sorted(own) for recording, own in phones.items()}


def write_networks(path: Path, networks: Sequence[Network], settings: Mapping[str, Any]) -> None:
    """Each array holds one layer of all the networks."""
    parts = [network.arrays for network in networks]
    arrays = {name: np.array([part[name] for part in parts]) for name in parts[0]}
    write_model(path, KIND, arrays, settings=settings, input={})


def read_networks(path: Path | None) -> tuple[list[Network], str]:
    """The networks at `path`, or the shipped ones, and their digest."""
    model = Model(path or SHIPPED_MODEL, KIND)
    contexts = [CONTEXT] + [(0,)] * (len(model.names) // 2 - 1)
    arrays = {name: model[name] for name in model.names}
    parts = ({name: array[number] for name, array in arrays.items()} for number in range(len(arrays["biases0"])))
    return [Network.of_arrays(part, contexts) for part in parts], model.digest
