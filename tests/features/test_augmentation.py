import numpy as np
import pytest
import soundfile

from spkver.features import acoustics
from spkver.features.augmentation import DIRECT_DB, SIGNAL_TO_NOISE_DB, Augmentation, Channels
from tests.support import buzz, read_all, write

SOUND = (buzz(2) / 32768).astype(np.float32)


def variants(augmentation, key="a", samples=SOUND, speech=None):
    speech = np.ones(len(samples) // 80, bool) if speech is None else speech
    return {name: (sound, marks) for name, sound, marks in augmentation(key, samples, 8000, speech)}


def test_variants_depend_on_the_seed_and_not_on_the_name():
    first, renamed, reseeded = (
        variants(Augmentation(1, seed=seed), key) for key, seed in (("a", 0), ("b", 0), ("a", 1))
    )
    np.testing.assert_array_equal(first["a#copy1"][0], renamed["b#copy1"][0])
    assert not np.allclose(first["a#copy1"][0], reseeded["a#copy1"][0])


def test_a_speed_stretches_the_sound_and_its_speech_marks():
    made = variants(Augmentation(1, [0.8], 1), speech=np.arange(200) >= 120)
    assert {key: (len(sound), len(marks), marks.argmax()) for key, (sound, marks) in made.items()} == {
        "a#copy1": (16000, 200, 120),
        "a#speed0.8": (20000, 250, 150),
        "a#speed0.8#copy1": (20000, 250, 150),
    }


def test_excerpts_find_the_speech_of_a_side_that_is_mostly_silent():
    side, speech = np.pad(SOUND, (8000 * 100, 8000 * 20)), np.pad(np.ones(200, bool), (10000, 2000))
    assert [marks.sum() for _, marks in variants(Augmentation(4), samples=side, speech=speech).values()] == [200] * 4
    assert not variants(Augmentation(4), speech=np.zeros(200, bool))


@pytest.mark.parametrize("kind", ["room", "noise"])
def test_echo_and_noise_lie_as_far_under_the_sound_as_stated(kind, rng):
    sound, nothing = np.pad(SOUND, (0, 400)), np.zeros(10, np.float32)
    delay, hiss = np.eye(400, dtype=np.float32)[-1], rng.standard_normal(900, np.float32)
    channels = Channels(
        lambda *_: delay if kind == "room" else nothing, lambda *_: hiss if kind == "noise" else nothing, 0
    )
    added = np.array([np.linalg.norm(channels(sound, 8000, rng) - sound) for _ in range(60)]) / np.linalg.norm(sound)
    decibels, (low, high) = -20 * np.log10(added[added > 1e-4]), DIRECT_DB if kind == "room" else SIGNAL_TO_NOISE_DB
    assert low - 0.1 < decibels.min() < low + 3
    assert high - 3 < decibels.max() < high + 0.1


@pytest.mark.parametrize("rate", [8000, 16000])
def test_generated_rooms_die_away_and_noises_fill_the_band(rate, rng):
    for _ in range(20):
        room, noise = acoustics.random_room(rate, rng), acoustics.random_noise(rate, rng)
        assert np.square(room[: rate // 1000]).sum() < 0.05 * np.square(room).sum()
        assert np.square(room[len(room) // 2 :]).sum() < 0.1 * np.square(room).sum()
        assert np.abs(np.fft.rfft(noise))[-1000:].mean() > 1e-4


def test_a_measured_response_loses_its_delay_and_its_direct_sound():
    response = np.zeros(1000, np.float32)
    response[[50, 300, 302, 500]] = 0.01, -1, 0.3, 0.4
    assert np.flatnonzero(acoustics.reflections_of(response, 8000)).tolist() == [200]


@pytest.fixture
def extract(spkver, tmp_path):
    soundfile.write(tmp_path / "a.wav", SOUND, 8000)
    (tmp_path / "data").mkdir()
    write(tmp_path / "data/wav.scp", "a a.wav\n")
    write(tmp_path / "list", "a\n")
    (tmp_path / "sounds/deep").mkdir(parents=True)
    return lambda *options, **keywords: spkver(
        "extract-mfcc", "--augment=list", "--copies=6", *options, "data", "ark:feats.ark", **keywords
    )


@pytest.mark.parametrize(("option", "rate", "seconds"), [("--rooms", 44100, 0.3), ("--noises", 4000, 20)])
def test_a_folder_of_any_rate_and_channels_shapes_the_copies_alone(extract, option, rate, seconds, rng):
    soundfile.write("sounds/deep/one.FLAC", rng.normal(0, 0.1, (int(rate * seconds), 2)), rate)
    extract()
    generated = read_all("ark:feats.ark")
    extract(option, "sounds")
    own = read_all("ark:feats.ark")
    np.testing.assert_array_equal(own["a"], generated["a"])
    assert own.keys() == generated.keys()
    assert not np.array_equal(own["a#copy6"], generated["a#copy6"])


def test_unusable_folders_are_refused_by_name(extract):
    extract("--rooms", "sounds", fails="sounds: holds no audio files")
    soundfile.write("sounds/long.wav", np.zeros(8000 * 40), 8000)
    extract("--rooms", "sounds", fails="long.wav: lasts 40 s")
