"""From scores to log-likelihood ratios, with a scale and an offset that follow how much speech each side has."""

from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats
from spkver.scoring.fusion import CrossEntropy, Objective, tamed, train_weights

RIDGE = 1  # on the terms for the lengths, in target trials
FEWEST_FALSE_ALARMS = 20  # a rate that fewer stand for is not measured
RATES = np.geomspace(0.5, 1e-6, 58)


class Calibration(NamedTuple):
    """llr = exp(terms @ scale) x score + terms @ offset, with terms from the two sides' log seconds of speech.

    The last value of `scale` and of `offset` is no term's: those two first bring the score to about a ratio's size.
    """

    scale: Floats
    offset: Floats
    seconds_seen: Floats  # (test or model, least or most): other lengths count as the nearest of these
    thresholds: Floats  # for the false-alarm `RATES`

    @classmethod
    def learn(
        cls, scores: Floats, labels: Bools, test_seconds: Floats, model_seconds: Floats, speakers: float = np.inf
    ) -> "Calibration":
        from scipy.optimize import minimize

        objective = Objective(speakers=speakers)
        seen = np.array([np.quantile(np.maximum(own, 0.1), [0.01, 0.99]) for own in (test_seconds, model_seconds)])
        terms = _terms(seen, test_seconds, model_seconds)
        weight, shift = train_weights(scores[:, None], labels, objective)
        ratios = np.empty(len(scores))
        ratios[labels], ratios[~labels] = (weight * own + shift for own in tamed(scores[labels], scores[~labels]))
        loss = CrossEntropy(labels, objective)
        ridge = np.tile(np.arange(terms.shape[1]) > 0, 2) * RIDGE / labels.sum()

        def cost(parameters: Floats) -> tuple[float, Floats]:
            scale, offset = np.split(parameters, 2)
            scaled = np.exp(terms @ scale) * ratios
            value, slopes = loss(scaled + terms @ offset)
            gradient = np.append(slopes * scaled @ terms, slopes @ terms) + ridge * parameters
            return value + float(ridge @ parameters**2) / 2, gradient

        start = np.zeros(len(ridge))
        scale, offset = np.split(minimize(cost, start, jac=True, bounds=[(-10, 10)] * len(start), tol=1e-10).x, 2)
        fitted = cls(np.append(scale, weight), np.append(offset, shift), seen, np.zeros(0))
        nontargets = fitted(scores, test_seconds, model_seconds)[~labels]
        return fitted._replace(thresholds=_thresholds(nontargets, test_seconds[~labels]))

    def __call__(self, scores: Floats, test_seconds: Floats | float, model_seconds: Floats) -> Floats:
        terms = _terms(self.seconds_seen, test_seconds, model_seconds)
        ratios: Floats = self.scale[-1] * scores + self.offset[-1]
        return np.asarray(np.exp(terms @ self.scale[:-1]) * ratios + terms @ self.offset[:-1])

    def carried_over(self, learned_on: Floats, wanted_for: Floats) -> "Calibration":
        """The calibration for a system much like this one's, given both systems' scores of the same trials."""
        gain = np.nanstd(learned_on) / (np.nanstd(wanted_for) or 1) or 1
        shift = self.offset[-1] + self.scale[-1] * (np.nanmean(learned_on) - gain * np.nanmean(wanted_for))
        return self._replace(
            scale=np.append(self.scale[:-1], gain * self.scale[-1]), offset=np.append(self.offset[:-1], shift)
        )

    def threshold(self, false_alarm_rate: float) -> float:
        wanted = -np.log(false_alarm_rate)
        return float(np.interp(wanted, -np.log(RATES), self.thresholds) + max(0, wanted + np.log(RATES[-1])))


def _terms(seen: Floats, test_seconds: Floats | float, model_seconds: Floats) -> Floats:
    sides = zip(np.broadcast_arrays(test_seconds, model_seconds), seen, strict=True)
    test, model = (np.log(np.clip(seconds, least, most) / np.sqrt(least * most)) for seconds, (least, most) in sides)
    return np.stack([np.ones_like(test), test, model, test**2 / 2, model**2 / 2, test * model / 2], axis=-1)


def _thresholds(nontargets: Floats, test_seconds: Floats) -> Floats:
    """For each rate, the highest that short, middling or long tests need.

    Below the rates that can be measured, a threshold rises by 1 for each factor of e. The tail of true
    log-likelihood ratios falls at least that fast.
    """
    thresholds = []
    for own in np.array_split(nontargets[np.argsort(test_seconds)], 3):
        measured = np.maximum(RATES, min(FEWEST_FALSE_ALARMS / len(own), 0.5))
        thresholds.append(np.quantile(own, 1 - measured) + np.log(measured / RATES))
    return np.asarray(np.max(thresholds, axis=0))
