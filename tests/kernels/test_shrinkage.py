import numpy as np
import pytest

from spkver.arrays import unit_rows
from spkver.evaluation.metrics import Curve
from spkver.io.models import write_model
from spkver.kernels.projections import train_projection
from spkver.kernels.shrinkage import spanned_dimensions
from spkver.scoring.plda import train_plda
from spkver.system.vector_back_ends import PldaBackEnd

DIM = 60


def voices(rng, speakers, noise):
    numbers = np.repeat(np.arange(speakers), 4)
    rows = rng.normal(size=(speakers, DIM))[numbers] + rng.normal(size=(len(numbers), DIM)) * noise
    return unit_rows(rows).astype(np.float32), numbers


def eers(rng, folder, speakers, noise, smoothing):
    """Of the cosine, WCCN and PLDA."""
    (background, numbers), (rows, owners) = voices(rng, speakers, noise), voices(rng, 150, noise)
    mapped = train_projection(background.copy(), numbers, "wccn", DIM, 0, smoothing=smoothing)(rows, unit_length=True)
    write_model(
        folder / "plda.mdl", "plda", train_plda(background, numbers, smoothing)._asdict(), settings={}, input={}
    )
    plda, pairs = PldaBackEnd(folder / "plda.mdl"), np.triu_indices(len(rows), 1)
    scores = rows @ rows.T, mapped @ mapped.T, plda.scorer(plda.enroll(rows, [1] * len(rows)))(rows)
    return np.array([Curve.from_scores(each[pairs], np.equal.outer(owners, owners)[pairs]).eer() for each in scores])


def test_spanned_dimensions_follow_the_formula(rng):
    variances = 1 / np.arange(1, 2001) ** 0.7
    rows = 5 + rng.normal(size=(1200, 2000)) * np.sqrt(variances)
    assert spanned_dimensions(rows) == pytest.approx(variances.sum() ** 2 / (variances**2).sum(), rel=0.1)


def test_with_few_speakers_wccn_and_plda_stay_near_the_cosine(rng, tmp_path):
    cosine, *unshrunk = eers(rng, tmp_path, 25, 1.2, smoothing=0)
    assert min(unshrunk) > 2 * cosine
    cosine, *shrunk = eers(rng, tmp_path, 25, 1.2, smoothing=None)
    assert max(shrunk) < 1.2 * cosine


def test_with_many_speakers_they_gain_all_that_there_is(tmp_path):
    noise = np.geomspace(0.7, 4, DIM)
    unshrunk, shrunk = (eers(np.random.default_rng(0), tmp_path, 1000, noise, smoothing) for smoothing in (0, None))
    np.testing.assert_allclose(shrunk, unshrunk, rtol=0.05)
    assert max(shrunk[1:]) < 0.6 * shrunk[0]


@pytest.mark.parametrize("spread", [0, 1])
def test_identical_vectors_give_finite_models(rng, spread):
    speakers = np.repeat(np.arange(3), 2)
    rows = (1 + spread * rng.normal(size=(3, 4)))[speakers].astype(np.float32)
    for model in (train_projection(rows.copy(), speakers, "wccn", 4, 0), train_plda(rows.copy(), speakers)):
        assert all(np.isfinite(array).all() for array in model)
