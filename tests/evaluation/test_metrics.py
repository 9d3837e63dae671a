import json

import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from spkver.evaluation.metrics import Costs, Curve, actual_dcf, cllr, min_cllr
from spkver.evaluation.resampling import SpeakerBootstrap, interval
from tests.support import write


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_metrics_agree_with_independent_implementations(decimals, rng):
    for size in (12, 300, 5000):
        labels = np.arange(size) % 4 == 0
        scores = (rng.normal(size=size) + 1.5 * labels).round(decimals)
        curve, (alarms, hits, _) = Curve.from_scores(scores, labels), roc_curve(labels, scores, drop_intermediate=False)
        crossing = brentq(lambda x, alarms=alarms, hits=hits: 1 - x - np.interp(x, alarms, hits), -1e-9, 1)
        assert curve.eer() == pytest.approx(100 * crossing, abs=1e-6)
        assert curve.min_dcf(Costs()) == pytest.approx((0.1 * (1 - hits) + 0.99 * alarms).min())
        assert curve.min_dcf(Costs(0.3, 2, 5)) == pytest.approx((0.6 * (1 - hits) + 3.5 * alarms).min())
        _, expected, least = tarnon_2_eer_cllr_mincllr(scores[labels], scores[~labels])
        assert cllr(scores, labels) == pytest.approx(expected)
        assert min_cllr(curve) == pytest.approx(least, abs=1e-6)


def test_actual_dcf_decides_at_the_bayes_threshold():
    assert actual_dcf(
        np.array([2.2, 2.4, 2.2, 2.4, 0]), np.array([True, True, False, False, False]), Costs()
    ) == pytest.approx(0.05 + 0.33)


@pytest.mark.parametrize(("scores", "eer"), [((1, 1, 1), 50), ((2, 1, 0), 0), ((0, 1, 2), 100)])
def test_the_stage_on_ties_and_extremes(scores, eer, spkver):
    write("scores", "m c {2}\nm a {0}\nm b {1}\nextra trial 9\n".format(*scores))
    assert json.loads(spkver("eer", "--json", "scores", write("trials", "m a 1\nm b 0\nm c 0\n")).stdout)["eer"] == eer


@pytest.mark.parametrize(
    ("scores", "trials", "message"),
    [
        ("m a 1\n", "m a tgt\nm b imp\nm c imp\n", "2 trial(s) have no score, first 'm b' at trials:2"),
        ("m a 1\nm b 2\nm b 2\n", "m a tgt\nm b imp\n", "1 trial(s) are repeated, first 'm b' at scores:3"),
        ("m a 1\nm b nan\n", "m a tgt\nm b imp\n", "1 score(s) are NaN or infinite, first 'm b'"),
        ("m a 1\nm b 0,5\n", "m a tgt\nm b imp\n", "scores:2: '0,5' is not a score"),
        ("m a 1\nm b 2\n", "m a imp\nm b imp\n", "all 2 trials are nontarget"),
        ("m a 1\nm b 2\n", "m a\nm b\n", "has no labels"),
    ],
)
def test_no_metric_over_what_is_left(scores, trials, message, spkver):
    assert spkver("eer", write("scores", scores), write("trials", trials), fails=message).stdout == ""


def test_intervals_are_those_of_literally_resampled_speakers(rng):
    models, tests = (np.repeat(grid.ravel(), 3) for grid in np.mgrid[:14, :14])
    labels = models == tests
    scores = rng.normal(size=len(labels)) + labels * rng.normal(2, 1.5, 14)[models]
    literal = []
    for drawn in rng.integers(14, size=(600, 14)):
        pairs = [(a, b) for i, a in enumerate(drawn) for j, b in enumerate(drawn) if i == j or a != b]
        rows = np.array([(a * 14 + b) * 3 + np.arange(3) for a, b in pairs]).ravel()
        literal.append(Curve.from_scores(scores[rows], labels[rows]).eer())
    ours = SpeakerBootstrap(models, tests, labels, 600, 0).metrics(scores, Costs())[:, 0]
    np.testing.assert_allclose(interval(ours), interval(np.array(literal)), atol=2.5)
