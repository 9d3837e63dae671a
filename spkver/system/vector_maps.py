"""Learned linear maps from vectors to vectors, as read from their model files."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Rows, dense, energy, stack_rows
from spkver.io.models import Model
from spkver.io.origins import Origin

log = logging.getLogger("spkver")

ALIGNED_DIMS = "aligned_dims"  # in an origin: so many last dimensions are the aligned part, which impostors lack


class ProjectionMap:
    def __init__(self, path: Path, unit_length: bool) -> None:
        from spkver.kernels.projections import Projection

        self.stored, self._unit_length = Model(path, "projection"), unit_length
        self._projection = Projection(*(self.stored[name] for name in Projection._fields))
        method = self.stored.settings["method"]
        self.origin = {"vectors": f"{method} {self.stored.digest}", "unit_length": unit_length, ALIGNED_DIMS: 0}

    def __call__(self, rows: Rows) -> Floats:
        return self._projection(rows, self._unit_length)


class Alignment(NamedTuple):
    """The aligned kernel is the linear kernel of X @ mapping. One solution serves every mix."""

    mapping: Floats

    @classmethod
    def learn(cls, rows: Rows, voices: Sequence[str], unlabelled: Rows | None, settings: dict[str, Any]) -> "Solution":
        from spkver.kernels.alignment import Labelled, aligned_mapping
        from spkver.kernels.principal import principal_directions, scatter

        everything, basis = rows if unlabelled is None else stack_rows([rows, unlabelled]), None
        if settings["pca"]:
            energies, basis = principal_directions(everything, settings["pca"], settings["seed"])
            share = 100 * energies.sum() / energy(everything)
            log.info("%d principal directions keep %.1f%% of the energy", len(energies), share)
        labelled = Labelled.of(_reduced(rows, basis), voices, settings["target"] == "eq7")
        all_scatter = labelled.scatter + (0 if unlabelled is None else scatter(_reduced(unlabelled, basis)))
        mapping = aligned_mapping(labelled, all_scatter, settings["ridge"], settings["method"])
        before, after = labelled.alignment(), labelled.alignment(mapping)
        log.info("alignment on the background: %.4f before, %.4f after", before, after)
        return Solution(cls((mapping if basis is None else basis @ mapping).astype(np.float32)), basis, mapping)

    @classmethod
    def read(cls, stored: Model) -> "Alignment":
        return cls(stored["mapping"])

    def origin(self, mix: float) -> Origin:
        digest = zlib.crc32(self.mapping.tobytes())
        return {"vectors": f"aligned {digest:08x}", "mix": mix, ALIGNED_DIMS: self.mapping.shape[1]}

    def __call__(self, rows: Rows, mix: float, outside_background: Bools | bool = True) -> Rows:
        from spkver.kernels.alignment import mixed

        return mixed(rows, rows @ self.mapping * np.reshape(outside_background, (-1, 1)), mix)


class Solution(NamedTuple):
    """An alignment, and its two steps apart: the PCA basis if there is one, and the mapping from there."""

    alignment: Alignment
    basis: Floats | None
    mapping: Floats

    def reduced(self, rows: Rows) -> Floats:
        return _reduced(rows, self.basis)


def _reduced(rows: Rows, basis: Floats | None) -> Floats:
    return dense(rows) if basis is None else rows @ basis
