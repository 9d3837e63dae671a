"""What several test modules use."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soxr

from spkver.corpora.synthetic import Voice
from spkver.gmm.model import Gmm
from spkver.io.archives import Archive

ROOT = Path(__file__).parent.parent
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
SMALL = ("--train-ubm.components=16", "--ubm-passes=1")

needs_kaldi = pytest.mark.skipif(not shutil.which("copy-feats"), reason="Kaldi's programs are not on the PATH")


def run(*words, cwd=None, fails=None, env=ENVIRONMENT, **options):
    """A whole process. With `fails`, it must end in a clean error that holds that text."""
    result = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert (result.returncode != 0) == (fails is not None), result.stderr
    assert (fails or "") in result.stderr
    return result


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(path)


def read_all(spec):
    archive = Archive(spec)
    return {key: archive[key] for key in archive.keys}


def score_table(path):
    return {(model, item): float(score) for model, item, score in map(str.split, Path(path).read_text().splitlines())}


def assert_same_scores(first, second, tolerance):
    first, second = score_table(first), score_table(second)
    assert list(first) == list(second)
    np.testing.assert_allclose(list(first.values()), list(second.values()), atol=tolerance)


def random_gmm(rng, size=70, dim=6):
    return Gmm(rng.dirichlet(np.full(size, 5)), rng.normal(3, 1, (size, dim)), rng.uniform(0.5, 2, (size, dim)))


def literal_log_joint(gmm, frames, shifts=0):
    """log w_i p_i(x), straight from the formula."""
    squares = (frames[:, None].astype(float) - gmm.means - shifts) ** 2 / gmm.variances
    return np.log(gmm.weights) - 0.5 * (squares + np.log(2 * np.pi * gmm.variances)).sum(axis=2)


def damaged(data, rng):
    """The bytes cut short, or with a few changed, removed or inserted."""
    place, noise = rng.integers(len(data)), rng.bytes(rng.integers(1, 5))
    tails = [b"", noise + data[place + len(noise) :], data[place + len(noise) :], noise + data[place:]]
    return data[:place] + tails[rng.integers(4)]


def buzz(seconds, rate=8000, pitch=140.0):
    """Synthetic speech, always the same words, as 16-bit values."""
    rng = np.random.default_rng(0)
    voice = replace(Voice.random(False, rng), pitch=pitch)
    spoken = voice.speak(np.concatenate([voice.phrase(rng)[1] for _ in range(3)]), rng)
    spoken = soxr.resample(spoken * (12000 / np.abs(spoken).max()), 8000, rate)
    return np.resize(spoken, round(seconds * rate)).astype(np.int16)
