import numpy as np
import soundfile
from click.testing import CliRunner

from spkver.features import speech
from spkver.features.network import Network
from tests.support import buzz, write
from tools import train_speech_detector as trainer


def test_the_trainer_learns_to_tell_speech_from_noise(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name, count in {"SYNTHETIC": 4, "RECORDED_NOISE": 8, "GENERATED": 9, "FLOOR": 3}.items():
        monkeypatch.setattr(trainer, f"{name}_CLIPS", count)
    write("data/wav.scp", "a a.wav\n")
    write("background", "a\n")
    soundfile.write("a.wav", buzz(12), 8000)
    for folder in ("rooms", "noises"):
        (tmp_path / folder).mkdir()
    soundfile.write("rooms/room.wav", rng.normal(0, 0.1, 800) * np.exp(-np.arange(800) / 200), 8000)
    soundfile.write("noises/hiss.wav", rng.normal(0, 0.1, 8000), 8000)
    words = ["--steps=80", "data", "background", "rooms", "noises", "speech.mdl"]
    assert CliRunner().invoke(trainer.main, words, catch_exceptions=False).exit_code == 0
    with np.load("speech.mdl") as arrays:
        network = Network.of_arrays(arrays, speech.CONTEXTS)
    spoken, hiss = (
        network(speech.relative_levels(speech.band_powers(sound, 8000))).argmax(axis=0).mean()
        for sound in (buzz(4), rng.normal(size=32000))
    )
    assert spoken > 0.7 > 0.1 > hiss
