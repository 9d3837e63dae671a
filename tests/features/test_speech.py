import numpy as np
import pytest
import soundfile

from spkver.features.articulation import articulatory_symbols
from spkver.features.cepstra import FrontEnd
from spkver.features.prosody import ProsodyFrontEnd
from spkver.features.speech import detect_speech, signal_to_noise
from spkver.io.archives import write_archive
from spkver.io.articulatory import read_networks
from tests.support import buzz, read_all, write

RATE = 8000
TIMES = np.arange(6 * RATE) / RATE
SPEECH = (buzz(6) / 32768).astype(np.float32)
HISS = np.random.default_rng(1).standard_normal(len(TIMES))


def sines(*frequencies):
    return sum(np.sin(2 * np.pi * hertz * TIMES) for hertz in frequencies) / len(frequencies)


def stepped(values, seconds):
    return np.resize(np.repeat(values, round(seconds * RATE)), len(TIMES))


NOT_SPEECH = {
    "silence": 0 * TIMES,
    "offset": 0 * TIMES + 1,
    "hiss": HISS,
    "rumble": np.convolve(HISS, np.ones(40), "same") / 10,
    "hum": sines(50, 100, 150, 250, 350) + 0.01 * HISS,
    "ringing": sines(440, 480) * (TIMES % 3 < 1) + 0.001 * HISS,
    "busy": sines(480, 620) * (TIMES % 0.5 < 0.25),
    "dialling": sines(stepped([697, 852, 770], 0.2), stepped([1209, 1477], 0.2)) * (TIMES % 0.2 < 0.1),
    "clicks": HISS * np.exp(-(TIMES % 0.37) / 0.003) + 0.001 * HISS,
    "tune": sines(*(n * stepped([220, 262, 330, 294], 0.4) for n in range(1, 6))) * np.exp(-(TIMES % 0.4) / 0.3),
}


def extracted(samples):
    networks, _ = read_networks(None)
    return FrontEnd()(samples)[0], ProsodyFrontEnd()(samples), articulatory_symbols(networks, samples)


@pytest.mark.parametrize("kind", NOT_SPEECH)
def test_other_sounds_are_not_speech(kind):
    assert not detect_speech(0.2 * NOT_SPEECH[kind], RATE).any()


@pytest.mark.parametrize("samples", [0.1 * HISS, SPEECH[:0], SPEECH[:100], SPEECH[:2000]], ids=len)
def test_too_little_speech_is_empty_in_every_extractor(samples):
    assert [len(result) for result in extracted(samples.astype(np.float32))] == [0, 0, 0]


@pytest.mark.parametrize("gain", [1e-3, 0.1, 32768])
def test_the_gain_makes_no_difference(gain):
    speech = detect_speech(SPEECH, RATE)
    assert speech.mean() > 0.9
    np.testing.assert_array_equal(detect_speech(gain * SPEECH, RATE), speech)


@pytest.mark.parametrize("rate", [6000, 11025, 16000, 22051, 48000])
def test_every_rate_gives_the_same_decisions(rate):
    expected = detect_speech(np.append(SPEECH, np.zeros(RATE)), RATE)
    assert (detect_speech(np.append(buzz(6, rate), np.zeros(rate)) / 32768, rate) == expected).mean() > 0.97


def test_any_length_gives_one_decision_for_each_10_ms(rng):
    for size in rng.integers(0, 6000, 40):
        assert len(detect_speech(SPEECH[:size], RATE)) == size // 80


def test_the_share_of_speech_makes_no_difference(rng):
    waiting = rng.normal(0, SPEECH.std() / 30, 120 * RATE).astype(np.float32)
    waiting[50 * RATE : 56 * RATE] += SPEECH
    kept, alone = FrontEnd()(waiting)[1], FrontEnd()(waiting[50 * RATE : 56 * RATE])[1]
    assert kept.sum() == pytest.approx(alone.sum(), rel=0.03)
    assert kept[4990:5610].sum() == kept.sum()


@pytest.mark.parametrize("over_db", [15, 26, 40])
def test_a_loud_beep_is_left_out_and_takes_no_speech_with_it(over_db):
    beep = sines(1000)[:RATE] * SPEECH.std() * 10 ** (over_db / 20)
    kept = FrontEnd()(np.append(beep, SPEECH).astype(np.float32))[1]
    assert not kept[:99].any()
    assert kept.sum() == pytest.approx(FrontEnd()(SPEECH)[1].sum(), rel=0.05)


def test_a_click_leaves_the_prosody_of_quiet_speech():
    quiet = np.append(SPEECH / 100, np.zeros(RATE, np.float32))
    plain = ProsodyFrontEnd()(quiet)
    for second in (3.0, 6.5):
        bumped = quiet.copy()
        bumped[int(second * RATE) :][:3] = 0.95
        assert len(ProsodyFrontEnd()(bumped)) == pytest.approx(len(plain), rel=0.06)
    assert len(plain) > 30


@pytest.mark.parametrize("snr_db", [10, 20])
def test_the_signal_to_noise_ratio_is_near_the_true_one(snr_db):
    noisy = np.append(SPEECH[: 4 * RATE], np.zeros(2 * RATE)) + HISS * SPEECH.std() * 10 ** (-snr_db / 20)
    assert signal_to_noise(noisy, RATE, detect_speech(noisy, RATE)) == pytest.approx(snr_db, abs=2.5)


@pytest.fixture
def data(spkver):
    soundfile.write("talk.wav", SPEECH, RATE)
    soundfile.write("hiss.wav", HISS / 10, RATE)
    write("data/wav.scp", "hiss hiss.wav\ntalk talk.wav\n")


@pytest.mark.parametrize("stage", ["extract-mfcc", "extract-prosody", "extract-artic"])
def test_stored_speech_gives_what_detecting_anew_does(spkver, data, stage):
    spkver("detect-speech", "data", "ark:speech.ark")
    spkver(stage, "data", "ark:anew.ark")
    spkver(stage, "--speech", "ark:speech.ark", "data", "ark:stored.ark")
    anew, stored = read_all("ark:anew.ark"), read_all("ark:stored.ark")
    assert len(anew["hiss"]) == len(stored["hiss"]) == 0
    np.testing.assert_array_equal(stored["talk"], anew["talk"])
    write_archive("ark:own.ark", [("hiss", np.ones(598, np.float32)), ("talk", np.zeros(600, np.float32))])
    spkver(stage, "--speech", "ark:own.ark", "data", "ark:stored.ark")
    assert len(read_all("ark:stored.ark")["talk"]) == 0


def test_the_quality_file_gives_each_items_seconds_of_speech(spkver, data):
    spkver("detect-speech", "--quality", "quality", "data", "ark:speech.ark")
    hiss, talk = np.loadtxt("quality", usecols=(1, 2))
    assert hiss.tolist() == [0, 0]
    assert talk[0] == read_all("ark:speech.ark")["talk"].sum() / 100


@pytest.mark.parametrize(
    ("marks", "message"), [(np.ones(300), "has 300 steps of 10 ms"), (np.full(600, 0.5), "a vector of 0 and 1")]
)
def test_speech_that_does_not_fit_the_audio_is_refused(spkver, data, marks, message):
    write_archive("ark:speech.ark", [("hiss", marks.astype(np.float32))])
    spkver("extract-mfcc", "--speech", "ark:speech.ark", "data", "ark:out.ark", fails=message)
