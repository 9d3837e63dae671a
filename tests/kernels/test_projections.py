import numpy as np
import pytest
import scipy.linalg
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from spkver.kernels import principal
from spkver.kernels.ivector import RIDGE, Extractor, initial_extractor
from spkver.kernels.projections import train_projection

SPEAKERS = np.repeat(np.arange(15), 10)


@pytest.fixture
def rows(rng):
    return (rng.normal(size=(15, 8))[SPEAKERS] + rng.normal(size=(150, 8)) @ rng.normal(size=(8, 8))).astype(np.float32)


def within_scatter(rows):
    deviations = rows - rows.reshape(15, 10, -1).mean(axis=1)[SPEAKERS]
    return deviations.T @ deviations


def test_nap_removes_the_leading_nuisance_directions(rows):
    nuisance = np.linalg.eigh(within_scatter(rows))[1][:, -3:]
    expected = (rows - rows.mean(axis=0)) @ (np.eye(8) - nuisance @ nuisance.T)
    np.testing.assert_allclose(train_projection(rows.copy(), SPEAKERS, "nap", 3, 0)(rows), expected, atol=1e-4)


def test_wccn_makes_the_within_speaker_covariance_a_sphere(rows):
    scatter = within_scatter(train_projection(rows.copy(), SPEAKERS, "wccn", 600, 0, smoothing=0)(rows))
    np.testing.assert_allclose(scatter / scatter[0, 0], np.eye(8), atol=1e-3)


def test_smoothed_wccn_inverts_the_shrunk_covariance(rows):
    scatter, centered = within_scatter(rows), rows - rows.mean(axis=0)
    expected = centered @ np.linalg.inv(0.6 * scatter + 0.4 * np.trace(scatter) / 8 * np.eye(8)) @ centered.T
    mapped = train_projection(rows.copy(), SPEAKERS, "wccn", 600, 0, smoothing=0.4)(rows)
    np.testing.assert_allclose(mapped @ mapped.T / np.sum(mapped**2), expected / np.trace(expected), atol=1e-5)


def test_lda_is_scikit_learns(rows):
    ours = train_projection(rows.copy(), SPEAKERS, "lda", 600, 3, smoothing=0)(rows)
    theirs = LinearDiscriminantAnalysis(n_components=3).fit_transform(rows.astype(float), SPEAKERS)
    np.testing.assert_allclose(np.abs(np.corrcoef(ours.T, theirs.T)[:3, 3:]), np.eye(3), atol=1e-3)


def test_power_iterations_find_the_leading_directions(rng, monkeypatch):
    rows = (rng.normal(size=(300, 200)) / np.arange(1, 201)).astype(np.float32)
    _, singular, right = np.linalg.svd(rows)
    monkeypatch.setattr(principal, "LARGEST_EXACT_DIM", 10)
    energies, directions = principal.principal_directions(rows, 8)
    np.testing.assert_allclose(energies, singular[:8] ** 2, rtol=1e-3)
    assert scipy.linalg.subspace_angles(directions, right[:8].T).max() < 0.01


def test_ivectors_and_their_em_step_follow_the_formulas(rng):
    counts, loadings = rng.uniform(1, 20, (300, 5)).astype(np.float32), rng.normal(size=(5, 3, 4))
    sums, flat = rng.normal(0, 6, (300, 15)).astype(np.float32), loadings.reshape(15, 4)
    covariances = np.array([np.linalg.inv(np.eye(4) + flat.T @ np.diag(np.repeat(n, 3)) @ flat) for n in counts])
    means = np.einsum("ijk,ik->ij", covariances, sums @ flat)
    np.testing.assert_allclose(Extractor(loadings).extract(counts, sums), means, atol=1e-4)
    moments = covariances + means[:, :, None] * means[:, None]
    weighted = np.einsum("ic,ijk->cjk", counts, moments) + RIDGE * np.eye(4)
    expected = (sums.T @ means).reshape(5, 3, 4) @ np.linalg.inv(weighted) @ np.linalg.cholesky(moments.mean(axis=0))
    np.testing.assert_allclose(Extractor(loadings).updated(counts, sums).loadings, expected, atol=1e-4)


def test_training_recovers_the_true_subspace(rng):
    counts, truth = rng.uniform(20, 40, (400, 5)).astype(np.float32), rng.normal(size=(15, 2))
    each = np.repeat(counts, 3, axis=1)
    sums = (each * (rng.normal(size=(400, 2)) @ truth.T) + np.sqrt(each) * rng.normal(size=each.shape)).astype(
        np.float32
    )
    found = initial_extractor(counts, sums, 2, 1, 0).updated(counts, sums).loadings.reshape(15, 2)
    assert scipy.linalg.subspace_angles(found, truth).max() < 0.03
