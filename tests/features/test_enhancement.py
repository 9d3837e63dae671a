import numpy as np
import pytest
import soxr

from spkver.errors import InputError
from spkver.features import enhancement
from spkver.features.augmentation import Channels
from spkver.features.cepstra import FrontEnd
from tests.support import buzz

SETTINGS = {"frame_length": 25, "low_freq": 20, "high_freq": -100, "use_c0": True}
SOUND = (buzz(6) / 32768).astype(np.float32)
EVERYWHERE = np.ones(600, bool)


@pytest.mark.parametrize("frames", [1, 7, 45])
def test_corrections_are_the_literal_network(frames, rng):
    levels = rng.normal(-2, 2, (frames, enhancement.BANDS)).astype(np.float32)
    arrays = {name: array.astype(float) for name, array in enhancement.shipped_arrays().items()}
    centered = [*(levels - levels.mean(axis=0)), np.zeros(enhancement.BANDS)]
    summary = np.append(levels.mean(axis=0), levels.std(axis=0)) @ arrays["summary"] + arrays["first_bias"]
    hidden = [np.append(*centered[start : start + 2]) @ arrays["first"] + summary for start in range(0, frames, 2)]
    for layer, dilation in enumerate(enhancement.DILATIONS):
        shared = np.mean(hidden, axis=0) @ arrays[f"pooled{layer}"] + arrays[f"bias{layer}"]
        read = [
            sum(
                hidden[other] @ taps
                for other, taps in zip((step - dilation, step, step + dilation), arrays[f"taps{layer}"], strict=True)
                if 0 <= other < len(hidden)
            )
            for step in range(len(hidden))
        ]
        hidden = [own + np.maximum(total + shared, 0) for own, total in zip(hidden, read, strict=True)]
    expected = (hidden @ arrays["last"] + arrays["last_bias"]).reshape(-1, enhancement.BANDS)[:frames]
    np.testing.assert_allclose(enhancement.corrections(levels, enhancement.shipped_arrays()), expected, atol=1e-3)


def test_enhancement_ignores_the_gain_of_each_band(rng):
    powers, gains = rng.lognormal(0, 2, (2300, 70)).astype(np.float32), rng.lognormal(0, 3, 70).astype(np.float32)
    coloured = powers * gains
    enhancement.enhance(powers)
    enhancement.enhance(coloured)
    np.testing.assert_allclose(coloured / gains, powers, rtol=2e-3)


def test_echo_and_noise_move_enhanced_features_less(rng):
    copies = [Channels()(SOUND, 8000, rng) for _ in range(8)]

    def moved(front_end):
        clean, clean_kept = front_end(SOUND, EVERYWHERE)
        shares = []
        for features, kept in (front_end(copy, EVERYWHERE) for copy in copies):
            difference = features[clean_kept[kept > 0] > 0] - clean[kept[clean_kept > 0] > 0]
            shares.append(difference.var(axis=0).sum() / clean.var(axis=0).sum())
        return np.mean(shares)

    assert moved(FrontEnd(**SETTINGS, enhance=True)) < 0.8 * moved(FrontEnd(**SETTINGS))


def test_the_same_band_gives_the_same_features_at_any_rate():
    settings = {**SETTINGS, "high_freq": 3400, "enhance": True}
    narrow, narrow_kept = FrontEnd(**settings)(SOUND, EVERYWHERE)
    wide, wide_kept = FrontEnd(16000, **settings)(soxr.resample(SOUND, 8000, 16000), EVERYWHERE)
    assert np.mean(narrow_kept != wide_kept) < 0.05
    assert (narrow[wide_kept[narrow_kept > 0] > 0] - wide[narrow_kept[wide_kept > 0] > 0]).var() < 0.05 * narrow.var()


def test_at_16_khz_the_upper_band_counts(rng):
    wide, front_end = soxr.resample(SOUND, 8000, 16000), FrontEnd(16000, **SETTINGS, enhance=True)
    wide += rng.normal(0, 1e-4, len(wide)).astype(np.float32)
    times = np.arange(len(wide)) / 16000
    whistle = (0.002 * np.sin(2 * np.pi * 7000 * times) * (times % 1 < 0.5)).astype(np.float32)
    (plain, plain_kept), (changed, kept) = front_end(wide, EVERYWHERE), front_end(wide + whistle, EVERYWHERE)
    assert (plain[kept[plain_kept > 0] > 0] - changed[plain_kept[kept > 0] > 0]).std() > 0.1 * plain.std()


@pytest.mark.parametrize("samples", [SOUND[:0], SOUND[:150], SOUND * 0])
def test_nothing_and_silence_give_no_frames(samples):
    front_end = FrontEnd(**SETTINGS, enhance=True)
    assert front_end(samples)[0].shape == front_end(samples, EVERYWHERE)[0].shape == (0, front_end.dim)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"frame_length": 20}, "frames of 25 ms"),
        ({"sample_rate": 6000}, "at least 8000"),
        ({"num_filters": 70}, "narrower"),
    ],
)
def test_settings_that_the_network_never_heard_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        FrontEnd(**{**SETTINGS, **settings}, enhance=True)
