import kaldi_native_fbank as knf
import numpy as np
import pytest
import soundfile
from onnx import helper

from spkver.errors import InputError
from spkver.evaluation.metrics import Curve
from spkver.features.embedding import NetworkFilterBank, SpeakerNetwork
from spkver.io.archives import Archive
from spkver.io.data_folder import read_audio_items
from spkver.io.lists import read_ids, read_utt2spk
from spkver.keys import item_of
from tests.features.tiny_network import tiny_embedding, write_graph, write_tiny_network
from tests.support import read_all, write

RATE = 16000
MAKERS = [("wespeaker", "feats", "embs", "hamming", 32768), ("3d-speaker", "feature", "embedding", "povey", 1)]


def makers_features(samples, window="hamming", scale=32768, filters=80, rate=RATE):
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.frame_opts.samp_freq = 0, window, rate
    options.mel_opts.num_bins = filters
    bank = knf.OnlineFbank(options)
    bank.accept_waveform(rate, (samples * scale).tolist())
    bank.input_finished()
    return np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])


def makers_embedding(features):
    vector = tiny_embedding(features - features.mean(axis=0))
    return vector / np.linalg.norm(vector)


def fading_noise(rng, seconds):
    """It falls by 100 dB, so that the floor of the logarithm matters."""
    return (rng.standard_normal(seconds * RATE) * np.geomspace(0.1, 1e-6, seconds * RATE)).astype(np.float32)


def all_speech(samples, rate=RATE):
    return np.ones(len(samples) * 100 // rate, bool)


@pytest.fixture
def tiny(tmp_path):
    return write_tiny_network(tmp_path / "tiny.onnx")


@pytest.mark.parametrize(("convention", "input_name", "output_name", "window", "scale"), MAKERS)
def test_a_network_is_fed_as_its_maker_does(tmp_path, rng, convention, input_name, output_name, window, scale):
    samples = fading_noise(rng, 3)
    expected, bank = makers_features(samples, window, scale), NetworkFilterBank(convention=convention)
    np.testing.assert_allclose(bank.log_energies(bank.frames(samples)), expected, atol=5e-3)
    network = SpeakerNetwork(write_tiny_network(tmp_path / "maker.onnx", input_name, output_name))
    assert network.settings["convention"] == convention
    np.testing.assert_allclose(network(samples, all_speech(samples)), makers_embedding(expected), atol=1e-3)


def test_another_network_needs_its_convention_named(tmp_path, rng):
    path, samples = write_tiny_network(tmp_path / "other.onnx", "x", "y", filters=40), fading_noise(rng, 1)
    with pytest.raises(InputError, match=r"other\.onnx: its input, 'x' of 40 filters, .* --convention"):
        SpeakerNetwork(path)
    vector = SpeakerNetwork(path, "3d-speaker", sample_rate=8000)(samples, all_speech(samples, 8000))
    np.testing.assert_allclose(vector, makers_embedding(makers_features(samples, "povey", 1, 40, 8000)), atol=1e-3)


def test_windows_are_even_shares_of_the_speech_frames(tiny, rng):
    samples = fading_noise(rng, 8)
    speech = all_speech(samples)
    speech[:100] = speech[401:500] = speech[799:] = False
    features = makers_features(samples)
    windows = np.array([makers_embedding(part) for part in np.split(features[speech[1:799]], 6)])
    vector, pieces = SpeakerNetwork(tiny, window_seconds=1).with_pieces(samples, speech)
    np.testing.assert_allclose(pieces, windows, atol=1e-3)
    np.testing.assert_allclose(vector, windows.sum(axis=0) / np.linalg.norm(windows.sum(axis=0)), atol=1e-3)
    bounded = SpeakerNetwork(tiny, window_seconds=1, max_seconds=2)
    np.testing.assert_array_equal(bounded.with_pieces(samples, speech)[1], pieces[[1, 4]])
    vector, pieces = SpeakerNetwork(tiny, speech_only=False).with_pieces(samples, speech)
    np.testing.assert_allclose(vector, makers_embedding(features), atol=1e-3)
    assert pieces.shape == (0, 48)


@pytest.mark.parametrize("length", [0, 1, 399, 400, 3 * RATE])
@pytest.mark.parametrize("speech_only", [True, False])
def test_an_item_without_speech_is_zeros(tiny, length, speech_only):
    vector, pieces = SpeakerNetwork(tiny, speech_only=speech_only).with_pieces(np.zeros(length, np.float32))
    assert (vector.tolist(), vector.dtype, len(pieces)) == ([0] * 48, np.float32, 0)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        (
            {"feats": ["batch", "tokens"], "mask": ["batch", "tokens"]},
            "not a speaker network: it takes 'feats' .*'mask'",
        ),
        ({"feats": [1, 3, 224, 224]}, r"not a speaker network: it takes .* \[1, 3, 224, 224\]"),
        ({"feats": ["batch", 80, 3000]}, "any number of frames"),
        ({"feats": ["batch", "frames", 80]}, r"not a speaker network: .* gives 'out' \[1, 100, 80\]"),
    ],
)
def test_a_network_for_something_else_is_refused(tmp_path, inputs, cause):
    path = write_graph(tmp_path / "other.onnx", [helper.make_node("Relu", ["feats"], ["out"])], inputs, {"out": None})
    with pytest.raises(InputError, match=rf"other\.onnx: .*{cause}"):
        SpeakerNetwork(path)


def test_bad_files_and_providers_are_named(spkver, tiny, task):
    def refused(*options, fails):
        spkver("extract-embedding", *options, task / "data", "ark:out.ark", fails=fails)

    for name, content in {"cut": tiny.read_bytes()[:999], "empty": b"", "weights": b"PK\3\4"}.items():
        refused("--network", write(name, content), fails=f"{name}: is not a network in one ONNX file")
    refused("--network=absent.onnx", fails="absent.onnx: No such file")
    refused("--network", tiny, "--provider=Abacus", fails="has no Abacus, only ")
    nodes = [
        helper.make_node("ReduceMin", ["feats"], ["least"], axes=[1], keepdims=0),
        helper.make_node("Sqrt", ["least"], ["embs"]),
    ]
    refused("--network", write_graph("nan", nodes, {"feats": ["b", "t", 80]}, {"embs": None}), fails="no finite vector")


def test_the_stage_tells_voices_apart_in_any_number_of_jobs(spkver, tiny, task):
    stage = ("extract-embedding", "--network", tiny, "--window-seconds=2", "--all-pieces")
    spkver(*stage, task / "data", "ark:all.ark")
    vectors, speakers = read_all("ark:all.ark"), read_utt2spk(task / "data/utt2spk")
    items = list(read_audio_items(task / "data"))
    assert [key for key in vectors if key == item_of(key)] == items
    assert {f"{item}#piece2" for item in read_ids(task / "background")} <= set(vectors)
    rows, pairs = np.array([vectors[item] for item in items]), np.triu_indices(len(items), 1)
    same = np.equal.outer(*[[speakers[item] for item in items]] * 2)
    assert Curve.from_scores((rows @ rows.T)[pairs], same[pairs]).eer() < 15
    for job in (1, 2):
        spkver(*stage, f"--part={job}/2", task / "data", f"ark:{job}.ark")
    np.testing.assert_equal(read_all("ark:1.ark") | read_all("ark:2.ark"), vectors)


def test_the_stage_takes_stored_speech_and_names_its_network(spkver, tiny, rng):
    samples = fading_noise(rng, 2)
    soundfile.write("a.wav", samples, RATE, subtype="FLOAT")
    write("data/wav.scp", "half a.wav\nnone a.wav\n")
    write("speech.txt", f"half [ {'1 ' * 100}{'0 ' * 100}]\nnone [ {'0 ' * 200}]\n")
    digests = set()
    for path in (write_tiny_network("other.onnx", seed=1), write("renamed.onnx", tiny.read_bytes()), tiny):
        result = spkver("extract-embedding", "--network", path, "--speech=ark,t:speech.txt", "data", "ark:out.ark")
        digests.add(Archive("ark:out.ark").origin["network"])
    vectors = read_all("ark:out.ark")
    np.testing.assert_allclose(vectors["half"], makers_embedding(makers_features(samples)[:99]), atol=1e-3)
    assert list(vectors) == ["half", "none"]
    assert not vectors["none"].any()
    assert "1 without speech" in result.stderr
    assert len(digests) == 2
