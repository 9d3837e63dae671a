import os
from itertools import combinations, pairwise

import numpy as np
import parselmouth
import pytest
import soundfile

from spkver.features.prosody import COLUMNS, ProsodyFrontEnd, fit_segments, line_starts
from spkver.features.quantizer import UNVOICED_LEVELS, VOICED_LEVELS, Quantizer
from tests.support import buzz


def test_contours_are_praats_on_the_whole_sound(corpus):
    samples = soundfile.read(corpus / "wav" / "voice01-1.wav")[0][:-37]
    sound, ours = parselmouth.Sound(samples, 8000), ProsodyFrontEnd().contours(samples)
    pitch, intensity = sound.to_pitch(), sound.to_intensity()
    np.testing.assert_allclose(ours.times, pitch.xs(), atol=1e-6)
    theirs = pitch.selected_array["frequency"]
    assert np.isclose(ours.f0, theirs * (theirs < 600), rtol=0.02).mean() > 0.98
    assert np.median(np.abs(ours.intensity - np.interp(ours.times, intensity.xs(), intensity.values[0]))) < 0.5


def test_no_pitch_lies_above_the_ceiling():
    whistle = 0.2 * np.sin(2 * np.pi * 2900 * np.arange(4000) / 8000)
    f0 = ProsodyFrontEnd().contours(np.append(buzz(2) / 32768, whistle), np.ones(250, bool)).f0
    assert 140 < f0.max() < 600


def test_sound_outside_the_speech_is_unvoiced():
    contours = ProsodyFrontEnd().contours(buzz(3) / 32768, np.arange(300) < 150)
    assert 1.2 < contours.times[contours.f0 > 0].max() < 1.52


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has CPU affinity")
def test_praat_runs_on_the_allocated_cores(monkeypatch):
    seen, before, to_pitch_ac = [], os.sched_getaffinity(0), parselmouth.Sound.to_pitch_ac

    def watched(*arguments, **options):
        seen.append(len(os.sched_getaffinity(0)))
        return to_pitch_ac(*arguments, **options)

    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.setattr(parselmouth.Sound, "to_pitch_ac", watched)
    ProsodyFrontEnd()(buzz(2) / 32768)
    assert (seen, os.sched_getaffinity(0)) == ([1], before)


def test_digital_silence_makes_no_huge_slope():
    samples = np.concatenate([buzz(1), np.zeros(8000), -buzz(1)]) / 32768
    assert ProsodyFrontEnd().contours(samples).intensity.min() == 0


def test_lines_are_the_best_of_all_cuts(rng):
    def cost(values, bounds):
        errors = (np.polyfit(np.arange(b - a), values[a:b], 1, full=True)[1].sum() for a, b in pairwise(bounds))
        return sum(errors) + 0.5 * (len(bounds) - 1)

    for _ in range(5):
        values = rng.normal(size=14).cumsum()
        cuts = ([0, *inner, 14] for count in range(4) for inner in combinations(range(3, 12), count))
        best = min(cost(values, bounds) for bounds in cuts if min(np.diff(bounds)) >= 3)
        assert np.isclose(cost(values, [*line_starts(values, 0.5), 14]), best)


def test_segments_recover_known_slopes():
    times = np.arange(60) * 0.01
    f0 = 100 * 2 ** (np.concatenate([20 * times[:20], np.zeros(15), 9 - 8 * times[:25]]) / 12)
    f0[20:35] = 0
    found = dict(zip(COLUMNS, fit_segments(times, f0, 60 + 30 * times, 0.01, 1.0).T, strict=True))
    np.testing.assert_allclose(found["duration"], [0.2, 0.15, 0.25])
    np.testing.assert_allclose(found["voiced"], [1, 0, 1])
    np.testing.assert_allclose(found["f0_slope"], [20, 0, -8], atol=1e-4)
    np.testing.assert_allclose(found["intensity_slope"], 30, atol=1e-3)


def test_the_ten_symbols_are_equally_common_in_their_kind(rng):
    segments = rng.normal(size=(16000, len(COLUMNS)))
    shares = np.bincount(Quantizer.learn(segments, VOICED_LEVELS, UNVOICED_LEVELS)(segments)) / len(segments)
    np.testing.assert_allclose(shares, [1 / 16] * 8 + [1 / 4] * 2, atol=0.01)
