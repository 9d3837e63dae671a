"""The two back ends that score an item's frames against a MAP-adapted model: `gmm` and `umpsk`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spkver.arrays import Bools, Floats, Ints, blocks, is_filled
from spkver.gmm.adaptation import mean_shifts
from spkver.gmm.model import Gmm
from spkver.gmm.selection import Selected
from spkver.gmm.target_groups import GROUP_TARGETS
from spkver.gmm.targets import Targets
from spkver.kernels.sequence import Scaling
from spkver.scoring.svm import Background
from spkver.system.protocols import Pairs, Scorer
from spkver.threads import ordered_map

MAPPED_BYTES_AT_ONCE = 540 << 20


def targets_of(gmm: Gmm, shifts: Floats) -> Targets:
    return Targets(gmm, shifts.reshape(len(shifts), gmm.size, gmm.dim), len(shifts))


def _groups(examples: Sequence[Selected], sizes: Sequence[int]) -> list[Sequence[Selected]]:
    return [examples[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def _frame_scorer(models: Floats, score_item: Callable[[Selected, Ints], Floats]) -> Scorer:
    """`score_item` scores one test against the given models."""
    empty = ~is_filled(models)

    def scorer(tests: Sequence[Selected], pairs: Pairs | None = None) -> Floats:
        shape = len(tests), len(models)
        test_of, model_of = np.indices(shape).reshape(2, -1) if pairs is None else pairs
        scores = np.full(len(test_of), np.nan)
        for number, test in enumerate(tests):
            if len(test.frames) and len(rows := np.flatnonzero((test_of == number) & ~empty[model_of])):
                scores[rows] = score_item(test, model_of[rows])
        return scores.reshape(shape) if pairs is None else scores

    return scorer


@dataclass
class LikelihoodRatio:
    """UBM-MAP. A model is the shifts of the UBM's means."""

    gmm: Gmm
    relevance: float

    def enroll(self, examples: Sequence[Selected], sizes: Sequence[int]) -> Floats:
        return np.array([mean_shifts(self.gmm, own, self.relevance).ravel() for own in _groups(examples, sizes)])

    def scorer(self, models: Floats) -> Scorer:
        return _frame_scorer(models, targets_of(self.gmm, models).log_likelihood_ratios)


@dataclass
class Umpsk:
    """A sequence kernel on each target's own Gaussians, so everything is mapped anew for each target.

    A model is its mean shifts, and then the weights and bias of its SVM.
    """

    adaptation: LikelihoodRatio
    scaling: Scaling
    settings: Mapping[str, Any]  # c, joined and correlation, as for score-umpsk
    impostors: Callable[[], Iterable[Sequence[Selected]]]  # the background's pieces, a few at a time
    impostor_count: int

    @property
    def joined(self) -> bool:
        return bool(self.settings["joined"])

    def enroll(self, examples: Sequence[Selected], sizes: Sequence[int]) -> Floats:
        return self.train(self.adaptation.enroll(examples, sizes), _groups(examples, sizes).__getitem__)

    def train(
        self, shifts: Floats, pieces_of: Callable[[int], Sequence[Selected]], usable: Sequence[Bools] | None = None
    ) -> Floats:
        """`pieces_of` gives a target's examples by its number. `usable` marks the impostors that count against it."""
        size = max(1, MAPPED_BYTES_AT_ONCE // (4 * self.impostor_count * len(self.scaling.correlation)))
        size = size // GROUP_TARGETS * GROUP_TARGETS or size
        svms = [svm for block in blocks(len(shifts), size) for svm in self._svms(shifts, block, pieces_of, usable)]
        return np.hstack([shifts, svms])

    def _map_impostors(self, targets: Targets, count: int) -> tuple[Floats, Floats]:
        """(targets, pieces, dim) mean posteriors, and each target's mean squared posteriors over all those frames."""

        def moments(pieces: Sequence[Selected]) -> list[tuple[Floats, int]]:
            if self.settings["correlation"] == "target":
                return [(targets.posterior_moments(piece, joined=self.joined), len(piece.frames)) for piece in pieces]
            return [(targets.mean_posteriors(piece, joined=self.joined)[None], len(piece.frames)) for piece in pieces]

        means = np.empty((count, self.impostor_count, len(self.scaling.correlation)), np.float32)
        squares, frames = np.zeros((count, means.shape[2])), 0
        mapped = (piece for pieces in ordered_map(moments, self.impostors()) for piece in pieces)
        for row, (both, length) in enumerate(mapped):
            means[:, row] = both[0]
            squares += length * both[-1]
            frames += length
        return means, squares / frames

    def _svms(
        self,
        shifts: Floats,
        block: slice,
        pieces_of: Callable[[int], Sequence[Selected]],
        usable: Sequence[Bools] | None,
    ) -> list[Floats]:
        targets = targets_of(self.adaptation.gmm, shifts[block])
        impostors, squares = self._map_impostors(targets, block.stop - block.start)
        own_correlation = self.settings["correlation"] == "target"

        def train(number: int) -> Floats:
            which, filled = np.array([number]), [own for own in pieces_of(block.start + number) if len(own.frames)]
            if not filled:
                return np.zeros(impostors.shape[2] + 1, np.float32)
            scaling = self.scaling.with_correlation(squares[number]) if own_correlation else self.scaling
            examples = np.vstack([scaling(targets.mean_posteriors(piece, which, self.joined)) for piece in filled])
            background = Background(scaling(impostors[number]), many_models=False)
            svm: Floats = background.train([examples], self.settings["c"], usable and [usable[block.start + number]])[0]
            svm[:-1] *= scaling.factors / self.scaling.factors  # so that tests need only the shared scaling
            return svm

        return list(ordered_map(train, range(len(impostors))))

    def scorer(self, models: Floats) -> Scorer:
        shifts, svms = np.split(models, [self.adaptation.gmm.means.size], axis=1)
        targets = targets_of(self.adaptation.gmm, shifts)

        def score_item(test: Selected, which: Ints) -> Floats:
            vectors = self.scaling(targets.mean_posteriors(test, which, self.joined))
            return np.asarray(np.vecdot(vectors, svms[which, :-1]) + svms[which, -1])

        return _frame_scorer(models, score_item)
