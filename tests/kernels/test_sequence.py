import numpy as np
import pytest
from scipy.special import softmax
from sklearn.svm import SVC

from spkver.gmm.selection import select
from spkver.kernels.sequence import Scaling, Transitions, best_transitions, component_moments, follows_previous
from spkver.system.frame_back_ends import LikelihoodRatio, Umpsk
from tests.support import assert_same_scores, literal_log_joint, random_gmm, read_all, write


@pytest.fixture
def items(rng):
    gmm = random_gmm(rng, 8)
    return [select(gmm, rng.normal(3, 1.5, (200, 6)).astype(np.float32), 5) for _ in range(2)]


def posterior_matrix(item):
    matrix = np.zeros((len(item.frames), 8))
    np.put_along_axis(matrix, item.components, item.posteriors, 1)
    return matrix


def test_upsk_is_the_papers_formula(items):
    background, test = map(posterior_matrix, items)
    scaling = Scaling.from_background([component_moments(items[0], 8)], power=1)
    expected = (test.mean(axis=0) - background.mean(axis=0)) / np.sqrt(
        np.diag(background.T @ background) / len(background)
    )
    np.testing.assert_allclose(scaling(component_moments(items[1], 8).mean), expected, atol=1e-6)


def test_the_rooted_kernel_is_the_product_of_rooted_mean_posteriors(items):
    background, test = (posterior_matrix(item).mean(axis=0) for item in items)
    scaling = Scaling.from_background([component_moments(items[0], 8)], power=0.5)
    np.testing.assert_allclose(
        scaling(component_moments(items[1], 8).mean), np.sqrt(test) - np.sqrt(background), atol=1e-6
    )


def test_umpsk_is_an_svm_on_posteriors_scaled_by_the_targets_own_correlation(rng):
    gmm = random_gmm(rng, 5)
    pieces = [select(gmm, rng.normal(3 + 0.6 * (n < 4), 1.5, (80, 6)).astype(np.float32), 5) for n in range(30)]
    own, impostors, tests = pieces[:3], pieces[4:24], [pieces[3], *pieces[24:]]
    scaling = Scaling.from_background([component_moments(piece, 5) for piece in impostors], power=1)
    settings = {"c": 100, "joined": False, "correlation": "target"}
    umpsk = Umpsk(LikelihoodRatio(gmm, 16), scaling, settings, lambda: impostors)
    model = umpsk.enroll(own, [3])
    shifts = model[0, : gmm.means.size].reshape(gmm.means.shape)

    def posteriors(piece):
        return softmax(literal_log_joint(gmm, piece.frames, shifts), axis=1)

    correlation = (np.vstack([posteriors(piece) for piece in impostors]) ** 2).mean(axis=0)
    trained, tested = (
        [posteriors(p).mean(axis=0) / np.sqrt(correlation) for p in ps] for ps in (own + impostors, tests)
    )
    oracle = SVC(C=100, kernel="linear", tol=1e-6).fit(trained, np.arange(23) < 3)
    np.testing.assert_allclose(umpsk.scorer(model)(tests)[:, 0], oracle.decision_function(tested), atol=0.02)


def test_tupsk_is_the_outer_product_of_true_neighbours(items, rng):
    kept = np.zeros(300)
    kept[times := np.sort(rng.choice(300, 200, replace=False))] = 1
    posteriors, follows = posterior_matrix(items[0]), follows_previous(kept)
    products = np.array(
        [np.outer(posteriors[t - 1], posteriors[t]).ravel() for t in range(1, 200) if times[t] == times[t - 1] + 1]
    )
    space = Transitions.most_frequent([best_transitions(items[0], follows, 8)], 8, 10)
    counts = np.bincount(products.argmax(axis=1), minlength=64)
    assert sorted(counts[space.codes]) == sorted(counts)[-10:]
    np.testing.assert_allclose(space.moments(items[0], follows).mean, products.mean(axis=0)[space.codes], atol=1e-6)


@pytest.mark.parametrize("joined", ["--joined=false", "--joined=true"])
def test_score_umpsk_equals_the_three_plain_stages(joined, spkver, acoustic, task):
    frames = ["--selection", f"ark:{acoustic}/top.ark", acoustic / "ubm.mdl", f"ark:{acoustic}/feats.ark"]
    background, (model, item) = ["--background", task / "background"], (task / "split1/enroll").read_text().split()[:2]
    write("enroll", f"{model} {item}\n")
    write(
        "trials",
        "".join(line for line in (task / "split1/trials").read_text().splitlines(True) if line.startswith(f"{model} ")),
    )
    spkver("adapt-gmm", *frames, task / "split1/enroll", "adapted")
    spkver("train-psk", *background, *frames, "psk")
    spkver("score-umpsk", joined, "--enroll=enroll", *background, *frames, "psk", "adapted", "trials", "fused")
    spkver(
        "map-psk",
        joined,
        "--adapted=adapted",
        "--target",
        model,
        "--enroll=enroll",
        *background,
        *frames,
        "psk",
        "ark:v.ark",
    )
    assert sum(key.startswith(f"{item}#piece") for key in read_all("ark:v.ark")) == 8
    spkver("train-svm", *background, "ark:v.ark", "enroll", "svm")
    spkver("score", "svm", "ark:v.ark", "trials", "staged")
    assert_same_scores("fused", "staged", 5e-3)
