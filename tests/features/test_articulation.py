import numpy as np
import soundfile

from spkver.features.articulation import DEGREES
from spkver.features.network import Network
from spkver.features.phones import Phone, frame_labels
from spkver.io.archives import write_archive
from spkver.io.articulatory import SHIPPED_NETWORK, read_phone_table
from tests.support import ROOT, buzz, read_all, write


def test_gradients_are_finite_differences(rng):
    network = Network(
        [rng.normal(size=shape) for shape in ((4, 6), (6, 5))], [rng.normal(size=size) for size in (6, 5)]
    )
    batch = (
        rng.normal(size=(7, 4)),
        np.column_stack([rng.integers(0, 3, 7), rng.integers(0, 2, 7)]),
        (slice(0, 3), slice(3, 5)),
    )
    loss, gradients = network.gradients(*batch)
    for parameter, gradient in zip(network.weights + network.biases, gradients, strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-6
            assert abs((network.gradients(*batch)[0] - loss) / 1e-6 - gradient[index]) < 1e-4
            parameter[index] -= 1e-6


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
    vowel = buzz(0.5)[800:2400]
    soundfile.write(
        "r.wav", np.concatenate([np.append(vowel, rng.normal(0, 1500, 1600)) for _ in range(60)]) / 32768, 8000
    )
    write("data/wav.scp", "r r.wav\n")
    write("ctm", "".join(f"r 1 {0.2 * index:.1f} 0.2 {['aa1_B', 'S'][index % 2]}\n" for index in range(120)))
    spkver("train-artic", "--hidden=16", "--epochs=15", "data", "ctm", "model")
    places = spkver("check-artic", "--model=model", "data", "ctm").stdout.split()[1]
    assert float(places.rstrip("%,")) > 90


def test_outside_activations_become_symbols(spkver):
    outputs = np.zeros((2, 16), np.float32)
    outputs[0, [3, 14]] = outputs[1, [9, 15]] = 1
    write_archive("ark:in.ark", [("a", outputs)])
    spkver("extract-artic", "ark:in.ark", "ark:out.ark")
    assert read_all("ark:out.ark")["a"].tolist() == [22, 59]


def test_the_shipped_network_is_small():
    assert SHIPPED_NETWORK.stat().st_size < 2_000_000
