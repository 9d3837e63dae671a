import json

import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from spkver.evaluation import metrics
from spkver.evaluation.measurement import OperatingPoints, measure
from spkver.evaluation.metrics import Costs, Curve, actual_dcf, cllr, min_cllr
from spkver.evaluation.resampling import SpeakerBootstrap, interval
from spkver.scoring.evidence import NO_EVIDENCE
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
        ("m a 1\nm b 0;5\n", "m a tgt\nm b imp\n", "scores:2: '0;5' is not a score"),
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


def literal_errors(scores, labels, threshold):
    accepted = (scores >= threshold) & (scores != NO_EVIDENCE)
    return 1 - accepted[labels].mean(), accepted[~labels].mean()


def test_figures_are_those_of_trying_every_threshold(rng, monkeypatch):
    monkeypatch.setattr(metrics, "BLOCK", 7)
    costs = Costs(0.4, 3, 1)
    for _ in range(150):
        size = rng.integers(2, 90)
        labels = np.append([True, False], rng.random(size - 2) < 0.4)
        scores = (rng.normal(size=size) + labels * rng.uniform(-1, 4)).round(rng.integers(3)) * rng.choice([1, 1e5])
        scores[rng.random(size) < rng.choice([0, 0.1, 0.7, 1])] = NO_EVIDENCE
        every = np.array([literal_errors(scores, labels, threshold) for threshold in [*scores, np.inf]])
        rate = rng.choice([0.01, 0.1, 0.5])
        figures, _ = measure(scores, labels, OperatingPoints((costs,), (rate,)), {})
        assert figures["min_dcf_normalized"] == pytest.approx((every @ [1.2, 0.6]).min() / 0.6)
        at_eer = literal_errors(scores, labels, figures["eer_threshold"])
        assert max(at_eer) == pytest.approx(every.max(axis=1).min())
        assert min(at_eer) - 1e-9 <= figures["eer"] / 100 <= max(at_eer) + 1e-9
        at_rate = literal_errors(scores, labels, figures["false_alarm_rates"][0]["threshold"])
        assert at_rate[1] <= rate
        assert at_rate[0] == pytest.approx(every[every[:, 1] <= rate, 0].min())
        assert figures["min_cllr"] <= figures["cllr"] + 1e-9


def test_long_lists_give_the_same_figures_in_blocks(rng, monkeypatch):
    labels = rng.random(3000) < 0.5
    scores = (rng.normal(size=3000) + labels).round(1)
    whole, _ = measure(scores, labels, OperatingPoints(), {})
    monkeypatch.setattr(metrics, "BLOCK", 16)
    parts, _ = measure(scores, labels, OperatingPoints(), {})
    for name in ("eer", "min_dcf", "cllr", "min_cllr"):
        assert parts[name] == pytest.approx(whole[name])


def test_no_evidence_is_always_rejected_and_is_a_ratio_of_zero(spkver):
    write(
        "scores",
        f"m a {NO_EVIDENCE} tgt\nm b 60 tgt\nm c -20000 imp\nm d {NO_EVIDENCE} imp\nm e -60 imp\nm f -70 imp\n",
    )
    found = json.loads(spkver("eer", "--json", "--p-target=0.9", "scores").stdout)
    assert (found["trials"], found["no_evidence"], found["no_evidence_targets"]) == (6, 2, 1)
    assert found["min_dcf"] == found["act_dcf"] == pytest.approx(10 * 0.9 * 0.5)
    assert found["cllr"] == pytest.approx(found["min_cllr"]) == pytest.approx((1 / 2 + 1 / 4) / 2)
    assert "2 trials (1 target) have no evidence" in spkver("eer", "scores").stdout


@pytest.mark.parametrize("speakers", [6, 150])
def test_leaving_out_low_scores_changes_no_draw(speakers, rng):
    models, tests = rng.integers(speakers, size=(2, 20000))
    tests[:350] = models[:350]
    labels = np.arange(20000) < 350
    offsets = np.where(np.arange(speakers) == 0, 3, 0)  # draws with speaker 0 err far more than the whole list
    scores = rng.normal(size=20000) + np.where(labels, 4 - offsets[models], 0)
    scores[::50] = NO_EVIDENCE
    points = Costs(), Costs(0.3, 1, 1)
    ours, draws = SpeakerBootstrap(models, tests, labels, 60, 3).metrics(scores, *points), np.random.default_rng(3)
    for found in ours:
        times = np.bincount(draws.integers(speakers, size=speakers), minlength=speakers)
        weights = times[models] * np.where(models == tests, 1, times[tests])
        curve = Curve.from_scores(scores.repeat(weights), labels.repeat(weights))
        np.testing.assert_allclose(found, [curve.eer(), *map(curve.min_dcf, points)], atol=1e-6)
