import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import scipy.fft
from scipy import stats

from spkver.features.cepstra import FrontEnd, deltas
from spkver.features.speech import own_turns
from tests.support import buzz


@pytest.fixture
def sound(rng):
    return ((buzz(2) + rng.normal(0, 20, 16000)) / 32768).astype(np.float32)


@pytest.mark.parametrize(
    "front_end",
    [FrontEnd(), FrontEnd(frame_length=12.125), FrontEnd(frame_length=25, low_freq=20, high_freq=3900, use_c0=True)],
)
def test_cepstra_are_kaldis(front_end, sound):
    options = kaldi.MfccOptions()
    frame, mel = options.frame_opts, options.mel_opts
    frame.samp_freq, frame.frame_length_ms, frame.dither, frame.window_type = 8000, front_end.frame_length, 0, "hamming"
    mel.num_bins, mel.low_freq, mel.high_freq = 24, front_end.low_freq, front_end.high_freq
    options.num_ceps, options.use_energy = 17, False
    oracle = kaldi.OnlineMfcc(options)
    oracle.accept_waveform(8000, (sound * 32768).tolist())
    expected = np.array([oracle.get_frame(index) for index in range(oracle.num_frames_ready)])
    np.testing.assert_allclose(
        front_end.cepstra(front_end.frames(sound)), expected[:, 1 - front_end.use_c0 :], atol=2e-3
    )


def test_deltas_are_regression_slopes(rng):
    values = rng.normal(size=(9, 2))
    padded = np.pad(values, ((2, 2), (0, 0)), "edge")
    np.testing.assert_allclose(deltas(values), [np.polyfit(np.arange(5), padded[t : t + 5], 1)[0] for t in range(9)])


def test_the_default_is_32_mean_free_dimensions_whatever_the_gain(sound):
    (features, kept), (quieter, _) = FrontEnd()(sound), FrontEnd()(sound / 8)
    assert features.shape == (kept.sum(), 32)
    assert 0.6 < kept.mean() < 1
    np.testing.assert_allclose(features.mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(quieter, features, atol=1e-3)


def test_warping_gives_normal_ranks(sound):
    plain, warped = FrontEnd()(sound)[0], FrontEnd(normalize="warp")(sound)[0]
    np.testing.assert_allclose(warped, stats.norm.ppf((stats.rankdata(plain, axis=0) - 0.5) / len(plain)), atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "edges"),
    [
        ({}, (300, 3400)),
        ({"sample_rate": 16000}, (20, 7600)),
        ({"sample_rate": 16000, "low_freq": 300}, (300, 7600)),
        ({"sample_rate": 16000, "high_freq": -200}, (20, 7800)),
        ({"low_freq": 0, "high_freq": 0}, (0, 4000)),
    ],
)
def test_the_band_follows_the_rate_unless_it_is_set(settings, edges):
    front_end = FrontEnd(**settings)
    assert (front_end.low_freq, front_end.high_freq) == edges


def test_an_echo_is_not_a_turn():
    speech, quiet = buzz(2) / 32768, np.zeros(16000)
    near, far = np.concatenate([speech, quiet]), np.concatenate([quiet, speech])
    turns = own_turns(near + 0.2 * np.roll(far, 200), far + 0.2 * np.roll(near, 200), 8000)
    assert turns[0] < 0.1
    assert 1.5 < turns[-1] < 2.15


def test_the_power_law_is_its_formula_and_tends_to_the_logarithm(sound):
    front_end = FrontEnd(power_law=0.2, delta_order=0, normalize="none")
    features, kept = front_end(sound)
    energies = np.exp(front_end.log_energies(front_end.frames(sound))[kept > 0].astype(float))
    cepstra = scipy.fft.dct(((energies / energies.mean(axis=0)) ** 0.2 - 1) / 0.2, norm="ortho")[:, 1:17]
    np.testing.assert_allclose(features, cepstra * (1 + 11 * np.sin(np.pi * np.arange(1, 17) / 22)), atol=2e-3)
    np.testing.assert_allclose(FrontEnd(power_law=1e-3)(sound)[0], FrontEnd()(sound)[0], atol=1)
