import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.svm import SVC

from spkver.io import vectors
from spkver.io.archives import write_archive
from spkver.io.models import write_model
from spkver.scoring.evidence import NO_EVIDENCE
from spkver.scoring.libsvm_solver import solve
from spkver.scoring.linear import LinearScorer
from spkver.scoring.plda import train_plda
from spkver.scoring.svm import Background
from spkver.system.vector_back_ends import PldaBackEnd
from tests.support import score_table, write


@pytest.mark.parametrize("as_stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("many_models", [True, False])
@pytest.mark.parametrize("c", [0.05, 100])
def test_working_sets_solve_the_whole_problem(as_stored, many_models, c, rng):
    rows = (rng.normal(size=(760, 300)) * (rng.random((760, 300)) < 1 / np.sqrt(np.arange(1, 301)) ** 1.3)).astype(
        np.float32
    )
    rows[700:, 1:4] += 1
    background, targets, tests = rows[:700], [rows[700:708], rows[708:711]], rows[650:]
    usable = [np.ones(700, bool), np.arange(700) % 3 > 0]
    models = Background(as_stored(background), many_models).train([as_stored(own) for own in targets], c, usable)
    for own, kept, scores in zip(targets, usable, LinearScorer(models)(as_stored(tests)).T, strict=True):
        examples = np.vstack([own, background[kept]])
        oracle = SVC(C=c, kernel="linear", tol=1e-6).fit(examples, np.arange(len(examples)) < len(own))
        np.testing.assert_allclose(scores, oracle.decision_function(tests), atol=0.02)


@pytest.mark.parametrize("is_target", [[True, False, False], [False, False, True]])
def test_the_target_scores_higher_in_any_order(is_target):
    points = np.array([[1.0], [2.0], [3.0]])
    coefficients, bias = solve(points @ points.T, np.array(is_target), 100)
    assert ((points @ points.T @ coefficients + bias > 0) == is_target).all()


def test_plda_learns_the_covariances_and_scores_by_the_joint_density(rng, tmp_path):
    speakers, mixing = np.repeat(np.arange(1500), 3), rng.normal(size=(2, 2))
    rows = 4 + (rng.normal(size=(1500, 2)) * [2, 0.5])[speakers] + rng.normal(size=(4500, 2)) @ mixing
    plda = train_plda(rows.copy(), speakers, smoothing=0)
    back = np.linalg.inv(plda.transform)
    within, between = back.T @ back, back.T @ np.diag(plda.between) @ back
    np.testing.assert_allclose(within, mixing.T @ mixing, atol=0.05)
    np.testing.assert_allclose(between, np.diag([4, 0.25]), atol=0.25)

    def one_speaker(vectors):
        count = len(vectors)
        covariance = np.kron(np.eye(count), within) + np.kron(np.ones((count, count)), between)
        return stats.multivariate_normal.logpdf((vectors - plda.mean).ravel(), cov=covariance)

    expected = [
        one_speaker(np.vstack([rows[:2], test])) - one_speaker(rows[:2]) - one_speaker(test[None]) for test in rows[2:6]
    ]
    write_model(tmp_path / "plda.mdl", "plda", plda._asdict(), settings={}, input={})
    back_end = PldaBackEnd(tmp_path / "plda.mdl")
    np.testing.assert_allclose(back_end.scorer(back_end.enroll(rows[:2], [2]))(rows[2:6])[:, 0], expected, rtol=1e-4)


def test_cosine_scores_keep_the_order_of_the_trials(spkver):
    write_archive(
        "ark:v.ark",
        {"a": np.array([2.0, 0]), "b": np.array([0, 5.0]), "c": np.array([3.0, 3]), "z": np.zeros(2)}.items(),
    )
    write("enroll", "two a b\none a\n")
    spkver("score-pairs", "ark:v.ark", "enroll", write("trials", "two c\none z\none c\n"), "scores")
    assert list(score_table("scores").items()) == [
        (("two", "c"), 1),
        (("one", "z"), NO_EVIDENCE),
        (("one", "c"), pytest.approx(0.5**0.5)),
    ]
    spkver(
        "score-pairs",
        "ark:v.ark",
        "enroll",
        write("trials", "one gone\n"),
        "scores",
        fails="v.ark: lacks 1 item(s) of trials",
    )


def test_too_large_a_background_is_thinned_evenly(spkver, rng, monkeypatch):
    monkeypatch.setattr(vectors, "TRAINING_BYTES", 4 * 5 * 10)
    write_archive("ark:v.ark", ((f"i{number:02d}", rng.normal(size=5)) for number in range(41)))
    background = write("background", "".join(f"i{number:02d}\n" for number in range(40)))
    log = spkver("train-svm", "--background", background, "ark:v.ark", write("enroll", "m i40\n"), "svm").stderr
    assert "against 10 background vectors" in log
    assert vectors.VectorArchive("ark:v.ark").spread(list(range(40))) == list(range(0, 40, 4))
