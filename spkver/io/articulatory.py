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
from spkver.features.articulation import DEGREES, PLACES, Articulators
from spkver.features.network import Network
from spkver.features.phones import Phone
from spkver.io.lists import decode, numbered_lines, read_bytes, read_fields
from spkver.io.models import Model, write_model

SHIPPED_MODEL = Path(spkver.features.__file__).with_name("articulation.mdl")
KIND = "articulatory-networks"
# Models from version 1.0 store neither their context nor priors, and their outputs are blended and smoothed.
FIRST_CONTEXT = (-16, -12, -9, -6, -4, -2, -1, 0, 1, 2, 4, 6, 9, 12, 16)
FIRST_USE: dict[str, Any] = {
    "say": ((1, 0.25), (0, 0.75)),
    "keeps_spectrum": (False, True),
    "smoothing": (1 / 9, 2 / 9, 3 / 9, 2 / 9, 1 / 9),
}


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


def write_networks(path: Path, model: Articulators, settings: Mapping[str, Any]) -> None:
    """Each array holds one layer of both networks."""
    parts = [network.arrays for network in model.networks]
    arrays = {name: np.array([part[name] for part in parts]) for name in parts[0]} | {"log_priors": model.log_priors}
    write_model(path, KIND, arrays, settings={**settings, "contexts": model.networks[0].contexts}, input={})


def read_networks(path: Path | None) -> tuple[Articulators, str]:
    """The networks at `path`, or the shipped ones, and their digest."""
    model = Model(path or SHIPPED_MODEL, KIND)

    def networks(contexts: Sequence[Sequence[int]]) -> list[Network]:
        names = [f"{kind}{layer}" for kind in ("weights", "biases") for layer in range(len(contexts))]
        return [Network.of_arrays({name: model[name][number] for name in names}, contexts) for number in range(2)]

    if "contexts" in model.settings:
        return Articulators(networks(model.settings["contexts"]), model["log_priors"]), model.digest
    contexts = [FIRST_CONTEXT] + [(0,)] * (len(model.names) // 2 - 1)
    return Articulators(networks(contexts), np.zeros(1, np.float32), **FIRST_USE), model.digest
