"""Maps from an item's frames, with their top components, to one vector for each stretch of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spkver.arrays import Bools, Floats
from spkver.errors import InputError
from spkver.gmm.adaptation import supervector
from spkver.gmm.model import Gmm
from spkver.gmm.selection import Selected
from spkver.gmm.targets import Targets
from spkver.io.models import Model
from spkver.io.origins import Origin
from spkver.kernels.sequence import Scaling, Transitions, component_moments
from spkver.system.frame_back_ends import targets_of


class FrameMap:
    """`origin` describes the vectors. `trained` are the models that must have been made through the same UBM."""

    origin: Origin
    trained: Sequence[Model] = ()
    needs_neighbours = False

    def __call__(self, item: Selected, cuts: Sequence[slice], follows: Bools | None) -> Floats:
        """A row for each cut. `follows` says of each frame whether the one before it in the audio was kept."""
        return np.array([self._vector(item.cut(cut)) for cut in cuts], np.float32)

    def _vector(self, item: Selected) -> Floats:
        raise NotImplementedError

    def finish(self, rows: Floats) -> Floats:
        """The part of the map that is fast only on many rows at a time."""
        return rows


class Supervectors(FrameMap):
    def __init__(self, gmm: Gmm, relevance: float) -> None:
        self._gmm, self._relevance = gmm, relevance
        self.origin = {"vectors": "gsv", "relevance": relevance}

    def _vector(self, item: Selected) -> Floats:
        return supervector(self._gmm, item, self._relevance)


class AnchorScores(FrameMap):
    def __init__(self, gmm: Gmm, anchors: Path) -> None:
        self.trained = [stored := Model(anchors, "adapted-gmms")]
        self._targets = targets_of(gmm, stored.rows(stored.names))
        self.origin = {"vectors": f"anchor {stored.digest}"}

    def _vector(self, item: Selected) -> Floats:
        return self._targets.log_likelihood_ratios(item)


class IVectors(FrameMap):
    def __init__(self, gmm: Gmm, extractor: Path) -> None:
        from spkver.kernels import ivector

        self.trained = [stored := Model(extractor, "ivector-extractor")]
        self._gmm, self._frame_weight = gmm, stored.settings["frame_weight"]
        self._extractor, self._statistics = ivector.Extractor(stored["loadings"]), ivector.whitened_statistics
        self.origin = {"vectors": f"ivector {stored.digest}"}

    def _vector(self, item: Selected) -> Floats:
        return np.concatenate(self._statistics(self._gmm, item, self._frame_weight))

    def finish(self, rows: Floats) -> Floats:
        return self._extractor.extract(*np.split(rows, [self._gmm.size], axis=1))


class SequenceKernel(FrameMap):
    """UPSK or TUPSK, as the model from train-psk says."""

    def __init__(self, gmm: Gmm, psk: Path) -> None:
        self.trained = [stored := Model(psk, "psk")]
        self._size, self._scaling = gmm.size, scaling_of(stored)
        self.needs_neighbours = bool(stored.settings["transitions"])
        self._transitions = Transitions(stored["transitions"], gmm.size) if self.needs_neighbours else None
        self.origin = {"vectors": f"psk {stored.digest}", "power": self._scaling.power, "target": None}

    def __call__(self, item: Selected, cuts: Sequence[slice], follows: Bools | None) -> Floats:
        if self._transitions and follows is not None:
            moments = [self._transitions.moments(item.cut(cut), follows[cut]) for cut in cuts]
        else:
            moments = [component_moments(item.cut(cut), self._size) for cut in cuts]
        return self._scaling(np.array([own.mean for own in moments]))


class TargetKernel(FrameMap):
    """One target's UMPSK, with the correlation matrix of UPSK."""

    def __init__(self, gmm: Gmm, psk: Path, adapted: Path, target: str, joined: bool) -> None:
        self.trained = stored, models = Model(psk, "psk"), Model(adapted, "adapted-gmms")
        if target not in models.names:
            raise InputError(f"{adapted}: has no model '{target}'")
        self._targets: Targets = targets_of(gmm, models.rows([target]))
        self._scaling, self._joined = umpsk_scaling(stored, joined), joined
        self.origin = {"vectors": f"psk {stored.digest}", "power": self._scaling.power, "target": target}

    def _vector(self, item: Selected) -> Floats:
        return self._scaling(self._targets.mean_posteriors(item, joined=self._joined))[0]  # type: ignore[no-any-return]


def scaling_of(psk: Model) -> Scaling:
    return Scaling(psk["correlation"], psk["background_mean"], psk.settings["power"])


def umpsk_scaling(psk: Model, joined: bool) -> Scaling:
    if psk.settings["transitions"]:
        raise InputError(f"{psk.path}: is for TUPSK; UMPSK needs a model from train-psk without --transitions")
    return scaling_of(psk).joined() if joined else scaling_of(psk)
