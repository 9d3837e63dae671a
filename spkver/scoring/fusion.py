"""Linear fusion and calibration, never trained on the trials that it scores."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.metrics import softplus

SPEAKER_FOLDS = 5
FEWEST_TRIALS = 10  # of each kind
MOST_UNRECOGNIZED = 0.05
TAIL = 0.02  # of each kind of score, beyond which one may be wild
SHRINKAGE = 0.02  # of the members' covariance towards its diagonal
PRIOR_TARGETS = 300  # so many target trials weigh as much as the Gaussian guess at the weights


class Objective(NamedTuple):
    """What weights are trained for."""

    prior: float = 0.5  # of a target, at which the fit is best
    speakers: float = np.inf  # whom the target trials are of

    @property
    def unrecognized_share(self) -> float:
        """A speaker's trials fail together, so a few speakers who were all recognised promise little of the next.

        By the rule of succession, this share of target trials is taken to score as nontargets do.
        """
        return min(1 / (self.speakers + 2), MOST_UNRECOGNIZED)


class Fusion(NamedTuple):
    """Weights for the members, and then an offset, which together give natural log-likelihood ratios."""

    weights: Floats
    without_optional: Floats  # for trials on which an optional member, such as one on words, has no evidence
    optional: Bools

    @classmethod
    def train(cls, scores: Floats, labels: Bools | None, optional: Bools, objective: Objective) -> "Fusion":
        """`scores` is (trials, members), with NaN for no evidence. Without `labels` the result is not calibrated."""

        def weights_for(members: Bools) -> Floats:
            weights, known = np.zeros(len(members) + 1), ~np.isnan(scores[:, members]).any(axis=1)
            if labels is None:
                weights[np.append(members, True)] = equal_weights(scores[known][:, members])
            elif can_train(labels[known]):
                weights[np.append(members, True)] = train_weights(scores[known][:, members], labels[known], objective)
            return weights

        required, whole = weights_for(~optional), weights_for(np.ones_like(optional)) if optional.any() else None
        return cls(whole if whole is not None and whole.any() else required, required, optional)

    def __call__(self, scores: Floats) -> Floats:
        """Along the last axis. NaN where a member that is not optional has no evidence."""
        missing, known = np.isnan(scores), np.nan_to_num(scores)
        whole, partial = (known @ weights[:-1] + weights[-1] for weights in (self.weights, self.without_optional))
        return np.where((missing & ~self.optional).any(axis=-1), np.nan, np.where(missing.any(axis=-1), partial, whole))


def can_train(labels: Bools) -> bool:
    return int(min(labels.sum(), (~labels).sum())) >= FEWEST_TRIALS


def equal_weights(scores: Floats) -> Floats:
    """The mean of the members, each in units of its own spread. Most trials are nontarget, so it is theirs."""
    low, middle, high = np.quantile(
        scores if len(scores) else np.zeros((1, scores.shape[1])), [0.16, 0.5, 0.84], axis=0
    )
    weights = 2 / np.where(high > low, high - low, 2) / scores.shape[1]
    return np.append(weights, -weights @ middle)


def train_weights(scores: Floats, labels: Bools, objective: Objective) -> Floats:
    """Logistic regression with no negative weight, pulled towards the weights of a Gaussian model.

    Good systems make few errors, and logistic regression learns from those alone. The Gaussian model uses all trials.
    """
    from scipy.optimize import minimize

    targets, nontargets = tamed(scores[labels], scores[~labels])
    center = (targets.mean(axis=0) + nontargets.mean(axis=0)) / 2
    spread = np.maximum(np.sqrt((targets.var(axis=0) + nontargets.var(axis=0)) / 2), 1e-12)
    targets, nontargets = (targets - center) / spread, (nontargets - center) / spread
    guess = _gaussian_weights(targets, nontargets)
    # Only the part across the guess is held back, so that its scale is free to calibrate.
    across = np.eye(len(guess)) - np.outer(guess, guess) / (guess @ guess or 1)
    ridge = np.pad(0.01 * PRIOR_TARGETS / len(targets) * across, (0, 1))
    inputs = np.column_stack([np.vstack([targets, nontargets]), np.ones(len(labels))])
    loss = CrossEntropy(np.arange(len(labels)) < len(targets), objective)

    def cost(weights: Floats) -> tuple[float, Floats]:
        value, slopes = loss(inputs @ weights)
        return value + float(weights @ ridge @ weights) / 2, slopes @ inputs + ridge @ weights

    bounds = [(0, None)] * len(guess) + [(None, None)]
    weights = minimize(cost, np.append(guess, 0), jac=True, bounds=bounds, tol=1e-10).x
    return np.append(weights[:-1] / spread, weights[-1] - weights[:-1] @ (center / spread))


class CrossEntropy:
    """The cost of log-likelihood ratios, and its slope by each of them.

    As in Platt's scaling, each label is doubted by one count, so that trials without an error give no infinite ratios.
    """

    def __init__(self, labels: Bools, objective: Objective) -> None:
        targets, nontargets = np.count_nonzero(labels), np.count_nonzero(~labels)
        prior, moved = objective.prior, objective.prior * objective.unrecognized_share
        self._importance = np.where(labels, (prior - moved) / targets, (1 - prior + moved) / nontargets)
        of_nontargets = ((1 - prior) / (nontargets + 2) + moved) / (1 - prior + moved)
        self._wanted = np.where(labels, (targets + 1) / (targets + 2), of_nontargets)
        self._log_odds = np.log(prior / (1 - prior))

    def __call__(self, ratios: Floats) -> tuple[float, Floats]:
        odds = ratios + self._log_odds
        cost = float(self._importance @ (softplus(odds) - self._wanted * odds))
        return cost, self._importance * (0.5 + 0.5 * np.tanh(odds / 2) - self._wanted)


def tamed(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    """Scores held within the range of the bulk of both kinds, so that a wild one cannot decide the weights."""
    low = np.minimum(*(np.quantile(own, TAIL, axis=0, method="higher") for own in (targets, nontargets)))
    high = np.maximum(*(np.quantile(own, 1 - TAIL, axis=0, method="lower") for own in (targets, nontargets)))
    margin = (high - low) / 4
    return targets.clip(low - margin, high + margin), nontargets.clip(low - margin, high + margin)


def _gaussian_weights(targets: Floats, nontargets: Floats) -> Floats:
    """Linear discriminant analysis with no negative weight."""
    from scipy.optimize import nnls

    covariance = sum(np.atleast_2d(np.cov(own.T, bias=True)) for own in (targets, nontargets)) / 2
    root = np.linalg.cholesky((1 - SHRINKAGE) * covariance + SHRINKAGE * np.eye(targets.shape[1]))
    weights: Floats = nnls(root.T, np.linalg.solve(root, targets.mean(axis=0) - nontargets.mean(axis=0)))[0]
    return weights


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
