import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support import buzz, read_all, write

SAMPLES = buzz(2)


@pytest.fixture
def features(spkver):
    """The features of a data folder made from the lists given."""
    soundfile.write("plain.wav", SAMPLES, 8000)

    def extract(wav_scp, *options, fails=None, **lists):
        for name, text in {"wav.scp": wav_scp, **lists}.items():
            write(f"data/{name}", text)
        spkver("extract-mfcc", *options, "data", "ark:out.ark", fails=fails)
        return None if fails else read_all("ark:out.ark")

    return extract


def shorten_sphere(samples):
    """Shorten version 2 at its simplest: one block size, and first differences in Rice codes."""

    def unsigned(value, low_bits):
        return "0" * (value >> low_bits) + "1" + (format(value % 2**low_bits, f"0{low_bits}b") if low_bits else "")

    def long(value):
        return unsigned(value.bit_length(), 2) + unsigned(value, value.bit_length())

    little_endian_pcm, first_difference, quit_code, block, energy = 5, 1, 4, 250, 9
    bits = "".join(map(long, (little_endian_pcm, 1, block, 0, 0, 0)))
    for differences in np.diff(samples.astype(int), prepend=0).reshape(-1, block).tolist():
        bits += unsigned(first_difference, 2) + unsigned(energy, 3)
        bits += "".join(unsigned(2 * d if d >= 0 else -2 * d - 1, energy + 1) for d in differences)
    bits += unsigned(quit_code, 2)
    bits += "0" * (-len(bits) % 32)
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_rate -i 8000\nchannel_count -i 1\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)


def test_the_same_samples_give_the_same_features_in_any_container(features):
    for name, subtype in (("a b.wav", "PCM_24"), ("f.wav", "FLOAT"), ("a.flac", "PCM_16")):
        soundfile.write(name, SAMPLES / 32768, 8000, subtype)
    soundfile.write("a.sph", SAMPLES, 8000, format="NIST")
    write("shorten.sph", shorten_sphere(SAMPLES))
    wav = Path("plain.wav").read_bytes()
    for length in (0, 0xFFFFFFFF):
        write(f"{length}.wav", wav[:4] + struct.pack("<I", length) + wav[8:40] + struct.pack("<I", length) + wav[44:])
    sources = ["plain.wav", "a b.wav", "f.wav", "a.flac", "a.sph", "shorten.sph", "cat 0.wav |", "cat 4294967295.wav |"]
    found = features("".join(f"r{number} {source}\n" for number, source in enumerate(sources)))
    assert len(found["r0"]) > 50
    for matrix in found.values():
        np.testing.assert_allclose(matrix, found["r0"], atol=0.02)


@pytest.mark.parametrize(
    ("container", "subtype"), [("NIST", "ULAW"), ("NIST", "ALAW"), ("OGG", "VORBIS"), ("MP3", None)]
)
def test_lossy_codings_equal_their_decoded_samples(container, subtype, features):
    soundfile.write("coded", SAMPLES, 8000, subtype, format=container)
    soundfile.write("decoded.wav", soundfile.read("coded")[0], 8000, "FLOAT")
    found = features("c coded\nd decoded.wav\n", segments="a c 1 1.9\nb c 0.5 1.2\nc d 1 1.9\nd d 0.5 1.2\n")
    np.testing.assert_allclose(found["a"], found["c"], atol=0.02)
    np.testing.assert_allclose(found["b"], found["d"], atol=0.02)


def test_higher_rates_are_resampled_and_lower_refused(features):
    soundfile.write("high.wav", buzz(2, 44100), 44100)
    soundfile.write("low.wav", buzz(2, 6000), 6000)
    found = features("a plain.wav\nb high.wav\n")
    assert np.corrcoef(found["a"].ravel(), found["b"].ravel())[0, 1] > 0.95
    features("a low.wav\n", fails="data/wav.scp:1: 'a': low.wav: is sampled at 6000 Hz")


def test_a_channel_is_never_picked_silently(features):
    soundfile.write("two.wav", np.column_stack([buzz(2, pitch=200), SAMPLES]), 8000)
    expected = features("a plain.wav\n")["a"]
    features("a two.wav\n", fails="has 2 channels")
    np.testing.assert_array_equal(features("a two.wav\n", "--channel=1")["a"], expected)
    np.testing.assert_array_equal(features("a two.wav\n", reco2file_and_channel="a two B\n")["a"], expected)
    np.testing.assert_array_equal(features("r two.wav\n", segments="a r 0 2 1\n")["a"], expected)


def test_segment_ends(features):
    found = features("r plain.wav\n", segments="exact r 1 2\nopen r 1 -1\nover r 1 2.5\n")
    np.testing.assert_array_equal(found["open"], found["exact"])
    np.testing.assert_array_equal(found["over"], found["exact"])
    features("r plain.wav\n", segments="a r 1 2.6\n", fails="segments:1: 'a': plain.wav: is 2.00 s long")


def test_only_a_speakers_turns_count(features):
    assert (
        0.2
        < len(features("r plain.wav\n", turns="r 0 0.5\n")["r"]) / len(features("r plain.wav\n", turns="r 0 2\n")["r"])
        < 0.5
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("echo oops >&2; exit 2 |", "'b': the command `echo oops >&2; exit 2` failed with status 2: oops"),
        ("missing.wav", "'b': missing.wav: No such file"),
        ("data/wav.scp", "is not readable audio"),
        ("cut.wav", "is cut short"),
        ("cut.sph", "is cut short"),
    ],
)
def test_unreadable_audio_fails_unless_skipped(source, message, features):
    soundfile.write("whole.sph", SAMPLES, 8000, format="NIST")
    write("cut.wav", Path("plain.wav").read_bytes()[:9000])
    write("cut.sph", Path("whole.sph").read_bytes()[:9000])
    features(f"a plain.wav\nb {source}\n", fails=message)
    assert not Path("out.ark").exists()
    assert features(f"a plain.wav\nb {source}\n", "--skip-failed=true")["b"].size == 0


@pytest.mark.parametrize("stage", ["extract-mfcc", "extract-prosody", "extract-artic"])
def test_silent_empty_and_tiny_items_are_named_and_kept(stage, spkver):
    sounds = {
        "silent": np.zeros(8000),
        "offset": np.full(8000, 0.25),
        "empty": np.zeros(0),
        "tiny": SAMPLES[1000:1160],
        "good": SAMPLES,
    }
    for name, samples in sounds.items():
        soundfile.write(f"{name}.wav", samples, 8000)
    write("data/wav.scp", "".join(f"{name} {name}.wav\n" for name in sounds))
    log = spkver(stage, "data", "ark:out.ark").stderr
    for name, record in read_all("ark:out.ark").items():
        assert (f"'{name}' has no speech" in log) == (record.size == 0) == (name != "good")
        assert np.isfinite(record).all()
