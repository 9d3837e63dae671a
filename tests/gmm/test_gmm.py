from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture

from spkver.gmm.adaptation import mean_shifts, supervector
from spkver.gmm.em import accumulate, maximize
from spkver.gmm.model import Gmm
from spkver.gmm.selection import select
from spkver.gmm.targets import Targets
from spkver.io.archives import write_archive
from spkver.io.ubm import Ubm
from tests.support import literal_log_joint, needs_kaldi, random_gmm, read_all, run, write


@pytest.fixture
def gmm(rng):
    return random_gmm(rng)


@pytest.fixture
def frames(rng):
    return rng.normal(3, 1.5, (9000, 6)).astype(np.float32)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("offset", [0, 1000])
def test_an_em_step_is_scikit_learns(offset, gmm, frames):
    gmm, frames = Gmm(gmm.weights, gmm.means + offset, gmm.variances), frames + offset
    start = {"weights_init": gmm.weights, "means_init": gmm.means, "precisions_init": 1 / gmm.variances}
    oracle = GaussianMixture(
        gmm.size, covariance_type="diag", max_iter=1, reg_covar=0, init_params="random", **start
    ).fit(frames.astype(float))
    statistics = accumulate(gmm, [frames[:100]]) + accumulate(gmm, [frames[100:]])
    ours, replaced = maximize(gmm, statistics, 0, 1e-9)
    assert replaced == 0
    assert statistics.per_frame == pytest.approx(oracle.lower_bound_, abs=1e-4)
    np.testing.assert_allclose(ours.weights, oracle.weights_, rtol=1e-3)
    np.testing.assert_allclose(ours.means, oracle.means_, atol=1e-3)
    np.testing.assert_allclose(ours.variances, oracle.covariances_, atol=1e-3)


def test_a_dead_component_is_replaced(gmm, frames):
    gmm.means[0] = 60
    revived, replaced = maximize(gmm, accumulate(gmm, [frames]), 0.01, 1)
    assert (replaced, revived.size) == (1, gmm.size)
    assert revived.means.max() < 10
    assert revived.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(("size", "top"), [(3, 5), (70, 5), (300, 20)])
def test_selection_is_a_full_sort(size, top, rng, frames):
    gmm = random_gmm(rng, size)
    joint, ours = literal_log_joint(gmm, frames[:2000]), select(gmm, frames[:2000], top)
    best = -np.sort(-joint)[:, :top]
    np.testing.assert_allclose(np.take_along_axis(joint, ours.components, 1), best, atol=1e-4)
    np.testing.assert_allclose(ours.posteriors, softmax(best, axis=1), atol=1e-4)


def test_map_and_supervectors_follow_the_formulas(gmm, frames):
    posteriors = softmax(literal_log_joint(gmm, frames[:300]), axis=1)
    counts = posteriors.sum(axis=0)[:, None]
    adapted = counts / (counts + 16) * (posteriors.T @ frames[:300] / counts) + 16 / (counts + 16) * gmm.means
    item = select(gmm, frames[:300], gmm.size)
    np.testing.assert_allclose(gmm.means + mean_shifts(gmm, [item], 16), adapted, atol=1e-4)
    divergence_bound = gmm.weights @ ((adapted - gmm.means) ** 2 / gmm.variances).sum(axis=1)
    assert (supervector(gmm, item, 16) ** 2).sum() == pytest.approx(divergence_bound, rel=1e-3)


def test_targets_follow_the_formulas(gmm, frames, rng):
    shifts, item = rng.normal(0, 0.4, (3, *gmm.means.shape)), select(gmm, frames, 5)
    targets, rows = Targets(gmm, shifts, 3), np.arange(len(frames))[:, None]
    under_ubm = literal_log_joint(gmm, frames)[rows, item.components]
    for index, shift in enumerate(shifts):
        own = literal_log_joint(gmm, frames, shift)[rows, item.components]
        ratio = (logsumexp(own, axis=1) - logsumexp(under_ubm, axis=1)).mean()
        assert targets.log_likelihood_ratios(item, np.array([index]))[0] == pytest.approx(ratio, abs=1e-5)
        alone = np.bincount(item.components.ravel(), softmax(own, axis=1).ravel(), gmm.size)
        np.testing.assert_allclose(targets.mean_posteriors(item)[index], alone / len(frames), atol=1e-6)
        places = np.hstack([item.components, item.components + gmm.size]).ravel()
        joined = np.bincount(places, softmax(np.hstack([own, under_ubm]), axis=1).ravel(), 2 * gmm.size)
        np.testing.assert_allclose(targets.mean_posteriors(item, joined=True)[index], joined / len(frames), atol=1e-6)


@pytest.mark.parametrize("length", [0, 7, 2500])
def test_groups_of_targets_follow_the_formulas(length, gmm, frames, rng):
    frames, which = frames[:length], rng.permutation(np.r_[0:12, 32:40])
    shifts, item = rng.normal(0, 0.4, (40, *gmm.means.shape)), select(gmm, frames, 5)
    targets, rows = Targets(gmm, shifts, 40), np.arange(length)[:, None]
    under_ubm = literal_log_joint(gmm, frames)[rows, item.components]
    own = np.array([literal_log_joint(gmm, frames, shifts[target])[rows, item.components] for target in which])
    ratios = (np.logaddexp.reduce(own, axis=2) - np.logaddexp.reduce(under_ubm, axis=1)).sum(axis=1) / max(length, 1)
    np.testing.assert_allclose(targets.log_likelihood_ratios(item, which), ratios, atol=1e-5)
    both = np.concatenate([own, np.broadcast_to(under_ubm, own.shape)], axis=2)
    for joined, joint in ((False, own), (True, both)):
        places = np.hstack([item.components, item.components + gmm.size][: 1 + joined]).ravel()
        posteriors = np.exp(joint - np.logaddexp.reduce(joint, axis=2, keepdims=True))
        sums = [
            [np.bincount(places, g.ravel() ** power, gmm.size * (1 + joined)) for g in posteriors] for power in (1, 2)
        ]
        moments = np.array(sums) / max(length, 1)
        np.testing.assert_allclose(targets.posterior_moments(item, which, joined), moments, atol=2e-6)
        np.testing.assert_allclose(targets.mean_posteriors(item, which, joined), moments[0], atol=2e-6)


def test_frames_that_overflow_select_real_components(gmm):
    with np.errstate(all="ignore"):
        components = select(gmm, np.full((3, 6), 1e30, np.float32), 5).components
    assert ((components >= 0) & (components < gmm.size)).all()


def test_training_finds_clusters_and_gives_the_same_bytes_on_any_threads(spkver, rng, monkeypatch):
    centers = rng.normal(0, 12, (6, 3))
    write_archive(
        "ark:f.ark",
        [(f"i{n}", (center + rng.normal(size=(4000, 3))).astype(np.float32)) for n, center in enumerate(centers)],
    )
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        spkver("train-ubm", "--components=12", "--sample-frames=9000", "ark:f.ark", threads)
    assert Path("1").read_bytes() == Path("2").read_bytes()
    assert np.linalg.norm(Ubm(Path("1")).gmm.means[:, None] - centers, axis=2).min(axis=0).max() < 1.5


def test_statistics_in_parts_give_the_same_model(spkver, acoustic):
    feats = f"ark:{acoustic}/feats.ark"
    for name, passes in (("start", 0), ("whole", 1)):
        spkver("train-ubm", "--components=8", f"--passes={passes}", feats, name)
    for part in "123":
        spkver("acc-ubm", f"--part={part}/3", "start", feats, part)
    spkver("update-ubm", "start", *"123", "summed")
    np.testing.assert_allclose(Ubm(Path("summed")).gmm.means, Ubm(Path("whole")).gmm.means, atol=1e-9)
    spkver("update-ubm", "whole", "1", "wrong", fails="1 is for ubm=")


def test_too_few_frames_and_a_constant_dimension(spkver):
    write("f.ark", "a [\n" + "".join(f"{n} 7\n" for n in range(50)) + "]\n")
    spkver("train-ubm", "ark:f.ark", "ubm", fails="50 frames are too few for 1024 Gaussians; lower --components")
    assert "dimension 1 is constant" in spkver("train-ubm", "--components=4", "ark:f.ark", "ubm").stderr
    assert (Ubm(Path("ubm")).gmm.variances >= 1e-6).all()


@needs_kaldi
@pytest.mark.parametrize("binary", ["true", "false"])
def test_kaldi_agrees_on_a_converted_ubm(binary, spkver, acoustic):
    gmm = Ubm(acoustic / "ubm.mdl").gmm
    spkver("convert-ubm", "--to-kaldi", acoustic / "ubm.mdl", "ours.dubm")
    run("gmm-global-get-frame-likes", "--average", "ours.dubm", f"ark:{acoustic}/feats.ark", "ark,t:likes")
    features = read_all(f"ark:{acoustic}/feats.ark")
    for key, likelihood in map(str.split, Path("likes").read_text().splitlines()[:20]):
        assert accumulate(gmm, [features[key]]).per_frame == pytest.approx(float(likelihood), abs=1e-3)
    run("gmm-global-copy", f"--binary={binary}", "ours.dubm", "theirs.dubm")
    spkver("convert-ubm", "--from-kaldi", "theirs.dubm", "back.mdl")
    np.testing.assert_allclose(Ubm(Path("back.mdl")).gmm.means, gmm.means, rtol=1e-4, atol=1e-5)
