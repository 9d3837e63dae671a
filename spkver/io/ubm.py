"""UBM files: ours, and Kaldi's diagonal GMM in binary or text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spkver.errors import InputError
from spkver.gmm.model import Gmm
from spkver.io import records
from spkver.io.models import Model, write_model
from spkver.io.origins import Origin
from spkver.io.outputs import output_file

KALDI_FIELDS = (b"<GCONSTS>", b"<WEIGHTS>", b"<MEANS_INVVARS>", b"<INV_VARS>")


class Ubm(Model):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "ubm")
        self.gmm = Gmm(self["weights"], self["means"], self["variances"])


def write_ubm(path: Path, gmm: Gmm, settings: Mapping[str, Any], input: Origin) -> None:
    arrays = {"weights": gmm.weights, "means": gmm.means, "variances": gmm.variances}
    write_model(path, "ubm", arrays, settings=settings, input={**input, "dim": gmm.dim})


def write_kaldi_gmm(path: Path, gmm: Gmm) -> None:
    values = (gmm.constants(), gmm.weights, gmm.means / gmm.variances, 1 / gmm.variances)
    with output_file(path) as stream:
        stream.write(records.BINARY_MARK + b"<DiagGMM> ")
        for field, value in zip(KALDI_FIELDS, values, strict=True):
            stream.write(field + b" " + records.binary_bytes(value.astype(np.float32)))
        stream.write(b"</DiagGMM> ")


def read_kaldi_gmm(path: Path) -> Gmm:
    try:
        with path.open("rb") as stream:
            start = records.read_word(stream)
            if start.removeprefix(records.BINARY_MARK) != b"<DiagGMM>":
                raise InputError("not a Kaldi diagonal GMM; fgmm-global-to-gmm makes one from a full-covariance model")
            read = records.read_binary if start.startswith(records.BINARY_MARK) else records.read_text
            found = {}
            while (field := records.read_word(stream)) in KALDI_FIELDS:
                found[field] = np.asarray(read(stream), np.float64)
        if field != b"</DiagGMM>" or not found.keys() >= set(KALDI_FIELDS[1:]):
            raise InputError("cut short or damaged")
        weights, scaled_means, precisions = (found[field] for field in KALDI_FIELDS[1:])
        if precisions.ndim != 2 or scaled_means.shape != precisions.shape or weights.shape != precisions.shape[:1]:
            raise InputError("the sizes of its weights, means and variances disagree")
        if not ((weights > 0).all() and (precisions > 0).all() and np.isfinite(scaled_means * precisions).all()):
            raise InputError("has a weight or variance that is not a positive number")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Gmm(weights / weights.sum(), scaled_means / precisions, 1 / precisions)
