"""The peers that are Python libraries, as programs: python -m tests.bench.peers svm|praat."""

import sys
from pathlib import Path

import numpy as np


def svm():
    """One kernel of the background serves all models, whose own rows and columns are written into it."""
    from sklearn import config_context
    from sklearn.svm import SVC

    background, enrolments = np.load("svm-background.npy"), np.load("svm-enrolments.npy")
    size, own = len(background), enrolments.shape[1]
    kernel, labels = np.empty((size + own,) * 2), np.arange(size + own) >= size
    kernel[:size, :size] = background @ background.T
    job, jobs = map(int, sys.argv[2:])
    models = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for examples in np.array_split(enrolments, jobs)[job - 1]:
            kernel[size:, :size], kernel[size:, size:] = examples @ background.T, examples @ examples.T
            kernel[:size, size:] = kernel[size:, :size].T
            fitted = SVC(C=100, kernel="precomputed").fit(kernel, labels)
            support, coefficients = fitted.support_, fitted.dual_coef_[0].astype(np.float32)
            against = support < size
            weights = (
                coefficients[against] @ background[support[against]]
                + coefficients[~against] @ examples[support[~against] - size]
            )
            models.append(np.append(weights, fitted.intercept_))
    np.save(f"svm-peer.{job}.npy", models)


def praat():
    import parselmouth

    contours = {}
    for key, path in (line.split(maxsplit=1) for line in Path("prosody/wav.scp").read_text().splitlines()):
        sound = parselmouth.Sound(path)
        pitch = sound.to_pitch()
        sound.to_intensity()
        contours[key] = np.array([pitch.xs(), pitch.selected_array["frequency"]])
    np.savez("praat.npz", **contours)


{"svm": svm, "praat": praat}[sys.argv[1]]()
