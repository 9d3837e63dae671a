import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

import spkver as library
from spkver.io.audio import open_recording
from spkver.io.data_folder import read_audio_items
from spkver.io.task import Task
from spkver.io.transcripts import read_transcripts
from tests.features.tiny_network import write_tiny_network
from tests.support import SMALL, run, score_table, write

# Between them, every extractor, map, back end and norm.
SINGLE = [
    "gmm-snorm",
    "umpsk-tnorm",
    "tupsk50-root-znorm",
    "anchor",
    "ivector-lda-plda",
    "gsv-nap-atnorm",
    "prosody-align0.3-tnorm",
    "artic",
    "word1-pca9-eigalign0.1-cosine-snorm",
    "network",
    "embedding",
]
FUSION = "gmm+upsk+word1"
OPTIONS = [*SMALL, "--train-ivector.dim=8", "--lexical-ngrams.min-count=3", "--cohort-top=6"]
OPTIONS += ["--extract-mfcc.compress=true", "--map-gsv.selection="]


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    folder, task = tmp_path_factory.mktemp("trained"), corpus / "extended_data"
    write_tiny_network(folder / "network.onnx")
    rng, speakers = np.random.default_rng(0), Task(task).utt2spk
    centers = {speaker: rng.normal(size=12) for speaker in sorted(set(speakers.values()))}
    np.savez(folder / "x.npz", **{item: centers[own] + rng.normal(0, 0.5, 12) for item, own in speakers.items()})
    sources = [f"--network={folder}/network.onnx", f"--embeddings={folder}/x.npz"]
    systems = f"--systems={','.join([*SINGLE, FUSION])}"
    run("spkver", "recipe", "extended_data", *OPTIONS, *sources, systems, task, folder / "exp")
    run("spkver", "pack-system", "--split=split1", folder / "exp", FUSION, folder / "fusion")
    return folder


class Recordings:
    """A task's items as the files that a user would have."""

    def __init__(self, task, embeddings, folder):
        self.split, self._folder, self._embeddings = Task(task).splits[1], folder, np.load(embeddings)
        self._items, self._texts = read_audio_items(task / "data"), read_transcripts(task / "data/text")

    def __call__(self, key):
        with open_recording(self._items[key].source) as recording:
            soundfile.write(path := self._folder / f"{key}.wav", self._items[key].read(recording, 8000), 8000, "FLOAT")
        write(path.with_suffix(".txt"), self._texts[key])
        np.save(path.with_suffix(".npy"), self._embeddings[key])
        return path

    def of_model(self, number):
        model = list(self.split.enroll)[number]
        return model, [self(key) for key in self.split.enroll[model]]


@pytest.fixture
def recordings(corpus, trained, tmp_path):
    return Recordings(corpus / "extended_data", trained / "x.npz", tmp_path)


def test_verify_gives_the_score_of_apply_system_and_of_the_recipe(corpus, trained, recordings, spkver, subtests):
    task = corpus / "extended_data"
    lists = [f"--embeddings={trained}/x.npz", "moved", task / "data", task / "split2/enroll", "trials"]
    model, enrolment = recordings.of_model(0)
    lines = [line for line in (task / "split2/trials").read_text().splitlines(True) if line.startswith(f"{model} ")]
    write("trials", "".join(lines[:6]))
    for name in [*SINGLE, FUSION]:
        with subtests.test(name):
            spkver("pack-system", "--split=split1", trained / "exp", name, "packed")
            shutil.rmtree("moved", ignore_errors=True)
            shutil.move("packed", "moved")
            spkver("apply-system", "--no-calibrate", *lists, "raw")
            spkver("apply-system", *lists, "llr")
            recipes, raw, ratios = map(score_table, (trained / f"exp/scores/{name}.txt", "raw", "llr"))
            tolerance = 0.01 * np.std(list(recipes.values()))
            assert raw == pytest.approx({trial: recipes[trial] for trial in raw}, abs=tolerance)
            system = library.System.load("moved")
            voice = system.enroll(enrolment)
            verified = {trial: system.verify(voice, recordings(trial[1])).llr for trial in ratios}
            assert verified == pytest.approx(ratios, abs=5e-3)


def test_the_commands_decide_and_never_accept_silence_or_noise(trained, recordings, spkver, rng):
    system, (_, first), (_, second) = trained / "fusion", recordings.of_model(0), recordings.of_model(-1)
    spkver("enroll", system, "voices/first.voice", *first)
    spkver("enroll", system, "voices/second.voice", *second)
    for name, samples in (("silence.wav", np.zeros(80_000)), ("noise.wav", rng.normal(0, 0.1, 80_000))):
        soundfile.write(name, samples, 8000)
        write(name.replace(".wav", ".txt"), first[0].with_suffix(".txt").read_text())
        spkver("enroll", system, "none.voice", name, fails=f"{name}: holds no speech")
    # A calibration on 16 target trials is seldom sure enough for the default threshold.
    assert "accepted, log" in spkver("verify", "--p-target=0.1", system, "voices/first.voice", first[0]).stdout
    tests = [str(first[0]), str(second[0]), "silence.wav", "noise.wav"]
    result = spkver("verify", "--json", "--p-target=0.5", system, "voices/first.voice", *tests, fails="1 of 4 accepted")
    found = list(map(json.loads, result.stdout.splitlines()))
    assert result.exit_code == 3
    assert [list(line) for line in found] == [["audio", "llr", "accepted", "speech_seconds"]] * 4
    assert [(line["accepted"], line["llr"] is None) for line in found] == [
        (True, False),
        (False, False),
        *[(False, True)] * 2,
    ]
    result = spkver("identify", "--json", "--p-target=0.5", system, "voices", *tests)
    identified = map(json.loads, result.stdout.splitlines())
    assert [line["speaker"] for line in identified] == ["first", "second", None, None]
    spkver("verify", system, first[0], "touch made |", fails="touch made |: there is no such file")
    spkver("enroll", system, *first, fails="ends in .voice")


def test_a_voice_belongs_to_its_system_and_a_changed_folder_is_refused(trained, recordings, spkver):
    _, enrolment = recordings.of_model(0)
    spkver("enroll", trained / "fusion", "a.voice", *enrolment)
    spkver("pack-system", trained / "exp", "artic", "other")
    spkver("verify", "other", "a.voice", enrolment[0], fails=f"a.voice: was enrolled with the system '{FUSION}'")
    spkver("pack-system", trained / "exp", "ivector", "other", fails="has no scores of 'ivector'")
    write("other/notes", "mine")
    spkver("pack-system", trained / "exp", "artic", "other", fails="holds notes")
    assert all(np.load(path, allow_pickle=False) for path in (trained / "fusion").rglob("*.mdl"))
    shutil.copytree(trained / "fusion", "changed")
    write("changed/models/01.paper.1.mdl", b"other bytes")
    spkver("verify", "changed", "a.voice", enrolment[0], fails="is not the file that was packed")


def test_the_library_takes_samples_and_several_threads(trained, recordings, tmp_path):
    system, (_, enrolment) = library.System.load(trained / "fusion"), recordings.of_model(0)
    samples, rate = soundfile.read(enrolment[0], dtype="float32")
    spoken = library.Utterance((samples, rate), enrolment[0].with_suffix(".txt").read_text())

    def work(_):
        system.enroll(enrolment).save(tmp_path / "same.voice")
        return system.verify(library.Voice.load(tmp_path / "same.voice"), spoken).llr

    with ThreadPoolExecutor(4) as pool:
        ratios = list(pool.map(work, range(8)))
    voice = system.enroll(enrolment)
    assert ratios == pytest.approx([system.verify(voice, enrolment[0]).llr] * 8, abs=1e-3)
    as_integers = system.verify(voice, (np.rint(samples * 32768).astype(np.int16), rate))
    assert as_integers.llr == pytest.approx(system.verify(voice, (samples, rate)).llr, abs=1e-2)
    with pytest.raises(library.InputError, match="has 2 channels"):
        system.verify(voice, (np.column_stack([samples, samples]), rate))
    assert system.threshold() == pytest.approx(np.log(99))
    assert system.threshold(false_alarm_rate=1e-4) > system.threshold(false_alarm_rate=1e-2)
    barely = system.verify(voice, enrolment[0]).llr - 1
    assert system.identify({"a": voice}, enrolment[0], barely).speaker == "a"
    assert system.identify(dict.fromkeys("abc", voice), enrolment[0], barely).speaker is None


def test_without_labels_held_out_background_speakers_calibrate(task, tmp_path, spkver):
    labelled = Task(task)
    for path in task.glob("*/trials"):
        write(path, re.sub(r" \w*target", "", path.read_text()))
    run("spkver", "recipe", "one_conversation", *SMALL, "--systems=gmm", task, tmp_path / "exp")
    assert "held-out background speakers" in run("spkver", "pack-system", "exp", "gmm", "system", cwd=tmp_path).stderr
    spkver("apply-system", "system", task / "data", task / "split2/enroll", task / "split2/trials", "llr")
    ratios, labels = np.array(list(score_table("llr").values())), labelled.splits[1].trials.labels
    assert np.median(ratios[labels]) > 0 > np.median(ratios[~labels])
