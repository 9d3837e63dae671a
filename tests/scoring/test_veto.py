import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from spkver.arrays import unit_rows
from spkver.evaluation.metrics import Curve
from spkver.system.vector_back_ends import Cosine, Svm
from spkver.system.veto import Veto, neighbour_cosine

DIM = 40


def voices(rng, speakers, each, channel=0):
    """A few directions tell most voices apart, as sex and pitch do."""
    numbers = np.repeat(np.arange(speakers), each)
    means = rng.normal(size=(speakers, DIM)) * np.where(np.arange(DIM) < 3, 4, 1)
    return unit_rows(means[numbers] + rng.normal(0, 0.8, (len(numbers), DIM)) + channel).astype(np.float32), numbers


def test_the_neighbours_are_five_other_speakers(rng):
    rows, speakers = voices(rng, 30, 3)
    order = rng.permutation(90)
    nearest = [
        sorted(max(row @ rows[speakers == other].T) for other in range(30) if other != own)[-5:]
        for row, own in zip(rows, speakers, strict=True)
    ]
    assert neighbour_cosine(rows[order], speakers[order]) == pytest.approx(np.median(np.mean(nearest, axis=1)))


@pytest.mark.parametrize("as_stored", [np.asarray, sparse.csr_array])
def test_scores_follow_the_formula_at_any_length(rng, as_stored):
    (impostors, speakers), (rows, _) = voices(rng, 60, 2), voices(rng, 20, 6)
    own, near = rows[:4], neighbour_cosine(impostors, speakers)
    svm = SVC(C=100, kernel="linear", tol=1e-6).fit(np.vstack([own, impostors]), np.arange(124) < 4)
    cosines = rows @ own.sum(axis=0) / np.linalg.norm(own.sum(axis=0))
    objections = cosines - (near + (1 - near) * (svm.decision_function(rows) + 0.4) / 2)
    assert objections.min() < 0 < objections.max()
    examples = as_stored(np.vstack([3 * own, np.zeros((1, DIM), np.float32)]))
    models = Veto(as_stored(7 * impostors), speakers).enroll(examples, [4, 1])
    scores = Veto().scorer(models)(as_stored(np.vstack([5 * rows, np.zeros((1, DIM), np.float32)])))
    np.testing.assert_allclose(scores[:-1, 0], cosines - 0.8 * 60 / 80 * objections.clip(0), atol=3e-3)
    assert np.isnan(scores[-1]).all() and np.isnan(scores[:, 1]).all()


def test_it_gains_from_a_like_background_and_loses_nothing_by_another(rng):
    rows, speakers = voices(rng, 60, 16)
    enrolled = np.arange(len(rows)) % 16 < 4

    def eer(back_end):
        scores = back_end.scorer(back_end.enroll(rows[enrolled], [4] * 60))(rows[~enrolled])
        return Curve.from_scores(scores.ravel(), np.equal.outer(speakers[~enrolled], np.arange(60)).ravel()).eer()

    unlike = voices(rng, 200, 3, channel=rng.normal(0, 3, DIM))
    assert eer(Veto(*voices(rng, 200, 3))) < 0.8 * eer(Cosine())
    assert eer(Svm(unlike[0])) > 1.1 * eer(Cosine())
    for background in (unlike, voices(rng, 4, 3), voices(rng, 1, 3)):
        assert eer(Veto(*background)) < 1.1 * eer(Cosine())
