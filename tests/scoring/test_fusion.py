import shutil

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from spkver.evaluation.metrics import Curve, cllr, min_cllr
from spkver.io.archives import write_archive
from spkver.io.task import Task
from spkver.scoring.cohort import choose_cohort
from spkver.scoring.evidence import NO_EVIDENCE
from spkver.scoring.fusion import Objective, folds_by_speaker, train_weights
from tests.support import assert_same_scores, score_table, write


def two_systems(rng, trials=6000, share=0.1):
    labels = np.arange(trials) < share * trials
    return 50 + rng.normal(size=(trials, 2)) * [1, 8] + np.outer(labels, [2, 9]), labels


def eer(scores, labels):
    return Curve.from_scores(scores, labels).eer()


def test_with_many_trials_fusion_is_logistic_regression_and_calibrates(rng):
    scores, labels = two_systems(rng, 60_000)
    oracle = LogisticRegression(C=1e6, class_weight="balanced", tol=1e-10).fit(scores - 50, labels)
    *weights, offset = train_weights(scores, labels, Objective())
    fused = scores @ weights + offset
    np.testing.assert_allclose(fused, oracle.decision_function(scores - 50), atol=0.1)
    assert cllr(fused, labels) - min_cllr(Curve.from_scores(fused, labels)) < 0.01


def test_few_speakers_count_as_if_one_more_were_not_recognised(rng):
    scores, labels = two_systems(rng, 60_000)
    share, targets = 1 / 32, labels.sum()
    weights = np.concatenate(
        [
            np.where(labels, (1 - share) / targets, 1 / (~labels).sum()),
            np.full((~labels).sum(), share / (~labels).sum()),
        ]
    )
    inputs, wanted = np.vstack([scores, scores[~labels]])[:, :1], np.append(labels, np.ones((~labels).sum(), bool))
    oracle = LogisticRegression(C=1e9, tol=1e-10).fit(inputs - 50, wanted, weights)
    assert train_weights(scores[:, :1], labels, Objective(speakers=30))[0] == pytest.approx(
        oracle.coef_[0, 0], rel=0.01
    )


@pytest.mark.parametrize(("row", "wild"), [(0, -1000), (0, 1000), (-1, 1000), (-1, -1000)])
def test_one_wild_score_hardly_moves_the_weights(row, wild, rng):
    scores, labels = two_systems(rng, 2000)
    clean = train_weights(scores, labels, Objective())
    scores[row, 0] = wild
    np.testing.assert_allclose(train_weights(scores, labels, Objective()), clean, rtol=0.1)


def test_few_targets_give_no_negative_weight_and_about_the_best_members_error(rng):
    tests, test_labels = two_systems(rng, 20_000)
    for _ in range(10):
        scores, labels = two_systems(rng, 400, 0.05)
        weights = train_weights(np.column_stack([scores, rng.normal(size=400)]), labels, Objective())[:-1]
        assert (weights >= 0).all()
        assert (
            eer(np.column_stack([tests, rng.normal(size=20_000)]) @ weights, test_labels)
            < eer(tests[:, 0], test_labels) + 1
        )


def write_members(scores, labels, labelled=True):
    pairs = [f"m{row % 50} t{row}" for row in range(len(labels))]
    write(
        "trials",
        "".join(f"{pair} {int(label) if labelled else ''}\n" for pair, label in zip(pairs, labels, strict=True)),
    )
    for name, column in zip("ab", scores.T, strict=True):
        write(name, "".join(f"{pair} {score}\n" for pair, score in zip(pairs, column, strict=True)))


def fused_scores(path="fused"):
    return np.array(list(score_table(path).values()))


@pytest.mark.parametrize(("share", "labelled"), [(0.1, False), (0.001, True)])
def test_without_enough_labels_members_count_equally_whatever_their_scale(share, labelled, spkver, rng):
    scores, labels = two_systems(rng, 2000, share)
    write_members(scores, labels, labelled)
    assert "not calibrated" in spkver("fuse", "trials", "a", "b", "fused").stderr
    first = fused_scores()
    write_members(scores * [1000, 1] + 7, labels, labelled)
    spkver("fuse", "trials", "a", "b", "fused")
    np.testing.assert_allclose(fused_scores(), first, atol=1e-4)


def test_saved_weights_apply_to_a_list_and_no_evidence_stays_so(spkver, rng):
    scores, labels = two_systems(rng, 2000)
    scores[0, 0] = scores[1, 1] = NO_EVIDENCE
    write_members(scores, labels)
    spkver("fuse", "--write-model=fusion.mdl", "--optional=b", "trials", "a", "b", "fused")
    assert list(np.flatnonzero(fused_scores() == NO_EVIDENCE)) == [0]
    write_members(scores, labels, labelled=False)
    spkver("fuse", "--model=fusion.mdl", "trials", "a", "b", "applied")
    weights = np.load("fusion.mdl")["weights"]
    np.testing.assert_allclose(fused_scores("applied")[2:], scores[2:] @ weights[:2] + weights[2], atol=1e-5)
    spkver("fuse", "--model=fusion.mdl", "trials", "b", "a", "applied", fails="fuses a, b, in that order")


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


Z_COHORT, T_COHORT = np.array([0, 2, 4, 9, 1, 3]), np.array([0, 2, 0, 1, 1, 7])


def standard(cohort):
    return (5 - cohort.mean()) / cohort.std()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--z-scores=z"], standard(Z_COHORT)),
        (["--t-scores=t", "--top=99"], standard(T_COHORT)),
        (["--z-scores=z", "--t-scores=t", "--top=5"], sum(standard(np.sort(c)[1:]) for c in (Z_COHORT, T_COHORT)) / 2),
    ],
)
def test_normalisation(options, expected, spkver):
    write("z", "".join(f"m c{n} {score}\n" for n, score in enumerate([*Z_COHORT, NO_EVIDENCE])) + "other c1 99\n")
    write("t", "".join(f"k{n} x {score}\n" for n, score in enumerate(T_COHORT)))
    log = spkver("normalize-scores", *options, write("raw", "m x 5\n"), "out").stderr
    assert score_table("out")["m", "x"] == pytest.approx(expected)
    assert ("the whole cohort is used" in log) == ("--top=99" in options)
    spkver(
        "normalize-scores", "--t-scores", write("two", "a x 0\nb x 2\n"), "raw", "out", fails="at least 5 are needed"
    )


def test_a_scoring_stages_own_normalisation_equals_that_from_lists(spkver, task, rng):
    write_archive("ark:v.ark", ((item, rng.normal(size=9)) for item in Task(task).utt2spk))
    spkver("make-lists", task, "lists")
    for models, trials in (("enroll", "trials"), ("enroll", "z_trials"), ("cohort_enroll", "t_trials")):
        spkver("score-pairs", "ark:v.ark", f"lists/{models}", f"lists/{trials}", trials)
    spkver("normalize-scores", "--z-scores=z_trials", "--t-scores=t_trials", "--top=6", "trials", "listed")
    cohort = ["--z-norm=lists/cohort_items", "--t-norm=lists/cohort_enroll", "--top=6"]
    spkver("score-pairs", *cohort, "ark:v.ark", "lists/enroll", "lists/trials", "direct")
    assert_same_scores("direct", "listed", 1e-3)


def test_cohort_models_are_as_large_as_real_ones():
    speaker_of = {
        f"{speaker}-{take}": str(speaker) for speaker in range(40) for take in range(6 if speaker < 25 else 1)
    }
    models, items = choose_cohort(speaker_of, {}, [["a", "b", "c"]], models=100, items=20)
    assert [len(own) for own in models.values()] == [3] * 25
    assert len({speaker_of[item] for item in items}) == 20
