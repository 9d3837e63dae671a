import numpy as np
import soundfile
from scipy.signal import lfilter

from spkver.corpora.synthetic import LETTERS, Voice
from spkver.features.articulation import CONTEXT, DEGREES, activations, network_inputs
from spkver.features.network import Network
from spkver.features.phones import Phone, frame_labels
from spkver.io.archives import write_archive
from spkver.io.articulatory import SHIPPED_MODEL, read_phone_table
from tests.support import ROOT, read_all, write


def test_a_short_t_between_vowels_is_a_flap_and_gaps_are_unlabelled():
    phones = [
        Phone(0, 0.1, "AH"),
        Phone(0.1, 0.03, "T"),
        Phone(0.13, 0.1, "ER"),
        Phone(0.23, 0.03, "D"),
        Phone(0.4, 0.1, "SIL"),
    ]
    degrees = frame_labels(phones, read_phone_table(ROOT / "conf" / "phones.txt"), 50)[:, 1]
    assert [DEGREES[degrees[frame]] for frame in (5, 11, 24, 45)] == ["vowel", "flap", "closure", "silence"]
    assert degrees[30] == -1


def test_training_learns_to_tell_a_vowel_from_a_fricative(spkver, rng):
    sounds = np.repeat([LETTERS.index(letter) for letter in "asisos" * 20], 20)
    soundfile.write("r.wav", Voice.random(False, rng).speak(sounds, rng) / 8, 8000)
    write("data/wav.scp", "r r.wav\n")
    write("ctm", "".join(f"r 1 {0.2 * index:.1f} 0.2 {['aa1_B', 'S'][index % 2]}\n" for index in range(120)))
    spkver("train-artic", "--hidden=16", "--epochs=40", "data", "ctm", "model")
    places, degrees = spkver("check-artic", "--model=model", "data", "ctm").stdout.split()[1::2]
    assert float(places.rstrip("%,")) > 90
    assert float(degrees.rstrip("%")) > 90


def test_gain_changes_no_input_and_a_filter_only_the_second_networks(rng):
    samples = rng.normal(0, 0.1, 16000).astype(np.float32)
    plain, quiet, dull = (
        network_inputs(sound, np.ones(200, bool))[0] for sound in (samples, samples / 8, lfilter([1, 0.5], 1, samples))
    )
    np.testing.assert_allclose(quiet, plain, atol=1e-3)
    first, second = np.abs(dull - plain).mean(axis=(1, 2))
    assert first < 0.02 < 0.1 < second


def test_wanted_frames_get_the_smoothed_blend_of_both_networks(rng):
    networks = [Network.random([3, 8, 16], [CONTEXT, (0,)], rng) for _ in range(2)]
    inputs, wanted = rng.normal(size=(2, 2500, 3)).astype(np.float32), rng.random(2500) < 0.2
    first, second = (network(own.T).T for network, own in zip(networks, inputs, strict=True))
    blend = np.pad(np.hstack([first[:, :10], (first + 3 * second)[:, 10:] / 4]), ((2, 2), (0, 0)), "edge")
    smoothed = sum(weight * blend[shift : shift + 2500] for shift, weight in enumerate([1, 2, 3, 2, 1])) / 9
    np.testing.assert_allclose(activations(networks, inputs, wanted)[wanted], smoothed[wanted], atol=1e-5)


def test_outside_activations_become_symbols(spkver):
    outputs = np.zeros((2, 16), np.float32)
    outputs[0, [3, 14]] = outputs[1, [9, 15]] = 1
    write_archive("ark:in.ark", [("a", outputs)])
    spkver("extract-artic", "ark:in.ark", "ark:out.ark")
    assert read_all("ark:out.ark")["a"].tolist() == [22, 59]


def test_the_shipped_model_is_small():
    assert SHIPPED_MODEL.stat().st_size < 2_000_000
