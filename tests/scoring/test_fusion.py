import shutil

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from spkver.evaluation.metrics import Curve, cllr, min_cllr
from spkver.io.task import Task
from spkver.scoring.cohort import choose_cohort
from spkver.scoring.fusion import RIDGE, folds_by_speaker, train_fusion
from tests.support import score_table, write


def test_fusion_is_regularised_logistic_regression_and_calibrates(rng):
    labels = rng.random(6000) < 0.1
    scores = 50 + rng.normal(size=(6000, 2)) * [1, 8] + np.outer(labels, [2, 9])
    standard = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    oracle = LogisticRegression(C=1 / (RIDGE * 6000), class_weight="balanced", tol=1e-10).fit(standard, labels)
    *weights, offset = train_fusion(scores, labels, 0.5)
    fused = scores @ weights + offset
    np.testing.assert_allclose(fused, oracle.decision_function(standard), atol=1e-3)
    assert cllr(fused, labels) - min_cllr(Curve.from_scores(fused, labels)) < 0.02


def test_speaker_folds_score_each_trial_once_from_other_speakers(rng):
    models, tests = rng.integers(0, 23, (2, 900))
    folds = list(folds_by_speaker(models, tests))
    assert (sum(scored.astype(int) for _, scored in folds) == 1).all()
    for training, scored in folds:
        assert {*models[training], *tests[training]}.isdisjoint({*models[scored], *tests[scored]})


def test_a_splits_labels_do_not_touch_its_own_scores(spkver, task, rng):
    lists = Task(task)
    lists.write_scores(task / "raw", rng.normal(size=len(lists.labels)) + 2 * lists.labels)
    spkver("fuse", task, task / "raw", "before")
    trials = task / "split1" / "trials"
    write(trials, trials.read_text().replace(" nontarget", " target", 40))
    spkver("fuse", task, task / "raw", "after")
    changed = lists.read_scores(task.parent / "before") != lists.read_scores(task.parent / "after")
    assert not changed[lists.split_index == 0].any()
    assert changed[lists.split_index == 1].any()
    shutil.rmtree(task / "split1")
    spkver("fuse", task, task / "raw", "alone")
    assert len(score_table("alone")) == (lists.split_index == 1).sum()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--z-scores=z"], 3 / np.std([0, 2, 4])),
        (["--t-scores=t"], 4),
        (["--z-scores=z", "--t-scores=t", "--top=2"], 3),
    ],
)
def test_normalisation(options, expected, spkver):
    write("z", "m c1 0\nm c2 2\nm c3 4\nother c1 99\n")
    write("t", "k1 x 0\nk2 x 2\n")
    spkver("normalize-scores", *options, write("raw", "m x 5\n"), "out")
    assert score_table("out")["m", "x"] == pytest.approx(expected)


def test_cohort_models_are_as_large_as_real_ones():
    speaker_of = {
        f"{speaker}-{take}": str(speaker) for speaker in range(40) for take in range(6 if speaker < 25 else 1)
    }
    models, items = choose_cohort(speaker_of, {}, [["a", "b", "c"]], models=100, items=20)
    assert [len(own) for own in models.values()] == [3] * 25
    assert len({speaker_of[item] for item in items}) == 20
