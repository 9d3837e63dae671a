"""Back ends on vectors. Each model is weights and a bias, so that any number of scores is one matrix product."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spkver.arrays import Bools, Floats, Rows, is_filled, unit_rows
from spkver.io.models import Model
from spkver.scoring.linear import LinearScorer, group_sums
from spkver.system.protocols import Scorer

MODELS_WORTH_A_KERNEL = 8


class Cosine:
    """A model is the mean direction of its vectors."""

    def enroll(self, examples: Rows, sizes: Sequence[int]) -> Floats:
        directions = unit_rows(group_sums(unit_rows(examples), sizes))
        return np.column_stack([directions, np.zeros(len(sizes), np.float32)])

    def scorer(self, models: Floats) -> Scorer:
        return LinearScorer(models, unit_rows)


class PldaBackEnd:
    def __init__(self, path: Path) -> None:
        from spkver.scoring.plda import Plda

        self.stored = Model(path, "plda")
        self._plda = Plda(*(self.stored[name].astype(np.float32) for name in Plda._fields))

    def enroll(self, examples: Rows, sizes: Sequence[int]) -> Floats:
        """Given n vectors of a speaker, the next is Gaussian about their shrunken mean; that against the prior."""
        filled, between = is_filled(examples)[:, None].astype(np.float32), self._plda.between
        counts = group_sums(filled, sizes)
        shrinkage = between / (counts * between + 1)
        means = shrinkage * group_sums(self._plda.whiten(examples) * filled, sizes)
        same, different = 1 + shrinkage, 1 + between
        constant = -0.5 * (means**2 / same + np.log(same / different)).sum(axis=1)
        models: Floats = np.column_stack([0.5 / different - 0.5 / same, means / same, constant]) * (counts > 0)
        return models

    def scorer(self, models: Floats) -> Scorer:
        return LinearScorer(models, self._powers)

    def _powers(self, tests: Rows) -> Floats:
        whitened = self._plda.whiten(tests)
        return np.hstack([whitened**2, whitened])


class Svm:
    """Linear SVMs against `impostors`. Only enrolment needs those."""

    def __init__(self, impostors: Rows | None = None, c: float = 100, models_expected: int = 1) -> None:
        self._c = c
        if impostors is not None:
            from spkver.scoring.svm import Background

            self._background = Background(impostors, models_expected >= MODELS_WORTH_A_KERNEL)

    def enroll(self, examples: Rows, sizes: Sequence[int], usable: Sequence[Bools] | None = None) -> Floats:
        """`usable` marks for each model the impostors that count against it; by default all do."""
        filled = np.split(is_filled(examples), np.cumsum(sizes)[:-1])
        starts, trained = np.cumsum([0, *sizes]), [number for number, own in enumerate(filled) if own.any()]
        models = np.zeros((len(sizes), examples.shape[1] + 1), np.float32)
        if trained:
            targets = [examples[starts[number] + np.flatnonzero(filled[number])] for number in trained]
            models[trained] = self._background.train(targets, self._c, usable and [usable[n] for n in trained])
        return models

    def scorer(self, models: Floats) -> Scorer:
        return LinearScorer(models)
