import numpy as np
import soundfile
from scipy.signal import lfilter

from spkver.corpora.synthetic import LETTERS, Voice
from spkver.features.articulation import (
    DEGREES,
    Articulators,
    activations,
    articulatory_symbols,
    log_priors,
    network_inputs,
    new_network,
    speech_energies,
)
from spkver.features.phones import Phone, frame_labels
from spkver.io.archives import write_archive
from spkver.io.articulatory import SHIPPED_MODEL, read_networks, read_phone_table, write_networks
from spkver.io.models import write_model
from tests.support import ROOT, buzz, read_all, write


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


def test_neither_gain_nor_a_smooth_filter_changes_the_inputs(rng):
    samples = rng.normal(0, 0.1, 16000).astype(np.float32)
    sounds = samples, samples / 8, lfilter([1, 0.5], 1, samples)
    plain, quiet, dull = (network_inputs(*speech_energies(sound, np.ones(200, bool))) for sound in sounds)
    np.testing.assert_allclose(quiet, plain, atol=1e-3)
    assert np.abs(dull - plain).mean() < 0.02


def test_the_shipped_networks_hardly_hear_the_microphone():
    model, samples = read_networks(None)[0], buzz(4) / 32768
    plain, dull = (articulatory_symbols(model, sound) for sound in (samples, lfilter([1, 0.5], 1, samples)))
    assert len(set(plain)) > 8
    assert (plain == dull).mean() > 0.85


def test_a_symbol_is_the_likeliest_place_of_one_network_and_degree_of_the_other(rng, tmp_path):
    labels = np.column_stack([rng.binomial(9, 0.5, 9000), rng.binomial(5, 0.5, 9000)])
    write_networks(tmp_path / "model", Articulators([new_network([8], rng) for _ in range(2)], log_priors(labels)), {})
    model, samples = read_networks(tmp_path / "model")[0], buzz(3) / 32768 + rng.normal(0, 1e-3, 24000)
    places, degrees = (np.exp(network(network_inputs(*speech_energies(samples)).T).T) for network in model.networks)
    place = (places[:, :10] / np.bincount(labels[:, 0])).argmax(axis=1)
    degree = (degrees[:, 10:] / np.bincount(labels[:, 1])).argmax(axis=1)
    np.testing.assert_array_equal(articulatory_symbols(model, samples), 6 * place + degree)


def test_a_class_that_training_never_saw_gains_nothing():
    priors = np.exp(log_priors(np.array([[0, 0], [0, 3], [4, 3], [4, 3], [-1, -1]])))
    np.testing.assert_allclose(priors, [0.5, 1, 1, 1, 0.5, 1, 1, 1, 1, 1, 0.25, 1, 1, 0.75, 1, 1], rtol=1e-6)


def test_a_model_from_the_first_release_gives_the_smoothed_blend_of_its_networks(rng, tmp_path):
    shapes = {"weights0": (2, 360, 8), "weights1": (2, 8, 16), "biases0": (2, 8), "biases1": (2, 16)}
    arrays = {name: rng.normal(0, 0.2, shape).astype(np.float16) for name, shape in shapes.items()}
    write_model(tmp_path / "old", "articulatory-networks", arrays, settings={"hidden": [8]}, input={})
    energies, spectrum, wanted = rng.normal(size=(2500, 24)), rng.normal(size=24), rng.random(2500) < 0.01
    windows = (np.arange(2500)[:, None] + [-16, -12, -9, -6, -4, -2, -1, 0, 1, 2, 4, 6, 9, 12, 16]).clip(0, 2499)

    def outputs(number, reference):
        first, second, bias, last_bias = (array[number].astype(float) for array in arrays.values())
        return (
            np.maximum((energies - reference)[windows].reshape(2500, -1) / 2.5 @ first + bias, 0) @ second + last_bias
        )

    first, second = outputs(0, spectrum), outputs(1, spectrum.mean())
    blend = np.pad(np.hstack([first[:, :10], (first + 3 * second)[:, 10:] / 4]), ((2, 2), (0, 0)), "edge")
    smoothed = sum(weight * blend[shift : shift + 2500] for shift, weight in enumerate([1, 2, 3, 2, 1])) / 9
    found = activations(read_networks(tmp_path / "old")[0], energies, spectrum, wanted)
    np.testing.assert_allclose(found[wanted], smoothed[wanted], atol=1e-4)


def test_outside_activations_become_symbols(spkver):
    outputs = np.zeros((2, 16), np.float32)
    outputs[0, [3, 14]] = outputs[1, [9, 15]] = 1
    write_archive("ark:in.ark", [("a", outputs)])
    spkver("extract-artic", "ark:in.ark", "ark:out.ark")
    assert read_all("ark:out.ark")["a"].tolist() == [22, 59]


def test_the_shipped_model_is_small():
    assert SHIPPED_MODEL.stat().st_size < 2_000_000
