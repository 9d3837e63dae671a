"""The two back ends that score an item's frames against a MAP-adapted model: `gmm` and `umpsk`."""

from collections.abc import Callable, Mapping, Sequence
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
    impostors: Callable[[], Sequence[Selected]]  # the background's pieces, which only training needs

    @property
    def joined(self) -> bool:
        return bool(self.settings["joined"])

    def enroll(self, examples: Sequence[Selected], sizes: Sequence[int]) -> Floats:
        return self.train(self.adaptation.enroll(examples, sizes), _groups(examples, sizes).__getitem__)

    def train(
        self, shifts: Floats, pieces_of: Callable[[int], Sequence[Selected]], usable: Sequence[Bools] | None = None
    ) -> Floats:
        """`pieces_of` gives a target's examples by its number. `usable` marks the impostors that count against it."""
        impostors, dim = self.impostors(), len(self.scaling.correlation)
        size = max(1, MAPPED_BYTES_AT_ONCE // (4 * len(impostors) * dim))
        size = min(size // GROUP_TARGETS * GROUP_TARGETS or size, len(shifts))
        room = np.empty((size, len(impostors), dim), np.float32)  # used again, since new memory is slow to touch
        svms: list[Floats] = []
        for block in blocks(len(shifts), size):
            targets, means = targets_of(self.adaptation.gmm, shifts[block]), room[: block.stop - block.start]
            correlations, numbers = self._map_impostors(targets, impostors, means), range(block.start, block.stop)
            marks = [usable[number] if usable else None for number in numbers]
            jobs = zip(range(len(means)), map(pieces_of, numbers), means, correlations, marks, strict=True)
            svms += ordered_map(lambda job: self._svm(*job), ((targets, *job) for job in jobs))
        return np.hstack([shifts, svms])

    def _map_impostors(self, targets: Targets, impostors: Sequence[Selected], means: Floats) -> Sequence[Floats | None]:
        """Fill `means` with (targets, pieces, dim) mean posteriors. Returns each target's own L, if that is wanted."""
        own_correlation = self.settings["correlation"] == "target"

        def fill(rows: slice) -> Floats:
            squares = np.zeros((len(means), means.shape[2]), np.float32)
            for row, piece in enumerate(impostors[rows], rows.start):
                if own_correlation:
                    means[:, row], mean_squares = targets.posterior_moments(piece, joined=self.joined)
                    squares += len(piece.frames) * mean_squares
                else:
                    means[:, row] = targets.mean_posteriors(piece, joined=self.joined)
            return squares

        squares = sum(ordered_map(fill, blocks(len(impostors), 64)), np.zeros(1))
        return list(squares / sum(len(piece.frames) for piece in impostors)) if own_correlation else [None] * len(means)

    def _svm(
        self,
        targets: Targets,
        number: int,
        pieces: Sequence[Selected],
        impostors: Floats,
        correlation: Floats | None,
        usable: Bools | None,
    ) -> Floats:
        if not (filled := [piece for piece in pieces if len(piece.frames)]):
            return np.zeros(impostors.shape[1] + 1, np.float32)
        scaling = self.scaling if correlation is None else self.scaling.with_correlation(correlation)
        examples = np.vstack([targets.mean_posteriors(piece, np.array([number]), self.joined) for piece in filled])
        background = Background(scaling(impostors, in_place=True), many_models=False)
        svm: Floats = background.train([scaling(examples)], self.settings["c"], None if usable is None else [usable])[0]
        svm[:-1] *= scaling.factors / self.scaling.factors  # so that tests need only the shared scaling
        return svm

    def scorer(self, models: Floats) -> Scorer:
        shifts, svms = np.split(models, [self.adaptation.gmm.means.size], axis=1)
        targets = targets_of(self.adaptation.gmm, shifts)

        def score_item(test: Selected, which: Ints) -> Floats:
            vectors = self.scaling(targets.mean_posteriors(test, which, self.joined))
            return np.asarray(np.vecdot(vectors, svms[which, :-1]) + svms[which, -1])

        return _frame_scorer(models, score_item)
