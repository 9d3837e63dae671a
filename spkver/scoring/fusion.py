"""Linear fusion and calibration by logistic regression, never trained on the trials that it scores."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.metrics import softplus

NEWTON_STEPS = 50
RIDGE = 3e-3
SPEAKER_FOLDS = 5


def train_fusion(scores: Floats, labels: Bools, prior: float) -> Floats:
    """Weights for the columns of `scores`, and then an offset, that give natural log-likelihood ratios."""
    mean, spread = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-12)
    inputs = np.column_stack([(scores - mean) / spread, np.ones(len(scores))])
    targets, nontargets = np.count_nonzero(labels), np.count_nonzero(~labels)
    importance = np.where(labels, prior / targets, (1 - prior) / nontargets)
    log_odds = np.log(prior / (1 - prior))
    # Good systems make few errors to learn from. The ridge keeps those few from deciding the weights.
    ridge = np.diag([RIDGE] * scores.shape[1] + [1e-12])

    def loss(weights: Floats) -> float:
        margins = np.where(labels, 1, -1) * (inputs @ weights + log_odds)
        return float(importance @ softplus(-margins) + weights @ ridge @ weights / 2)

    weights = np.zeros(inputs.shape[1])
    least = loss(weights)
    for _ in range(NEWTON_STEPS):
        beliefs = 0.5 + 0.5 * np.tanh((inputs @ weights + log_odds) / 2)
        gradient = inputs.T @ (importance * (beliefs - labels)) + ridge @ weights
        step = np.linalg.solve((inputs.T * (importance * beliefs * (1 - beliefs))) @ inputs + ridge, gradient)
        if gradient @ step < 1e-12:
            break
        while (tried := loss(weights - step)) > least + 1e-12:
            step /= 2
        weights, least = weights - step, tried
    return np.append(weights[:-1] / spread, weights[-1] - weights[:-1] @ (mean / spread))


def folds_by_split(split_index: Ints) -> Iterator[tuple[Bools, Bools]]:
    """(trials to train on, trials to score)"""
    for split in np.unique(split_index):
        yield split_index != split, split_index == split


def folds_by_speaker(model_speakers: Ints, test_speakers: Ints) -> Iterator[tuple[Bools, Bools]]:
    """Likewise, such that neither speaker of a scored trial is in any trial that is trained on."""
    _, numbers = np.unique(np.append(model_speakers, test_speakers), return_inverse=True)
    lower, upper = np.sort(np.reshape(numbers % SPEAKER_FOLDS, (2, -1)), axis=0)
    for pair in combinations_with_replacement(range(SPEAKER_FOLDS), 2):
        yield ~np.isin(lower, pair) & ~np.isin(upper, pair), (lower == pair[0]) & (upper == pair[1])
